package githubtest

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
)

// An Op is a kind of call to GitHub.
type Op string

// The calls to the REST API.
const (
	OpGetRepository     Op = "get-repository"
	OpGetContents       Op = "get-contents"
	OpListRepositories  Op = "list-repositories" // a user's or an installation's
	OpFindInstallation  Op = "find-installation"
	OpInstallationToken Op = "installation-token"
	OpRegistrationToken Op = "registration-token"
	OpListDownloads     Op = "list-downloads" // of the runner
	OpReadGroups        Op = "read-groups"    // their policies, or what is selected for one
	OpGetAccount        Op = "get-account"
	OpConvertManifest   Op = "convert-manifest" // trades a code for a new App's key
	OpSignIn            Op = "sign-in"          // trades a registration token for an admin token
)

// The calls to the Actions service.
const (
	OpFindGroup      Op = "find-group"
	OpListScaleSets  Op = "list-scale-sets" // also by name
	OpGetScaleSet    Op = "get-scale-set"
	OpCreateScaleSet Op = "create-scale-set"
	OpUpdateScaleSet Op = "update-scale-set"
	OpDeleteScaleSet Op = "delete-scale-set"
	OpCreateSession  Op = "create-session"
	OpRefreshSession Op = "refresh-session"
	OpDeleteSession  Op = "delete-session"
	OpPoll           Op = "poll"
	OpAcknowledge    Op = "acknowledge"
	OpAcquireJobs    Op = "acquire-jobs"
	OpAcquirableJobs Op = "acquirable-jobs"
	OpRegisterRunner Op = "register-runner"
	OpListRunners    Op = "list-runners" // also by name
	OpGetRunner      Op = "get-runner"
	OpRemoveRunner   Op = "remove-runner"
)

// The calls to the results service, to its blob storage and to the web host.
const (
	OpLookUpCache   Op = "look-up-cache"
	OpCreateCache   Op = "create-cache"
	OpFinalizeCache Op = "finalize-cache"
	OpArtifact      Op = "artifact"    // any method of the artifact service
	OpPutBlob       Op = "put-blob"    // also a block, or a list of blocks
	OpGetBlob       Op = "get-blob"    // also HEAD
	OpCreateApp     Op = "create-app"  // a browser posts a manifest
	OpGetArchive    Op = "get-archive" // of an action, by anyone but a stand-in runner
)

const (
	cacheService     = "/twirp/github.actions.results.api.v1.CacheService"
	artifactService  = "/twirp/github.actions.results.api.v1.ArtifactService"
	brokerService    = "/rest"
	brokerQueue      = "/scalesets/message"
	pipelinesService = "/pipelines/Zq7Tenant"
	pipelinesQuery   = "region=sim" // part of the service URL, which clients must keep
	setsPath         = "/_apis/runtime/runnerscalesets"
	agentsPath       = "/_apis/distributedtask/pools/0/agents"
)

// A handler runs under the server's lock.
type handler func(*Server, *request) reply

type route struct {
	method, pattern string
	op              Op
	handle          handler
}

var restRoutes = []route{
	{"GET", "/repos/{owner}/{repo}", OpGetRepository, (*Server).getRepository},
	{"GET", "/repos/{owner}/{repo}/contents/{path...}", OpGetContents, (*Server).getContents},
	{"GET", "/user/repos", OpListRepositories, (*Server).listUserRepositories},
	{"GET", "/installation/repositories", OpListRepositories, (*Server).listInstallationRepositories},
	{"GET", "/users/{user}/installation", OpFindInstallation, (*Server).findInstallation},
	{"GET", "/repos/{owner}/{repo}/installation", OpFindInstallation, (*Server).findInstallation},
	{"GET", "/orgs/{owner}/installation", OpFindInstallation, (*Server).findInstallation},
	{"POST", "/app/installations/{installation}/access_tokens", OpInstallationToken, (*Server).issueInstallationToken},
	{"POST", "/repos/{owner}/{repo}/actions/runners/registration-token", OpRegistrationToken, asManager((*Server).issueRegistrationToken)},
	{"POST", "/orgs/{owner}/actions/runners/registration-token", OpRegistrationToken, asManager((*Server).issueRegistrationToken)},
	{"POST", "/enterprises/{enterprise}/actions/runners/registration-token", OpRegistrationToken, asManager((*Server).issueRegistrationToken)},
	{"GET", "/repos/{owner}/{repo}/actions/runners/downloads", OpListDownloads, asManager((*Server).listDownloads)},
	{"GET", "/orgs/{owner}/actions/runners/downloads", OpListDownloads, asManager((*Server).listDownloads)},
	{"GET", "/enterprises/{enterprise}/actions/runners/downloads", OpListDownloads, asManager((*Server).listDownloads)},
	{"GET", "/orgs/{owner}/actions/runner-groups", OpReadGroups, asManager((*Server).listGroups)},
	{"GET", "/orgs/{owner}/actions/runner-groups/{group}/repositories", OpReadGroups, asManager((*Server).listSelected)},
	{"GET", "/enterprises/{enterprise}/actions/runner-groups", OpReadGroups, asManager((*Server).listGroups)},
	{"GET", "/enterprises/{enterprise}/actions/runner-groups/{group}/organizations", OpReadGroups, asManager((*Server).listSelected)},
	{"GET", "/users/{user}", OpGetAccount, (*Server).getAccount},
	{"POST", "/app-manifests/{code}/conversions", OpConvertManifest, (*Server).convertManifest},
	{"POST", "/actions/runner-registration", OpSignIn, (*Server).signIn},
}

