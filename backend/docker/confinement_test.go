package docker_test

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pitcrew/pitcrew/backend"
	"github.com/pitcrew/pitcrew/backend/backendtest"
	"github.com/pitcrew/pitcrew/backend/docker"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest"
	"github.com/pitcrew/pitcrew/internal/testing/enginetest/dockerd"
	"github.com/pitcrew/pitcrew/internal/testing/standin"
	"github.com/pitcrew/pitcrew/profile"
)

// The web servers that jobs try. All are in namespaces that the test makes.
const (
	internet       = hostAddress + ":80"
	internetByName = "web.corp.test:80"
	lan            = "192.168.77.10:80"
	lanOtherPort   = "192.168.77.10:81"
	lanNameServer  = "192.168.77.53:80" // its port 53 answers the engine's queries
	farLAN         = "10.20.0.5:80"
	vpn            = "100.64.0.5:80"
	linkLocal      = "169.254.77.1:80"
	hostOnLAN      = dockerd.UplinkAddress + ":80"
	hostInPublic   = "203.0.113.2:80"
	// published leads to a container on the default bridge.
	published = dockerd.UplinkAddress + ":8080"
)

var everyServer = []string{internet, internetByName, lan, lanOtherPort, lanNameServer, farLAN, vpn, linkLocal, hostOnLAN, hostInPublic, published}

var onlyTheInternet = []string{internet, internetByName}

func hostOf(server string) string {
	host, _, _ := strings.Cut(server, ":")
	return host
}

// A lab is a private engine with those servers around it.
type lab struct {
	*enginetest.Engine
	image, firewallImage string
}

func newLab(t *testing.T, opts enginetest.Options) lab {
	t.Helper()
	opts.Bridge = true
	opts.Flags = append(opts.Flags, "--dns="+hostOf(lanNameServer))
	e := enginetest.New(t, opts)
	s := lab{e, e.Image(standin.Options{RunScript: backendtest.RunnerScript()}), e.FirewallImage()}

	outside := e.Outside(hostAddress, hostOf(lan), hostOf(lanNameServer), hostOf(farLAN), hostOf(vpn), hostOf(linkLocal))
	names, err := outside.ListenUDP(hostOf(lanNameServer) + ":53")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, names.Close()) })
	go serveName(names, hostOf(internetByName)+".")
	for _, port := range []string{":80", ":81"} {
		listener, err := outside.Listen(port)
		require.NoError(t, err)
		serveWeb(t, listener)
	}
	require.NoError(t, e.AddAddress(hostOf(hostInPublic)))
	serveWeb(t, e.Listen(":80"))
	e.Docker("run", "--detach", "--init", "--restart=always", "--publish=8080:8080", s.image, "busybox", "sh", "-c", webServer)
	return s
}

// webServer is shell text that serves port 8080 until it is stopped.
const webServer = `echo hello >/tmp/index.html; busybox httpd -f -p 8080 -h /tmp`

func serveWeb(t *testing.T, listener net.Listener) {
	t.Helper()
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
	go func() { _ = server.Serve(listener) }() // until Close
	t.Cleanup(func() { _ = server.Close() })
}

// manager returns a backend with an owner of its own.
func (s lab) manager(t *testing.T, opts docker.Options) *fixture {
	t.Helper()
	opts.Host = cmp.Or(opts.Host, s.Host)
	opts.FirewallImage = cmp.Or(opts.FirewallImage, s.firewallImage)
	b, err := docker.New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return &fixture{TB: t, Backend: b, api: s.API, image: s.image, owner: uniqueName()}
}

func (f *fixture) pool(spec profile.Spec, scope string) backend.ResolveRequest {
	spec.Image = f.image
	return backend.ResolveRequest{Owner: f.owner, Scope: scope, Spec: spec.WithDefaults()}
}

// worker resolves a pool and prepares a worker of it, as a manager does.
func (f *fixture) worker(spec profile.Spec, scope string) backend.Request {
	f.Helper()
	pool := f.pool(spec, scope)
	resolved, err := f.Resolve(f.Context(), pool)
	require.NoError(f, err)
	req := backend.Request{Name: uniqueName(), Owner: f.owner, Scope: scope, Spec: pool.Spec, Image: resolved.Image}
	f.Cleanup(func() { assert.NoError(f, f.Destroy(context.WithoutCancel(f.Context()), req.Name)) })
	require.NoError(f, f.Prepare(f.Context(), req))
	return req
}

