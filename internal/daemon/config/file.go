// Package config reads PitCrew's YAML file, or the flags that stand in for it.
//
// The structs in this file are the schema: a field with a yaml tag is a key, and
// its type decides how the value is read. Editors show its doc tag.
//
// Reading goes on past a fault, so that one run reports them all.
// A file from a repository may hold only the keys that
// are tagged remote, at every level, so a new key is refused there until it is.
package config

// File is the top level of a config. An absent or empty key leaves its field zero.
type File struct {
	GitHub          List[GitHub]   `yaml:"github" doc:"Where to serve, and how to sign in: one mapping, or a list."`
	StateDir        Path           `yaml:"state_dir" doc:"The folder of this manager's state and history. Default: the user's state directory."`
	Listen          Address        `yaml:"listen" doc:"Where to serve the console, metrics and health checks: HOST:PORT, or off. Default: 127.0.0.1:8484."`
	ListenTokenEnv  Variable       `yaml:"listen_token_env" doc:"The variable that holds the token of listen."`
	ListenTokenFile Path           `yaml:"listen_token_file" doc:"The file that holds the token of listen."`
	History         History        `yaml:"history" doc:"The limits on what is kept of jobs and workers, or off."`
	Alerts          Alerts         `yaml:"alerts" doc:"A webhook to tell of trouble."`
	Instance        string         `yaml:"instance" doc:"A suffix for scale set names, so that several hosts can serve one profile."`
	Shutdown        string         `yaml:"shutdown" doc:"What stopping does to busy workers. Default: drain."`
	MinFreeDisk     Floor          `yaml:"min_free_disk" doc:"The free space below which no worker starts: a size, or off. Default: 2GiB."`
	Admission       Admission      `yaml:"admission" doc:"The budget that profiles share."`
	Profiles        Named[Profile] `yaml:"profiles" remote:"ok" doc:"The service classes, by name. A name is its profile's first label."`
	ProfilesFrom    *Remote        `yaml:"profiles_from" doc:"A file in a repository that holds more profiles."`
}

// Retention limits history.
type Retention struct {
	MaxAge          Age  `yaml:"max_age" doc:"How long a job is kept. Default: 30d."`
	MaxSize         Size `yaml:"max_size" doc:"The size above which the oldest are dropped. Default: 10GiB."`
	MaxWorkerOutput Size `yaml:"max_worker_output" doc:"The most that is kept of one worker's output. Default: 16MiB."`
}

// Alerts is a webhook, and what to tell it.
type Alerts struct {
	URLEnv        Variable    `yaml:"url_env" doc:"The variable that holds the webhook's URL."`
	URLFile       SecretPath  `yaml:"url_file" doc:"The file that holds the webhook's URL."`
	Format        AlertFormat `yaml:"format" doc:"The form of the requests. Default: json."`
	WithheldAfter Duration    `yaml:"withheld_after" doc:"How long jobs may be withheld before an alert. Default: 15m."`
	On            AlertKinds  `yaml:"on" doc:"Which alerts to send. Default: all."`
}

// Remote is a file in a repository that holds more profiles.
type Remote struct {
	Repo string `yaml:"repo" schema:"required" doc:"OWNER/REPO, or a URL."`
	Path string `yaml:"path" schema:"required" doc:"The file, from the repository's root."`
	Ref  Ref    `yaml:"ref" doc:"A branch, tag or commit. Default: the default branch."`
}

// Admission is what the host's profiles share.
type Admission struct {
	Budget  Budget `yaml:"budget" doc:"What all workers together may cost: units, quantities, or auto."`
	LockDir Path   `yaml:"lock_dir" doc:"A local folder through which several managers share the budget."`
}

