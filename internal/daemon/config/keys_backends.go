package config

// Docker is the options of the Docker backend.
type Docker struct {
	Host      string `yaml:"host" doc:"The engine, such as ssh://me@host. Default: DOCKER_HOST, the current Docker context, or the default socket."`
	Platform  string `yaml:"platform" remote:"ok" doc:"The image's variant, such as linux/amd64."`
	PIDs      int64  `yaml:"pids" doc:"The limit on processes and threads, or -1 for none. Default: 8192."`
	ShmSize   Size   `yaml:"shm_size" remote:"ok" doc:"The size of /dev/shm. Default: half of the runner's memory."`
	RunnerDir string `yaml:"runner_dir" remote:"ok" doc:"The folder in the image that holds 'run.sh'. Default: /home/runner or /actions-runner."`
	Network   string `yaml:"network" doc:"Your own network for workers to join. PitCrew does not limit what they reach there."`

	FirewallImage string `yaml:"firewall_image" doc:"The image that loads the firewall rules. Default: 'debian:trixie-slim', with nftables added."`

	Mounts      List[Mount]        `yaml:"mounts" doc:"Read-only mounts from the engine's host, each as SRC[:DST]. DST defaults to SRC."`
	Tmpfs       List[Tmpfs]        `yaml:"tmpfs" doc:"Folders in memory, each as PATH[:size=SIZE]."`
	Devices     List[string]       `yaml:"devices" doc:"Devices for every worker, each as HOST[:WORKER][:rwm]."`
	DevicePool  List[string]       `yaml:"device_pool" doc:"Devices to share out: each worker gets one entry. Commas join several devices in a quoted entry."`
	GPUs        GPUs               `yaml:"gpus" doc:"NVIDIA GPUs, by index or UUID. Each worker gets one."`
	GroupAdd    Words              `yaml:"group_add" doc:"More groups for the runner's user."`
	CapAdd      Words              `yaml:"cap_add" doc:"Linux capabilities to add, such as SYS_PTRACE."`
	SecurityOpt List[SecurityOpt]  `yaml:"security_opt" doc:"'no-new-privileges', apparmor=PROFILE, label=VALUE or seccomp=PATH."`
	Ulimits     Table[Ulimit]      `yaml:"ulimits" doc:"Process limits, such as nofile=1024:2048."`
	DNS         Words              `yaml:"dns" doc:"The addresses of name servers."`
	ExtraHosts  Table[HostAddress] `yaml:"extra_hosts" doc:"Extra host names, each as 'NAME:ADDRESS'. The address may be 'host-gateway'."`
	Runtime     string             `yaml:"runtime" doc:"A container runtime that the engine knows, such as 'runsc'."`
	Proxy       Proxy              `yaml:"proxy" doc:"The workers' proxy. A single URL sets both 'http' and 'https'."`
	CAFile      Path               `yaml:"ca_file" doc:"PEM certificates that the runner trusts besides the image's."`
	Sidecar     Sidecar            `yaml:"sidecar" doc:"The Docker daemon that docker_in_jobs starts."`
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
	HTTP    Value `yaml:"http" doc:"The proxy for HTTP, written like an 'env' value."`
	HTTPS   Value `yaml:"https" doc:"The proxy for HTTPS."`
	NoProxy Words `yaml:"no_proxy" doc:"Hosts that are reached directly."`
}

// Sidecar is the Docker daemon of docker_in_jobs.
type Sidecar struct {
	Image      string           `yaml:"image" doc:"The daemon's image. Default: a pinned release of Docker's 'dind' image."`
	DaemonJSON JSON             `yaml:"daemon_json" doc:"Its 'daemon.json', as a path or a mapping."`
	Cache      Size             `yaml:"cache" doc:"The size of a cache that keeps its images and layers between workers."`
	Resources  SidecarResources `yaml:"resources" doc:"Its part of the profile's resources. Default: half."`
	Privileged bool             `yaml:"privileged" doc:"Run it as root in a privileged container. Any job can then become root on the host."`
}

// SidecarResources are a sidecar's part of its worker's limits. The disk limit is not divided.
type SidecarResources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
}

// Swarm is the options of the Swarm backend.
type Swarm struct {
	Host        string       `yaml:"host" doc:"The engine of a manager node. Default: as for 'docker.host'."`
	Constraints List[string] `yaml:"constraints" doc:"Which nodes to use, such as node.labels.pool==ci. Default: every Linux node."`
	RunnerDir   string       `yaml:"runner_dir" doc:"The folder in the image that holds 'run.sh'. Default: /home/runner or /actions-runner."`
	Network     string       `yaml:"network" doc:"The swarm network that workers join. Without one, the profile needs 'allow: everything'."`
}

// Tart is the options of the Tart backend.
type Tart struct {
	Path      Path        `yaml:"path" doc:"The 'tart' program. Default: found in PATH, Homebrew's folders or /Applications."`
	Home      Path        `yaml:"home" doc:"The folder of VMs and images. Default: TART_HOME, or ~/.tart."`
	Disk      Size        `yaml:"disk" remote:"ok" doc:"The size of a worker's disk, rounded up to decimal GB. Default: the image's, which is also the minimum."`
	RunnerDir string      `yaml:"runner_dir" remote:"ok" doc:"The folder in the VM that holds 'run.sh'. Default: ~/actions-runner."`
	Shares    List[Share] `yaml:"shares" doc:"Host folders that every worker sees, each as [NAME:]PATH[:ro]. Without ':ro', jobs can write to them."`
	Softnet   bool        `yaml:"softnet" remote:"ok" doc:"Use Softnet even with 'allow: everything'."`
}