var serviceRoutes = []route{
	{"GET", "/_apis/runtime/runnergroups", OpFindGroup, inScope((*Server).findGroup)},
	{"GET", setsPath, OpListScaleSets, inScope((*Server).listSets)},
	{"POST", setsPath, OpCreateScaleSet, inScope((*Server).createSet)},
	{"GET", setsPath + "/{set}", OpGetScaleSet, inSet((*Server).getSet)},
	{"PATCH", setsPath + "/{set}", OpUpdateScaleSet, inSet((*Server).updateSet)},
	{"DELETE", setsPath + "/{set}", OpDeleteScaleSet, inSet((*Server).deleteSet)},
	{"POST", setsPath + "/{set}/sessions", OpCreateSession, inSet((*Server).createSession)},
	{"PATCH", setsPath + "/{set}/sessions/{session}", OpRefreshSession, inSet((*Server).refreshSession)},
	{"DELETE", setsPath + "/{set}/sessions/{session}", OpDeleteSession, inSet((*Server).deleteSession)},
	{"POST", setsPath + "/{set}/acquirejobs", OpAcquireJobs, pipelinesOnly(inSession((*Server).acquireJobs))},
	{"GET", setsPath + "/{set}/acquirablejobs", OpAcquirableJobs, inSet((*Server).acquirableJobs)},
	{"POST", setsPath + "/{set}/generatejitconfig", OpRegisterRunner, inSet((*Server).registerRunner)},
	{"GET", agentsPath, OpListRunners, inScope((*Server).listRunners)},
	{"GET", agentsPath + "/{runner}", OpGetRunner, inRunner((*Server).getRunner)},
	{"DELETE", agentsPath + "/{runner}", OpRemoveRunner, inRunner((*Server).removeRunner)},
}

// webRoutes are at the root of every host, as are blobRoutes.
var webRoutes = []route{
	{"POST", cacheService + "/GetCacheEntryDownloadURL", OpLookUpCache, cacheMethod(lookupRequest, (*Server).lookUpCache)},
	{"POST", cacheService + "/CreateCacheEntry", OpCreateCache, cacheMethod(createRequest, asWriter((*Server).createCache))},
	{"POST", cacheService + "/FinalizeCacheEntryUpload", OpFinalizeCache, cacheMethod(finalizeRequest, asWriter((*Server).finalizeCache))},
	{"POST", artifactService + "/CreateArtifact", OpArtifact, artifactMethod((*Server).createArtifact)},
	{"POST", artifactService + "/FinalizeArtifact", OpArtifact, artifactMethod((*Server).finalizeArtifact)},
	{"POST", artifactService + "/ListArtifacts", OpArtifact, artifactMethod((*Server).listArtifacts)},
	{"POST", artifactService + "/GetSignedArtifactURL", OpArtifact, artifactMethod((*Server).signArtifactURL)},
	{"POST", artifactService + "/DeleteArtifact", OpArtifact, artifactMethod((*Server).deleteArtifact)},
	{"POST", "/settings/apps/new", OpCreateApp, (*Server).createApp},
	{"POST", "/organizations/{owner}/settings/apps/new", OpCreateApp, (*Server).createApp},
	{"GET", "/{owner}/{repo}/archive/{file}", OpGetArchive, (*Server).getArchive},
}

var blobRoutes = []route{
	{"PUT", blobPattern, OpPutBlob, inBlob(writeBlob, (*Server).upload)},
	{"GET", blobPattern, OpGetBlob, inBlob(readBlob, (*Server).download)},
	{"HEAD", blobPattern, OpGetBlob, inBlob(readBlob, (*Server).download)},
}

var brokerQueueRoutes, pipelinesQueueRoutes = queueRoutes(brokerQueue), queueRoutes(pipelinesService + setsPath + "/{set}/messages")

func queueRoutes(path string) []route {
	return []route{
		{"GET", path, OpPoll, inSession((*Server).poll)},
		{"DELETE", path + "/{message}", OpAcknowledge, inSession((*Server).acknowledge)},
	}
}

