package config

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
	Mirror            MirrorSwitch `yaml:"mirror" remote:"ok" doc:"off keeps this profile's jobs from using the mirror. Default: as at the top level."`
	DockerInJobs      bool         `yaml:"docker_in_jobs" doc:"Give each worker a rootless Docker daemon."`
	Admission         Claim        `yaml:"admission" remote:"ok" doc:"The profile's claim on the budget."`
	Docker            Docker       `yaml:"docker" remote:"ok" doc:"Options of the Docker backend."`
	Tart              Tart         `yaml:"tart" remote:"ok" doc:"Options of the Tart backend."`
	Swarm             Swarm        `yaml:"swarm" doc:"Options of the Swarm backend."`
}

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
	Disk   Size    `yaml:"disk" remote:"ok" doc:"The most that a worker may write to disk, such as 20GiB. Docker only."`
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