// tryServers is shell text that prints each server that answers.
func tryServers(servers ...string) string {
	return fmt.Sprintf(`for s in %s; do { busybox timeout 10 busybox wget -qO /dev/null http://$s/ 2>/dev/null && echo $s; } & done; wait`, strings.Join(servers, " "))
}

// reaches returns the servers that a job of a new worker can reach.
func (f *fixture) reaches(allow ...string) []string {
	f.Helper()
	return f.run(f.worker(profile.Spec{Name: strings.Join(allow, " "), Allow: allow}, ""), tryServers(everyServer...))
}

// reachedFrom is reaches for a worker that is running.
func (s lab) reachedFrom(worker string) []string {
	return strings.Fields(s.Docker("exec", worker, "sh", "-c", tryServers(everyServer...)))
}

// servingWorker starts a job that runs a web server, and returns that.
func (f *fixture) servingWorker(allow ...string) string {
	f.Helper()
	req := f.worker(profile.Spec{Name: "server", Allow: allow}, "")
	require.NoError(f, f.Launch(f.Context(), req, profile.NewSecret(webServer)))
	var server string
	for _, endpoint := range f.inspect(req.Name).NetworkSettings.Networks {
		server = endpoint.IPAddress + ":8080"
	}
	return server
}

// awaitServers returns once the web server of each of an owner's workers answers on its own loopback.
func (s lab) awaitServers(t *testing.T, owner string) {
	t.Helper()
	for id := range strings.FieldsSeq(s.Docker("ps", "--quiet", "--filter", "label=pitcrew.owner="+owner)) {
		s.Docker("exec", id, "busybox", "timeout", "60", "sh", "-c", "until busybox wget -qO /dev/null http://127.0.0.1:8080/; do sleep 0.1; done")
	}
}

func (s lab) nft(t *testing.T, command string) string {
	t.Helper()
	output, err := s.NetworkCommand("nft", command).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func (s lab) firewalls() []string {
	return strings.Fields(s.Docker("ps", "--all", "--quiet", "--filter", "name=pitcrew-firewall-"))
}

func (s lab) ownNetworks() []string {
	return strings.Fields(s.Docker("network", "ls", "--quiet", "--filter", "name=pitcrew-"))
}

func TestAJobReachesOnlyThePublicInternet(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{Flags: []string{"--mtu=1400"}})
	f := s.manager(t, docker.Options{})
	open, confined := f.servingWorker("everything"), f.servingWorker()
	s.awaitServers(t, f.owner)
	gatewayOf := func(server string) string { return server[:strings.LastIndex(server, ".")] + ".1:80" }
	servers := slices.Concat(everyServer, []string{open, gatewayOf(open), gatewayOf(confined)})

	control := f.worker(profile.Spec{Name: "control", Allow: []string{"everything"}}, "")
	assert.ElementsMatch(t, servers, f.run(control, tryServers(servers...)), "unconfined")

	servers = append(servers, confined)
	assert.ElementsMatch(t, onlyTheInternet, f.run(f.worker(profile.Spec{}, ""), tryServers(servers...)), "a job")

	hooked := f.worker(profile.Spec{Preinstall: profile.Hook{Script: tryServers(servers...)}}, "")
	assert.ElementsMatch(t, onlyTheInternet, f.run(hooked, ":"), "preinstall")

	const netRaw = 1 << 13
	facts := fmt.Sprintf(`cat /sys/class/net/eth0/mtu; set -- $(busybox grep CapBnd /proc/self/status); echo $((0x$2 & %d))`, netRaw)
	assert.Equal(t, []string{"1400", "0"}, f.run(f.worker(profile.Spec{}, ""), facts), "the MTU, and NET_RAW")

	verified := s.manager(t, docker.Options{Verify: []string{`[ "$(` + tryServers(internet, lan, hostOnLAN) + `)" = ` + internet + ` ]`}})
	verified.worker(profile.Spec{}, "")
}