// GitHub is some scopes, and the way to reach them.
type GitHub struct {
	URL          List[URL] `yaml:"url" doc:"A repository, organization, enterprise or OWNER/*, or a list."`
	TokenEnv     Variable  `yaml:"token_env" doc:"The variable that holds the token. Default: GITHUB_TOKEN."`
	TokenFile    Path      `yaml:"token_file" doc:"A file that holds the token."`
	TokenCommand Command   `yaml:"token_command" doc:"A command that prints the token: a line or a list. No shell reads it."`
	App          *App      `yaml:"app" doc:"A GitHub App to sign in as."`
	AllowPublic  *bool     `yaml:"allow_public" doc:"Serve a public repository, whose forks can then run code on this host."`
	CAFile       Path      `yaml:"ca_file" doc:"PEM certificates to trust besides the system's."`
}

// App is a GitHub App to sign in as.
type App struct {
	ClientID       string `yaml:"client_id" schema:"required" doc:"The App's client id."`
	InstallationID int64  `yaml:"installation_id" doc:"The App's installation at the scope. Default: looked up."`
	PrivateKeyFile Path   `yaml:"private_key_file" schema:"required" doc:"The App's .pem file."`
}

// Profile is one service class.
type Profile struct {
	Labels            List[string] `yaml:"labels" remote:"ok" doc:"Labels served besides the name. None is implied."`
	RunnerGroup       string       `yaml:"runner_group" remote:"ok" doc:"The group that holds the scale set."`
	GitHub            List[GitHub] `yaml:"github" doc:"Scopes in place of the top-level ones."`
	Backend           Backend      `yaml:"backend" remote:"ok" doc:"What runs the workers. Default: docker."`
	Image             string       `yaml:"image" remote:"ok" doc:"The workers' image. Tart has no default."`
	Build             Build        `yaml:"build" doc:"A Dockerfile or its folder, in place of image."`
	Packages          Words        `yaml:"packages" doc:"Apt packages to add to the image. common stands for the usual build tools."`
	Resources         Resources    `yaml:"resources" remote:"ok" doc:"The limits of one worker."`
	Allow             Words        `yaml:"allow" doc:"What jobs may reach besides the public internet: addresses, ranges, names with an optional port, private or everything."`
	Max               *int         `yaml:"max" remote:"ok" doc:"The most workers at once; 0 pauses. Default: 4."`
	Hot               int          `yaml:"hot" remote:"ok" doc:"Idle workers to keep on top of demand, at each scope."`
	Stopped           int          `yaml:"stopped" remote:"ok" doc:"Prepared, parked workers to keep at each scope."`
	Timezone          Zone         `yaml:"timezone" remote:"ok" doc:"The schedule's zone, such as Europe/Paris. Default: the host's."`
	Schedule          List[Window] `yaml:"schedule" remote:"ok" doc:"Weekly windows with other sizes. The first match wins."`
	HourlyCost        Price        `yaml:"hourly_cost" remote:"ok" doc:"What a hot worker costs for an hour, in any currency."`
	Preinstall        string       `yaml:"preinstall" remote:"ok" show:"masked" doc:"Shell text, run while a worker is prepared."`
	PreinstallTimeout Duration     `yaml:"preinstall_timeout" remote:"ok" doc:"How long preinstall may take. Default: 10m."`
	Prerun            string       `yaml:"prerun" remote:"ok" show:"masked" doc:"Shell text, run just before the runner starts."`
	PrerunTimeout     Duration     `yaml:"prerun_timeout" remote:"ok" doc:"How long prerun may take. Default: 10m."`
	IdleTimeout       Duration     `yaml:"idle_timeout" remote:"ok" doc:"How long a surplus worker waits for a job. Default: 2m."`
	StartTimeout      Duration     `yaml:"start_timeout" remote:"ok" doc:"How long a worker may take to be prepared, and to connect. Default: 5m."`
	JobTimeout        Duration     `yaml:"job_timeout" remote:"ok" doc:"How long a job may run before it is failed. Default: no limit."`
	MaxIdleAge        Duration     `yaml:"max_idle_age" remote:"ok" doc:"The age at which a warm worker is replaced. Default: 16h."`
	ImageRefresh      Duration     `yaml:"image_refresh" remote:"ok" doc:"How often to look for a newer image. Default: 6h."`
	Env               Env          `yaml:"env" remote:"ok" doc:"Variables for the hooks and the runner."`
	Verify            List[string] `yaml:"verify" remote:"ok" show:"masked" doc:"Shell commands that a new image must pass."`
	Caches            Table[Cache] `yaml:"caches" doc:"Folders that outlive a worker, by name."`
	DockerInJobs      bool         `yaml:"docker_in_jobs" doc:"Give each worker a rootless Docker daemon."`
	Admission         Claim        `yaml:"admission" remote:"ok" doc:"The profile's claim on the budget."`
	Docker            Docker       `yaml:"docker" remote:"ok" doc:"Options of the Docker backend."`
	Tart              Tart         `yaml:"tart" remote:"ok" doc:"Options of the Tart backend."`
	Swarm             Swarm        `yaml:"swarm" doc:"Options of the Swarm backend."`
}

