package config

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

// SidecarResources are a sidecar's part of its worker's limits. The disk limit is not divided.
type SidecarResources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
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