// route finds the request's route and fills in its parameters.
func (s *Server) route(r *request, host string) (route, bool) {
	if prefix, ok := restPrefix(strings.ToLower(host)); ok {
		if rt, ok := r.match(prefix, restRoutes); ok {
			return rt, true
		}
	}
	service, queue := brokerService, brokerQueueRoutes
	if s.opts.Acquire {
		service = pipelinesService
		queue = pipelinesQueueRoutes
	}
	rt, ok := r.match("", queue)
	if !ok {
		rt, ok = r.match(service, serviceRoutes)
		if ok {
			rt.handle = checkQuery(rt.handle)
		}
	}
	if handle := rt.handle; s.opts.BOM {
		rt.handle = func(s *Server, r *request) reply { return handle(s, r).withBOM() }
	}
	if !ok {
		return r.match("", webRoutes)
	}
	return rt, true
}

// restPrefix says where a host has the REST API. GitHub's own web hosts have none.
func restPrefix(host string) (string, bool) {
	web, isAPI := strings.CutPrefix(host, "api.")
	if web == "github.com" || web == "www.github.com" || web == "github.localhost" || strings.HasSuffix(web, ".ghe.com") {
		return "", isAPI
	}
	return "/api/v3", true
}

func (r *request) match(prefix string, routes []route) (route, bool) {
	path, ok := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, "/"), prefix)
	if !ok {
		return route{}, false
	}
	for _, rt := range routes {
		if rt.method == cmp.Or(r.Method, http.MethodGet) {
			r.params, ok = matchPath(rt.pattern, path)
			if ok {
				return rt, true
			}
		}
	}
	return route{}, false
}

func matchPath(pattern, path string) (map[string]string, bool) {
	extra := strings.Count(path, "/") - strings.Count(pattern, "/")
	takesExtra := strings.HasSuffix(pattern, "...}")
	if extra < 0 || (extra > 0 && !takesExtra) {
		return nil, false
	}
	params := map[string]string{}
	for want := range strings.SplitSeq(pattern, "/") {
		if name, ok := strings.CutSuffix(want, "...}"); ok {
			params[name[1:]] = path
			break
		}
		var got string
		got, path, _ = strings.Cut(path, "/")
		if strings.HasPrefix(want, "{") && got != "" {
			params[strings.Trim(want, "{}")] = got
		} else if got != want {
			return nil, false
		}
	}
	return params, true
}

// id is a numeric parameter, or 0, which nothing has.
func (r *request) id(param string) int64 {
	id, _ := strconv.ParseInt(r.params[param], 10, 64)
	return id
}

// scopeName is the scope in the path of a REST call, and that of the token in any other.
func (r *request) scopeName() string {
	switch p := r.params; {
	case p["enterprise"] != "":
		return strings.ToLower(enterprisePrefix + p["enterprise"])
	case p["repo"] != "":
		return strings.ToLower(p["owner"] + "/" + p["repo"])
	case p["owner"] != "", p["user"] != "":
		return strings.ToLower(p["owner"] + p["user"])
	}
	return r.claims.Scope
}

func checkQuery(h handler) handler {
	return func(s *Server, r *request) reply {
		if r.URL.Query().Get("api-version") != "6.0-preview" {
			return badRequest("The query must have api-version=6.0-preview.")
		}
		if s.opts.Acquire && !strings.Contains(r.URL.RawQuery, pipelinesQuery) {
			return badRequest("The service URL's own query is missing.")
		}
		return h(s, r)
	}
}

func pipelinesOnly(h handler) handler {
	return func(s *Server, r *request) reply {
		if !s.opts.Acquire {
			return pageNotFound()
		}
		return h(s, r)
	}
}

// inScope admits a call with a good admin token.
func inScope(h func(*Server, *request, *scope) reply) handler {
	return func(s *Server, r *request) reply {
		if !r.hasScheme("Bearer") || !s.valid(r.claims, adminToken) {
			return exception(http.StatusUnauthorized, "InvalidTokenException", "The token is not valid.")
		}
		return h(s, r, s.scope(r.claims.Scope))
	}
}

func inSet(h func(*Server, *request, *scaleSet) reply) handler {
	return inScope(func(s *Server, r *request, sc *scope) reply {
		set := s.setByID(r.id("set"))
		if set == nil || set.scope != sc {
			return setNotFound()
		}
		return h(s, r, set)
	})
}

func inRunner(h func(*Server, *runner) reply) handler {
	return inScope(func(s *Server, r *request, sc *scope) reply {
		rn := s.runners[r.id("runner")]
		if rn == nil || rn.scope != sc {
			return exception(http.StatusNotFound, "TaskAgentNotFoundException", "No runner has that id.")
		}
		return h(s, rn)
	})
}

// inSession admits a call with a good queue token.
func inSession(h func(*Server, *request, *scaleSet) reply) handler {
	return func(s *Server, r *request) reply {
		set, refusal := s.sessionSet(r)
		if set == nil {
			return refusal
		}
		return h(s, r, set)
	}
}