func TestAllowOpensExactlyWhatItNames(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	f := s.manager(t, docker.Options{ExtraHosts: map[string]string{"DB.corp.test": hostOf(lan), "unlisted.corp.test": hostOf(farLAN)}})
	for allow, want := range map[string][]string{
		"192.168.77.10":                    {lan, lanOtherPort},
		"db.corp.test:81":                  {lanOtherPort},
		"10.0.0.0/8 169.254.77.1:80":       {farLAN, linkLocal},
		"10.20.0.5:81 " + published:        {published},
		hostInPublic + " 100.64.0.0/24:80": {hostInPublic, vpn},
		"private":                          {lan, lanOtherPort, lanNameServer, farLAN, vpn, hostOnLAN, published},
	} {
		assert.ElementsMatch(t, append(want, onlyTheInternet...), f.reaches(strings.Fields(allow)...), allow)
	}
	assert.ElementsMatch(t, onlyTheInternet, f.reaches(), "another profile of the same manager")

	other := s.manager(t, docker.Options{})
	assert.ElementsMatch(t, onlyTheInternet, other.reaches(), "another manager")
	workers := []string{other.servingWorker("private"), other.servingWorker()}
	s.awaitServers(t, other.owner)
	for _, manager := range []*fixture{f, other} {
		assert.Empty(t, manager.run(manager.worker(profile.Spec{Allow: []string{"private"}}, ""), tryServers(workers...)), "other workers")
	}
}

func TestTheScopeAndTheProxyAreAllowedWithoutBeingListed(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	try := "unset http_proxy; " + tryServers(everyServer...)
	f := s.manager(t, docker.Options{
		Proxy: docker.Proxy{HTTPS: profile.NewSecret("http://me:hunter2@" + lanOtherPort)},
		Env:   map[string]profile.Secret{"http_proxy": profile.NewSecret("http://" + vpn)},
	})
	assert.ElementsMatch(t, append([]string{lanOtherPort, farLAN}, onlyTheInternet...), f.run(f.worker(profile.Spec{}, "http://10.20.0.5/acme"), try))
	assert.ElementsMatch(t, append([]string{lanOtherPort}, onlyTheInternet...), f.run(f.worker(profile.Spec{}, "https://github.com/acme"), try))
	assert.NotContains(t, s.Docker(slices.Concat([]string{"inspect"}, s.ownNetworks(), s.firewalls())...), "hunter2")
}

func TestANameServerThatAContainerPublishesOnTheHostIsReached(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	const nameServer = dockerd.UplinkAddress + ":53"
	id := strings.TrimSpace(s.Docker("run", "--detach", "--init", "--publish="+nameServer+":8080", s.image, "busybox", "sh", "-c", webServer))
	s.Docker("exec", id, "busybox", "timeout", "60", "sh", "-c", "until busybox wget -qO /dev/null http://127.0.0.1:8080/; do sleep 0.1; done")
	f := s.manager(t, docker.Options{DNS: []string{dockerd.UplinkAddress}})
	try := tryServers(nameServer, published, hostOnLAN)
	assert.Contains(t, f.run(f.worker(profile.Spec{Name: "control", Allow: []string{"everything"}}, ""), try), nameServer, "unconfined")
	assert.Equal(t, []string{nameServer}, f.run(f.worker(profile.Spec{}, ""), try))
}