// Cache is a folder that outlives a worker.
type Cache struct {
	Path    string `yaml:"path" doc:"The folder in the worker."`
	MaxSize Size   `yaml:"max_size" doc:"The cap on all its copies together. Default: 10GiB."`
}

// Build is what an image is built from. Once it is read, Dockerfile is a file.
type Build struct {
	Dockerfile Path      `yaml:"dockerfile" doc:"The Dockerfile, or its folder."`
	Context    Path      `yaml:"context" doc:"The folder that COPY and ADD read. Default: the Dockerfile's."`
	Args       BuildArgs `yaml:"args" show:"masked" doc:"Values for the Dockerfile's ARG lines. The image's history shows them."`
}

// Window is a weekly stretch of time, and the capacity that holds during it.
type Window struct {
	Name    string `yaml:"name" remote:"ok" doc:"What status calls the window."`
	Match   Match  `yaml:"match" remote:"ok" doc:"When it applies. Default: when no other does."`
	Max     *int   `yaml:"max" remote:"ok" doc:"The profile's max during the window."`
	Hot     *int   `yaml:"hot" remote:"ok" doc:"The profile's hot during the window."`
	Stopped *int   `yaml:"stopped" remote:"ok" doc:"The profile's stopped during the window."`
}

// Match says when a window applies.
type Match struct {
	Day  List[Days] `yaml:"day" remote:"ok" doc:"Days, such as monday, mon-fri or weekend. Default: all."`
	Time Hours      `yaml:"time" remote:"ok" doc:"A range, such as 8:00-19:00. Default: all day."`
}

// Claim is a profile's claim on the budget.
type Claim struct {
	Cost       Quantities `yaml:"cost" remote:"ok" doc:"What one worker is charged. Default: its resources, or 1 unit."`
	Reserved   int        `yaml:"reserved" remote:"ok" doc:"Workers whose cost is kept for this profile."`
	Borrowable bool       `yaml:"borrowable" remote:"ok" doc:"Lend the reservation while it is unused."`
	Weight     Weight     `yaml:"weight" remote:"ok" doc:"The profile's part of a contested budget. Default: 1."`
}

