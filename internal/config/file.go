// Package config reads PitCrew's YAML file, or the flags that stand in for it.
//
// The structs in this file are the schema: a field with a yaml tag is a key, and
// its type decides how the value is read. Reading goes on past a fault, so that
// one run reports them all. A file from a repository may hold only the keys that
// are tagged remote, at every level, so a new key is refused there until it is.
package config

// File is the top level of a config. An absent or empty key leaves its field zero.
type File struct {
	GitHub          List[GitHub]   `yaml:"github"`
	StateDir        Path           `yaml:"state_dir"`
	Listen          Address        `yaml:"listen"`
	ListenTokenEnv  Variable       `yaml:"listen_token_env"`
	ListenTokenFile Path           `yaml:"listen_token_file"`
	History         History        `yaml:"history"`
	Alerts          Alerts         `yaml:"alerts"`
	Instance        string         `yaml:"instance"`
	Shutdown        string         `yaml:"shutdown"`
	MinFreeDisk     Floor          `yaml:"min_free_disk"`
	Admission       Admission      `yaml:"admission"`
	Profiles        Named[Profile] `yaml:"profiles" remote:"ok"`
	ProfilesFrom    *Remote        `yaml:"profiles_from"`
}

// Retention limits history.
type Retention struct {
	MaxAge          Age  `yaml:"max_age"`
	MaxSize         Size `yaml:"max_size"`
	MaxWorkerOutput Size `yaml:"max_worker_output"`
}

// Alerts is a webhook, and what to tell it.
type Alerts struct {
	URLEnv        Variable    `yaml:"url_env"`
	URLFile       SecretPath  `yaml:"url_file"`
	Format        AlertFormat `yaml:"format"`
	WithheldAfter Duration    `yaml:"withheld_after"`
	On            AlertKinds  `yaml:"on"`
}

// Remote is a file in a repository that holds more profiles.
type Remote struct {
	Repo string `yaml:"repo"`
	Path string `yaml:"path"`
	Ref  Ref    `yaml:"ref"`
}

// Admission is what the host's profiles share.
type Admission struct {
	Budget  Budget `yaml:"budget"`
	LockDir Path   `yaml:"lock_dir"`
}

// GitHub is some scopes, and the way to reach them.
type GitHub struct {
	URL         List[URL] `yaml:"url"`
	TokenEnv    Variable  `yaml:"token_env"`
	TokenFile   Path      `yaml:"token_file"`
	App         *App      `yaml:"app"`
	AllowPublic *bool     `yaml:"allow_public"`
	CAFile      Path      `yaml:"ca_file"`
}

// App is a GitHub App to sign in as.
type App struct {
	ClientID       string `yaml:"client_id"`
	InstallationID int64  `yaml:"installation_id"`
	PrivateKeyFile Path   `yaml:"private_key_file"`
}

// Profile is one service class.
type Profile struct {
	Labels            List[string] `yaml:"labels" remote:"ok"`
	RunnerGroup       string       `yaml:"runner_group" remote:"ok"`
	GitHub            List[GitHub] `yaml:"github"`
	Backend           Backend      `yaml:"backend" remote:"ok"`
	Image             string       `yaml:"image" remote:"ok"`
	Build             Build        `yaml:"build"`
	Resources         Resources    `yaml:"resources" remote:"ok"`
	Max               *int         `yaml:"max" remote:"ok"`
	Hot               int          `yaml:"hot" remote:"ok"`
	Stopped           int          `yaml:"stopped" remote:"ok"`
	Timezone          Zone         `yaml:"timezone" remote:"ok"`
	Schedule          List[Window] `yaml:"schedule" remote:"ok"`
	HourlyCost        Price        `yaml:"hourly_cost" remote:"ok"`
	Preinstall        string       `yaml:"preinstall" remote:"ok" show:"masked"`
	PreinstallTimeout Duration     `yaml:"preinstall_timeout" remote:"ok"`
	Prerun            string       `yaml:"prerun" remote:"ok" show:"masked"`
	PrerunTimeout     Duration     `yaml:"prerun_timeout" remote:"ok"`
	IdleTimeout       Duration     `yaml:"idle_timeout" remote:"ok"`
	StartTimeout      Duration     `yaml:"start_timeout" remote:"ok"`
	JobTimeout        Duration     `yaml:"job_timeout" remote:"ok"`
	MaxIdleAge        Duration     `yaml:"max_idle_age" remote:"ok"`
	ImageRefresh      Duration     `yaml:"image_refresh" remote:"ok"`
	Env               Env          `yaml:"env" remote:"ok"`
	Verify            List[string] `yaml:"verify" remote:"ok" show:"masked"`
	Caches            Table[Cache] `yaml:"caches"`
	DockerInJobs      bool         `yaml:"docker_in_jobs"`
	Admission         Claim        `yaml:"admission" remote:"ok"`
	Docker            Docker       `yaml:"docker" remote:"ok"`
	Tart              Tart         `yaml:"tart" remote:"ok"`
	Swarm             Swarm        `yaml:"swarm"`
}