func TestTheDefaultFirewallImageGetsNftFromAptAndGoesAtTeardown(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	debian, err := standin.Firewall()
	require.NoError(t, err)
	debian.Programs = map[string]string{"/opt/nft": debian.Programs["/usr/sbin/nft"]}
	debian.Files = map[string]string{"/bin/apt-get": "#!/bin/sh\ncase $* in *' nftables') busybox ln -sf /opt/nft /bin/nft ;; esac\n"}
	s.Docker("tag", s.Image(debian), docker.DefaultFirewallImage)
	before := s.Docker("images", "--all", "--quiet")

	f := s.manager(t, docker.Options{})
	f.Backend, err = f.With(docker.Options{ExtraHosts: map[string]string{"host.docker.internal": "host-gateway"}})
	require.NoError(t, err)
	const host = "host.docker.internal:80"
	req := f.worker(profile.Spec{Allow: []string{host}}, "")
	assert.ElementsMatch(t, []string{internet, host}, f.run(req, tryServers(internet, host, hostOnLAN, lan)))

	require.NoError(t, f.Destroy(t.Context(), req.Name))
	require.NoError(t, f.Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
	assert.ElementsMatch(t, strings.Fields(before), strings.Fields(s.Docker("images", "--all", "--quiet")))
}

func TestTheRulesComeBack(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	f := s.manager(t, docker.Options{})
	want := append([]string{lanOtherPort}, onlyTheInternet...)
	spec := profile.Spec{Allow: []string{lanOtherPort}}
	waiting := f.worker(spec, "")
	_, table, _ := strings.Cut(s.nft(t, "list tables inet"), "table ")
	table = strings.TrimSpace(table)
	rules := s.nft(t, "list table "+table)
	restored := func() bool {
		now, _ := s.NetworkCommand("nft", "list table "+table).Output() // it may be missing
		return string(now) == rules
	}
	// As after a reboot, which ends the firewall's container too.
	loseAll := func() {
		s.Docker(append([]string{"kill"}, s.firewalls()...)...)
		s.nft(t, "delete table "+table)
	}

	for _, damage := range []string{"delete table " + table, "insert rule " + table + " input accept", "flush ruleset"} {
		s.nft(t, damage)
		require.Eventually(t, restored, time.Minute, 20*time.Millisecond, "with no call to the backend, after %s", damage)
	}
	assert.ElementsMatch(t, want, s.reachedFrom(waiting.Name))

	loseAll()
	assert.Empty(t, s.Docker("exec", waiting.Name, "sh", "-c", strings.Replace(tryServers(internet, lan, linkLocal), "timeout 10", "timeout 2", 1)), "with no rules")
	require.ErrorContains(t, f.CheckConfinement(t.Context(), f.pool(spec, "")), "are not active")
	later := s.manager(t, docker.Options{FirewallImage: "pitcrew.invalid/absent"})
	_, err := later.List(t.Context(), f.owner)
	require.NoError(t, err)
	assert.True(t, restored(), "by a later process that has resolved nothing")
	require.NoError(t, f.CheckConfinement(t.Context(), f.pool(spec, "")))

	loseAll()
	assert.ElementsMatch(t, want, f.run(waiting, tryServers(everyServer...)), "before a launch")

	s.Stop()
	s.nft(t, "flush ruleset")
	s.Start()
	waiting.Name = uniqueName()
	waiting.Spec.Preinstall.Script = tryServers(everyServer...)
	require.NoError(t, f.Prepare(t.Context(), waiting))
	assert.ElementsMatch(t, want, f.run(waiting, ":"), "before preinstall, after the engine's restart")
}

func TestConfinementIsCheckedEvenIfAManagerHasRemovedTheUnusedNetwork(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	f := s.manager(t, docker.Options{})
	pool := f.pool(profile.Spec{}, "")
	_, err := f.Resolve(t.Context(), pool)
	require.NoError(t, err)
	s.Docker(append([]string{"network", "rm"}, s.ownNetworks()...)...)

	require.NoError(t, f.CheckConfinement(t.Context(), pool))
	assert.Len(t, s.ownNetworks(), 1)
}

func TestTheFirewallsContainerStaysUntilItsReplacementHasLoadedTheRules(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	proxy := enginetest.NewProxy(t, s.Host)
	f := s.manager(t, docker.Options{Host: proxy.Host})
	_, err := f.Resolve(t.Context(), f.pool(profile.Spec{}, ""))
	require.NoError(t, err)
	first := s.firewalls()
	containers := s.Docker("ps", "--all", "--quiet")
	_, table, _ := strings.Cut(strings.TrimSpace(s.nft(t, "list tables inet")), "table ")
	loaded := func() bool { return s.NetworkCommand("nft", "list table "+table).Run() == nil }
	inTwoHours := time.Now().Add(2 * time.Hour)

	for _, call := range []string{"/containers/create", "/start"} {
		proxy.Spoil(call, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			err := s.NetworkCommand("nft", "add table "+table+"; delete table "+table).Run()
			if err != nil {
				t.Errorf("delete the firewall's table: %v", err)
			}
			http.Error(w, "no space left on device", http.StatusInternalServerError)
		})
		require.ErrorContains(t, f.MaintainFirewallAt(t.Context(), f.owner, inTwoHours), "no space left", call)
		require.Equal(t, first, s.firewalls(), call)
		require.Eventually(t, loaded, time.Minute, 20*time.Millisecond, call)
		assert.Equal(t, containers, s.Docker("ps", "--all", "--quiet"), call)
	}
	newRules := f.pool(profile.Spec{Name: "new rules", Allow: []string{lan}}, "")
	_, err = f.Resolve(t.Context(), newRules)
	require.ErrorIs(t, err, backend.ErrCannotConfine)
	require.Equal(t, first, s.firewalls())

	proxy.Mend()
	_, err = f.Resolve(t.Context(), newRules)
	require.NoError(t, err)
	second := s.firewalls()
	assert.NotEqual(t, first, second)
	require.NoError(t, f.MaintainFirewallAt(t.Context(), f.owner, inTwoHours))
	assert.Len(t, s.firewalls(), 1)
	assert.NotEqual(t, second, s.firewalls())
	assert.Len(t, strings.Fields(s.Docker("ps", "--all", "--quiet")), len(strings.Fields(containers)))
	s.nft(t, "delete table "+table)
	require.Eventually(t, loaded, time.Minute, 20*time.Millisecond, "by the replacement")
	assert.Contains(t, s.nft(t, "list table "+table), hostOf(lan))
}