// Docker is the options of the Docker backend.
type Docker struct {
	Host      string `yaml:"host" doc:"The engine. Default: the one that docker uses."`
	Platform  string `yaml:"platform" remote:"ok" doc:"The image's variant, such as linux/amd64."`
	PIDs      int64  `yaml:"pids" doc:"The limit on processes and threads, or -1. Default: 8192."`
	ShmSize   Size   `yaml:"shm_size" remote:"ok" doc:"The size of /dev/shm."`
	RunnerDir string `yaml:"runner_dir" remote:"ok" doc:"The folder in the image that holds run.sh."`
	Network   string `yaml:"network" doc:"A network of yours for workers to join. PitCrew does not confine it."`

	FirewallImage string `yaml:"firewall_image" doc:"The image whose nft loads the rules that confine workers. Default: Debian's, with nftables added."`

	Mounts      List[Mount]        `yaml:"mounts" doc:"Read-only mounts, each as SRC[:DST]."`
	Tmpfs       List[Tmpfs]        `yaml:"tmpfs" doc:"Folders in memory, each as PATH[:size=SIZE]."`
	Devices     List[string]       `yaml:"devices" doc:"Devices for every worker."`
	DevicePool  List[string]       `yaml:"device_pool" doc:"Devices of which each worker gets one entry."`
	GPUs        GPUs               `yaml:"gpus" doc:"NVIDIA GPUs, by index or UUID, of which each worker gets one."`
	GroupAdd    Words              `yaml:"group_add" doc:"More groups for the runner's user."`
	CapAdd      Words              `yaml:"cap_add" doc:"Linux capabilities to add."`
	SecurityOpt List[SecurityOpt]  `yaml:"security_opt" doc:"Security options, as in docker run."`
	Ulimits     Table[Ulimit]      `yaml:"ulimits" doc:"Limits by name, each as SOFT[:HARD]."`
	DNS         Words              `yaml:"dns" doc:"The addresses of name servers."`
	ExtraHosts  Table[HostAddress] `yaml:"extra_hosts" doc:"Addresses by host name."`
	Runtime     string             `yaml:"runtime" doc:"A runtime that the engine knows, such as runsc."`
	Proxy       Proxy              `yaml:"proxy" doc:"The proxy through which workers reach the network."`
	CAFile      Path               `yaml:"ca_file" doc:"PEM certificates that the runner also trusts."`
	Sidecar     Sidecar            `yaml:"sidecar" doc:"The daemon of docker_in_jobs."`
}

// Mount is a file or folder of the engine's host that workers can read.
type Mount struct {
	Source Path   `yaml:"source"`
	Target string `yaml:"target"`
}

// Tmpfs is a folder in memory.
type Tmpfs struct {
	Path string `yaml:"path" doc:"The folder in the worker."`
	Size Size   `yaml:"size" doc:"Its limit. Default: half the host's memory."`
}

// Proxy is how workers reach the network.
type Proxy struct {
	HTTP    Value `yaml:"http" doc:"The proxy for HTTP."`
	HTTPS   Value `yaml:"https" doc:"The proxy for HTTPS."`
	NoProxy Words `yaml:"no_proxy" doc:"Hosts that are reached directly."`
}

// Sidecar is the Docker daemon of docker_in_jobs.
type Sidecar struct {
	Image      string           `yaml:"image" doc:"The daemon's image. Default: a release of Docker's own dind image."`
	DaemonJSON JSON             `yaml:"daemon_json" doc:"Its daemon.json: a path, or a mapping."`
	Cache      Size             `yaml:"cache" doc:"The size of a cache for its images and layers."`
	Resources  SidecarResources `yaml:"resources" doc:"Its part of the profile's resources. Default: half, and the runner borrows its idle CPUs."`
	Privileged bool             `yaml:"privileged" doc:"Run it as root, so that any job can become root on the host."`
}

// Swarm is the options of the Swarm backend.
type Swarm struct {
	Host        string       `yaml:"host" doc:"The engine of a manager node."`
	Constraints List[string] `yaml:"constraints" doc:"What a node must meet, such as node.labels.pool==ci."`
	RunnerDir   string       `yaml:"runner_dir" doc:"The folder in the image that holds run.sh."`
	Network     string       `yaml:"network" doc:"The swarm's network that workers join."`
}

// Tart is the options of the Tart backend.
type Tart struct {
	Path      Path        `yaml:"path" doc:"The tart program."`
	Home      Path        `yaml:"home" doc:"The folder of VMs and images. Default: TART_HOME, or ~/.tart."`
	Disk      Size        `yaml:"disk" remote:"ok" doc:"The size of a worker's disk. Default: the image's."`
	RunnerDir string      `yaml:"runner_dir" remote:"ok" doc:"The folder in the guest that holds run.sh."`
	Shares    List[Share] `yaml:"shares" doc:"Folders of the host, each as [NAME:]PATH[:ro]."`
	Softnet   bool        `yaml:"softnet" remote:"ok" doc:"Use Softnet even with allow: everything."`
}

// A List is written as a sequence, or as its one item alone.
type List[T any] []T

// Named is a mapping whose keys the operator chooses, in the order of the file.
type Named[T any] []struct {
	Name  string
	Value T
}

func (Named[T]) named() {}