// Cache is a folder that outlives a worker.
type Cache struct {
	Path    string `yaml:"path"`
	MaxSize Size   `yaml:"max_size"`
}

// Build is what an image is built from. Once it is read, Dockerfile is a file.
type Build struct {
	Dockerfile Path `yaml:"dockerfile"`
	Context    Path `yaml:"context"`
}

// Window is a weekly stretch of time, and the capacity that holds during it.
type Window struct {
	Name    string `yaml:"name" remote:"ok"`
	Match   Match  `yaml:"match" remote:"ok"`
	Max     *int   `yaml:"max" remote:"ok"`
	Hot     *int   `yaml:"hot" remote:"ok"`
	Stopped *int   `yaml:"stopped" remote:"ok"`
}

// Match says when a window applies.
type Match struct {
	Day  List[Days] `yaml:"day" remote:"ok"`
	Time Hours      `yaml:"time" remote:"ok"`
}

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok"`
	Memory Size    `yaml:"memory" remote:"ok"`
}

// Claim is a profile's claim on the budget.
type Claim struct {
	Cost       Quantities `yaml:"cost" remote:"ok"`
	Reserved   int        `yaml:"reserved" remote:"ok"`
	Borrowable bool       `yaml:"borrowable" remote:"ok"`
	Weight     Weight     `yaml:"weight" remote:"ok"`
}

// Docker is the options of the Docker backend.
type Docker struct {
	Host      string `yaml:"host"`
	Platform  string `yaml:"platform" remote:"ok"`
	PIDs      int64  `yaml:"pids"`
	ShmSize   Size   `yaml:"shm_size" remote:"ok"`
	RunnerDir string `yaml:"runner_dir" remote:"ok"`
	Network   string `yaml:"network"`

	Mounts      List[Mount]        `yaml:"mounts"`
	Tmpfs       List[Tmpfs]        `yaml:"tmpfs"`
	Devices     List[string]       `yaml:"devices"`
	DevicePool  List[string]       `yaml:"device_pool"`
	GPUs        GPUs               `yaml:"gpus"`
	GroupAdd    Words              `yaml:"group_add"`
	CapAdd      Words              `yaml:"cap_add"`
	SecurityOpt List[SecurityOpt]  `yaml:"security_opt"`
	Ulimits     Table[Ulimit]      `yaml:"ulimits"`
	DNS         Words              `yaml:"dns"`
	ExtraHosts  Table[HostAddress] `yaml:"extra_hosts"`
	Runtime     string             `yaml:"runtime"`
	Proxy       Proxy              `yaml:"proxy"`
	CAFile      Path               `yaml:"ca_file"`
	Sidecar     Sidecar            `yaml:"sidecar"`
}

// Mount is a file or folder of the engine's host that workers can read.
type Mount struct {
	Source Path   `yaml:"source"`
	Target string `yaml:"target"`
}

// Tmpfs is a folder in memory.
type Tmpfs struct {
	Path string `yaml:"path"`
	Size Size   `yaml:"size"`
}

// Proxy is how workers reach the network.
type Proxy struct {
	HTTP    Value `yaml:"http"`
	HTTPS   Value `yaml:"https"`
	NoProxy Words `yaml:"no_proxy"`
}

// Sidecar is the Docker daemon of docker_in_jobs.
type Sidecar struct {
	Image      string `yaml:"image"`
	DaemonJSON JSON   `yaml:"daemon_json"`
	Cache      Size   `yaml:"cache"`
}

// Swarm is the options of the Swarm backend.
type Swarm struct {
	Host        string       `yaml:"host"`
	Constraints List[string] `yaml:"constraints"`
	RunnerDir   string       `yaml:"runner_dir"`
	Network     string       `yaml:"network"`
}

// Tart is the options of the Tart backend.
type Tart struct {
	Path      Path        `yaml:"path"`
	Home      Path        `yaml:"home"`
	Disk      Size        `yaml:"disk" remote:"ok"`
	RunnerDir string      `yaml:"runner_dir" remote:"ok"`
	Shares    List[Share] `yaml:"shares"`
	Softnet   bool        `yaml:"softnet" remote:"ok"`
}

// A List is written as a sequence, or as its one item alone.
type List[T any] []T

// Named is a mapping whose keys the operator chooses, in the order of the file.
type Named[T any] []struct {
	Name  string
	Value T
}

func (Named[T]) named() {}