func TestAnAllowedNameIsFollowedToItsAddress(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	// The manager asks this server, so it is on the manager's loopback.
	pid := os.Getpid()
	conn, err := net.ListenPacket("udp4", fmt.Sprintf("127.77.%d.%d:53", pid/250%250, 1+pid%250))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, conn.Close()) })
	var address atomic.Pointer[string]
	go serveAddress(conn, "db.corp.test.", address.Load)

	f := s.manager(t, docker.Options{DNS: []string{hostOf(conn.LocalAddr().String())}})
	spec := profile.Spec{Allow: []string{"db.corp.test:80"}}
	resolved, err := f.Resolve(t.Context(), f.pool(spec, ""))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "db.corp.test has no address")

	req := f.worker(spec, "")
	address.Store(new(hostOf(lan)))
	_, err = f.List(t.Context(), f.owner)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{internet, lan}, f.run(req, tryServers(internet, lan, lanOtherPort, farLAN)))
}

func TestAProfileThatCannotBeConfinedFailsAndNamesTheWayOut(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	open := profile.Spec{Allow: []string{"everything"}}
	refusal := standin.Options{Files: map[string]string{"/usr/sbin/nft": "#!/bin/sh\necho Operation not permitted; exit 1\n"}}
	for want, opts := range map[string]docker.Options{
		"Operation not permitted":   {FirewallImage: s.Image(refusal)},
		"has no nft":                {FirewallImage: s.image},
		"docker.firewall_image":     {FirewallImage: "127.0.0.1:1/absent"},
		"docker.sidecar.privileged": {DockerInJobs: true, Sidecar: docker.Sidecar{Privileged: true}},
	} {
		f := s.manager(t, opts)
		_, resolveErr := f.Resolve(t.Context(), f.pool(profile.Spec{}, ""))
		prepareErr := f.Prepare(t.Context(), backend.Request{Name: uniqueName(), Owner: f.owner, Image: s.image})
		for _, err := range []error{resolveErr, prepareErr} {
			require.ErrorIs(t, err, backend.ErrCannotConfine, want)
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "`allow: everything`")
		}
		workers, err := f.List(t.Context(), f.owner)
		require.NoError(t, err)
		assert.Empty(t, workers, want)
		if !opts.DockerInJobs {
			assert.Equal(t, []string{lan}, f.run(f.worker(open, ""), tryServers(lan)), want)
		}
	}
}

func TestANetworkOfTheUsersIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	s.Docker("network", "create", "mine")
	f := s.manager(t, docker.Options{Network: "mine"})
	assert.ElementsMatch(t, everyServer, f.reaches())
	resolved, err := f.Resolve(t.Context(), f.pool(profile.Spec{Allow: []string{"private"}}, ""))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(resolved.Warnings, "\n"), "allow has no effect")
	assert.Empty(t, slices.Concat(s.firewalls(), s.ownNetworks()))
	assert.NotContains(t, s.nft(t, "list tables"), "pitcrew")
}

