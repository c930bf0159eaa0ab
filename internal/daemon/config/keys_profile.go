package config

// Profile is one service class.
type Profile struct {
	Labels            List[string] `yaml:"labels" remote:"ok" doc:"Labels to serve besides the profile's name. None is implied, not even 'self-hosted'."`
	RunnerGroup       string       `yaml:"runner_group" remote:"ok" doc:"The runner group on GitHub. Default: the default group."`
	GitHub            List[GitHub] `yaml:"github" doc:"Replaces the top-level 'github' for this profile, and takes the same keys."`
	Backend           Backend      `yaml:"backend" remote:"ok" doc:"What runs the workers: 'docker', 'swarm' or 'tart'. Default: docker."`
	Image             string       `yaml:"image" remote:"ok" doc:"The workers' image. Required with Tart. Default: ghcr.io/actions/actions-runner:latest."`
	Build             Build        `yaml:"build" doc:"A Dockerfile or its folder, to build in place of 'image'. Docker only."`
	Packages          Words        `yaml:"packages" doc:"Apt packages to add to the image. 'common' adds the usual build tools. Docker only."`
	Resources         Resources    `yaml:"resources" remote:"ok" doc:"The limits of one worker. Default: none, or a VM image's own."`
	Allow             Words        `yaml:"allow" doc:"What jobs may reach besides the public internet: addresses, ranges, names with an optional port, 'private' or 'everything'."`
	Max               *int         `yaml:"max" remote:"ok" doc:"The most workers at once, across all scopes. 0 pauses the profile. Default: 4."`
	Hot               int          `yaml:"hot" remote:"ok" doc:"How many connected, idle workers to keep at each scope."`
	Stopped           int          `yaml:"stopped" remote:"ok" doc:"How many prepared, stopped workers to keep at each scope. Not on Swarm."`
	Timezone          Zone         `yaml:"timezone" remote:"ok" doc:"The schedule's time zone, such as Europe/Paris. Default: the host's."`
	Schedule          List[Window] `yaml:"schedule" remote:"ok" doc:"Weekly windows with other sizes. The first one that matches applies."`
	HourlyCost        Price        `yaml:"hourly_cost" remote:"ok" doc:"What a hot worker costs for an hour, as a number in any currency."`
	Preinstall        string       `yaml:"preinstall" remote:"ok" show:"masked" doc:"A shell script that runs in the worker while it is prepared."`
	PreinstallTimeout Duration     `yaml:"preinstall_timeout" remote:"ok" doc:"How long 'preinstall' may take. Default: 10m."`
	Prerun            string       `yaml:"prerun" remote:"ok" show:"masked" doc:"A shell script that runs in the worker just before its runner starts."`
	PrerunTimeout     Duration     `yaml:"prerun_timeout" remote:"ok" doc:"How long 'prerun' may take. Default: 10m."`
	JobStarted        string       `yaml:"job_started" remote:"ok" show:"masked" doc:"A shell script that runs in the worker when a job starts. If it fails, no step runs."`
	JobStartedTimeout Duration     `yaml:"job_started_timeout" remote:"ok" doc:"How long job_started may take. Default: 10m."`
	IdleTimeout       Duration     `yaml:"idle_timeout" remote:"ok" doc:"How long a spare worker waits for a job before it is removed. Default: 2m."`
	StartTimeout      Duration     `yaml:"start_timeout" remote:"ok" doc:"How long a worker may take to be prepared, and again to connect. Default: 5m."`
	JobTimeout        Duration     `yaml:"job_timeout" remote:"ok" doc:"How long a job may run before PitCrew fails it. Default: no limit."`
	KeepFailed        Age          `yaml:"keep_failed" doc:"How long to keep a failed job's files for 'pitcrew shell', up to 7d. Docker only."`
	MaxIdleAge        Duration     `yaml:"max_idle_age" remote:"ok" doc:"The age at which a hot or stopped worker is replaced. Default: 16h."`
	ImageRefresh      Duration     `yaml:"image_refresh" remote:"ok" doc:"How often to look for a newer image. Default: 6h."`
	Env               Env          `yaml:"env" remote:"ok" doc:"Variables for the hooks and the runner. Every job of the profile can read them."`
	Verify            List[string] `yaml:"verify" remote:"ok" show:"masked" doc:"Shell commands that must pass in a new image before it is used. Docker only."`
	Caches            Table[Cache] `yaml:"caches" doc:"Folders that are kept between workers, such as 'ccache: ~/.cache/ccache'. One job can then affect the next. Docker only."`
	Mirror            MirrorSwitch `yaml:"mirror" remote:"ok" doc:"'off' keeps this profile's jobs from using the mirror. Default: as at the top level."`
	DockerInJobs      bool         `yaml:"docker_in_jobs" doc:"Give each worker its own rootless Docker daemon. Docker only."`
	Admission         Claim        `yaml:"admission" remote:"ok" doc:"The profile's share of the budget."`
	Docker            Docker       `yaml:"docker" remote:"ok" doc:"Options of the Docker backend."`
	Tart              Tart         `yaml:"tart" remote:"ok" doc:"Options of the Tart backend."`
	Swarm             Swarm        `yaml:"swarm" doc:"Options of the Swarm backend."`
}

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus" remote:"ok" doc:"The CPU limit. On Docker it may be a fraction."`
	Memory Size    `yaml:"memory" remote:"ok" doc:"The memory limit, such as 4GiB."`
	Disk   Size    `yaml:"disk" remote:"ok" doc:"The most that a worker may add to the disk, such as 20GiB. Docker only."`
}