func TestTheFirewallOutlivesAManagerWithWorkersAndGoesAtTeardown(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	f, neighbour := s.manager(t, docker.Options{}), s.manager(t, docker.Options{})
	req := f.worker(profile.Spec{}, "")
	require.NoError(t, f.Close())
	assert.Len(t, s.firewalls(), 1, "a worker needs it")
	require.NoError(t, f.Destroy(t.Context(), req.Name))
	require.NoError(t, f.Close())
	assert.Empty(t, s.firewalls(), "no worker needs it")

	other := neighbour.worker(profile.Spec{}, "")
	require.ErrorContains(t, neighbour.Prune(t.Context(), backend.PruneRequest{Owner: neighbour.owner}), "its rules were not removed, because a container still uses the network")
	require.NoError(t, s.manager(t, docker.Options{}).Prune(t.Context(), backend.PruneRequest{Owner: f.owner}))
	assert.Len(t, s.ownNetworks(), 1)
	assert.Equal(t, 1, strings.Count(s.nft(t, "list tables"), "pitcrew"))
	assert.ElementsMatch(t, onlyTheInternet, s.reachedFrom(other.Name))

	require.NoError(t, neighbour.Destroy(t.Context(), other.Name))
	require.NoError(t, neighbour.Prune(t.Context(), backend.PruneRequest{Owner: neighbour.owner}))
	assert.Empty(t, slices.Concat(s.firewalls(), s.ownNetworks()))
	assert.NotContains(t, s.nft(t, "list tables"), "pitcrew")
	s.Docker("image", "inspect", s.firewallImage) // it is the user's
}

func TestAManagerRemovesTheFirewallContainerThatAnEarlierOneLeft(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	first, next := s.manager(t, docker.Options{}), s.manager(t, docker.Options{})
	req := first.worker(profile.Spec{}, "")
	require.NoError(t, first.Close())

	_, err := next.List(t.Context(), first.owner)
	require.NoError(t, err)
	require.NoError(t, next.Close())
	assert.Len(t, s.firewalls(), 1, "a worker needs it")
	require.NoError(t, next.Destroy(t.Context(), req.Name))
	require.NoError(t, next.Close())
	assert.Empty(t, s.firewalls(), "no worker needs it")
}

func TestProfilesWithOnePolicyShareANetworkThatCostsFewCalls(t *testing.T) {
	t.Parallel()
	s := newLab(t, enginetest.Options{})
	proxy := enginetest.NewProxy(t, s.Host)
	f := s.manager(t, docker.Options{Host: proxy.Host})
	var pools errgroup.Group
	for i := range 40 {
		pools.Go(func() error {
			_, err := f.Resolve(t.Context(), f.pool(profile.Spec{Name: fmt.Sprint("p", i)}, fmt.Sprint("https://github.com/acme/r", i)))
			return err
		})
	}
	require.NoError(t, pools.Wait())
	assert.Len(t, s.ownNetworks(), 1)

	var calls atomic.Int64
	proxy.Spoil("", func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		calls.Add(1)
		engine.ServeHTTP(w, r)
	})
	const listings = 3
	for range listings {
		_, err := f.List(t.Context(), f.owner)
		require.NoError(t, err)
	}
	assert.LessOrEqual(t, calls.Load(), int64(listings+4))
}

func TestAnInnerContainerReachesOnlyWhatItsWorkerDoes(t *testing.T) {
	t.Parallel()
	// A job's daemon has the usual range of the default bridge, and so would hide the engine's.
	s := newLab(t, enginetest.Options{OnDisk: true, Flags: []string{"--bip=10.99.0.1/24"}})
	h := daemonHost{s.Engine, importDaemonImages(t, s.Engine), s.firewallImage}
	f := h.fixture(t, docker.Options{})
	neighbour := s.manager(t, docker.Options{})
	neighbour.owner = f.owner
	open, confined := neighbour.servingWorker("everything"), neighbour.servingWorker(lanOtherPort)
	s.awaitServers(t, f.owner)
	inner := func(allow string, servers ...string) []string {
		script := toolsImage + "docker run --rm tools sh -c '" + tryServers(slices.Concat(everyServer, servers)...) + "'"
		return f.run(f.worker(profile.Spec{Name: allow, Allow: []string{allow}}, ""), oneLine(script))
	}
	assert.ElementsMatch(t, append([]string{open}, everyServer...), inner("everything", open), "unconfined")
	assert.ElementsMatch(t, append([]string{lanOtherPort}, onlyTheInternet...), inner(lanOtherPort, open, confined))
}