// Cache is a folder that outlives a worker.
type Cache struct {
	Path    string `yaml:"path" doc:"The folder in the worker. A cache named 'tools' needs none: it holds what setup actions download."`
	MaxSize Size   `yaml:"max_size" doc:"The limit on all its copies together. Default: 10GiB."`
}

// Build is what an image is built from. Once it is read, Dockerfile is a file.
type Build struct {
	Dockerfile Path      `yaml:"dockerfile" doc:"The Dockerfile, or its folder."`
	Context    Path      `yaml:"context" doc:"The folder that COPY and ADD read. Default: the Dockerfile's folder."`
	Args       BuildArgs `yaml:"args" show:"masked" doc:"Values for ARG lines. The image's history shows them, so put no secret here."`
}

// Window is a weekly stretch of time, and the capacity that holds during it.
type Window struct {
	Name    string `yaml:"name" remote:"ok" doc:"The name that 'pitcrew status' shows."`
	Match   Match  `yaml:"match" remote:"ok" doc:"When the window applies. Default: whenever no other does."`
	Max     *int   `yaml:"max" remote:"ok" doc:"Replaces 'max' during the window."`
	Hot     *int   `yaml:"hot" remote:"ok" doc:"Replaces 'hot' during the window."`
	Stopped *int   `yaml:"stopped" remote:"ok" doc:"Replaces 'stopped' during the window."`
}

// Match says when a window applies.
type Match struct {
	Day  List[Days] `yaml:"day" remote:"ok" doc:"Days, such as 'monday', 'mon-fri' or 'weekend'. Default: every day."`
	Time Hours      `yaml:"time" remote:"ok" doc:"A range, such as '8:00-19:00'. Default: all day."`
}

// Claim is a profile's claim on the budget.
type Claim struct {
	Cost       Quantities `yaml:"cost" remote:"ok" doc:"What one worker counts for, in units or quantities. Default: its resources, or 1 unit."`
	Reserved   int        `yaml:"reserved" remote:"ok" doc:"How many workers the budget always keeps room for."`
	Borrowable bool       `yaml:"borrowable" remote:"ok" doc:"Let other profiles use that room while it is free."`
	Weight     Weight     `yaml:"weight" remote:"ok" doc:"The profile's share when profiles compete, from 1 to 1,000. Default: 1."`
}
