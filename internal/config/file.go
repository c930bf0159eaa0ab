// Package config reads PitCrew's YAML file, or the flags that stand in for it.
//
// The structs in this file are the schema: a field with a yaml tag is a key, and
// its type decides how the value is read. Reading goes on past a fault, so that
// one run reports them all.
package config

// File is the top level of a config. An absent or empty key leaves its field zero.
type File struct {
	GitHub    List[GitHub]   `yaml:"github"`
	StateDir  Path           `yaml:"state_dir"`
	Listen    Address        `yaml:"listen"`
	Instance  string         `yaml:"instance"`
	Shutdown  string         `yaml:"shutdown"`
	Admission Admission      `yaml:"admission"`
	Profiles  Named[Profile] `yaml:"profiles"`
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
	Labels            List[string] `yaml:"labels"`
	RunnerGroup       string       `yaml:"runner_group"`
	GitHub            List[GitHub] `yaml:"github"`
	Backend           Backend      `yaml:"backend"`
	Image             string       `yaml:"image"`
	Resources         Resources    `yaml:"resources"`
	Max               *int         `yaml:"max"`
	Hot               int          `yaml:"hot"`
	Stopped           int          `yaml:"stopped"`
	Timezone          Zone         `yaml:"timezone"`
	Schedule          List[Window] `yaml:"schedule"`
	Preinstall        string       `yaml:"preinstall"`
	PreinstallTimeout Duration     `yaml:"preinstall_timeout"`
	Prerun            string       `yaml:"prerun"`
	PrerunTimeout     Duration     `yaml:"prerun_timeout"`
	IdleTimeout       Duration     `yaml:"idle_timeout"`
	StartTimeout      Duration     `yaml:"start_timeout"`
	JobTimeout        Duration     `yaml:"job_timeout"`
	MaxIdleAge        Duration     `yaml:"max_idle_age"`
	ImageRefresh      Duration     `yaml:"image_refresh"`
	Admission         Claim        `yaml:"admission"`
	Docker            Docker       `yaml:"docker"`
}

// Window is a weekly stretch of time, and the capacity that holds during it.
type Window struct {
	Name    string `yaml:"name"`
	Match   Match  `yaml:"match"`
	Max     *int   `yaml:"max"`
	Hot     *int   `yaml:"hot"`
	Stopped *int   `yaml:"stopped"`
}

// Match says when a window applies.
type Match struct {
	Day  List[Days] `yaml:"day"`
	Time Hours      `yaml:"time"`
}

// Resources are the limits of one worker.
type Resources struct {
	CPUs   float64 `yaml:"cpus"`
	Memory Size    `yaml:"memory"`
}

// Claim is a profile's claim on the budget.
type Claim struct {
	Cost       Quantities `yaml:"cost"`
	Reserved   int        `yaml:"reserved"`
	Borrowable bool       `yaml:"borrowable"`
	Weight     Weight     `yaml:"weight"`
}

// Docker is the options of the Docker backend.
type Docker struct {
	Host      string `yaml:"host"`
	Platform  string `yaml:"platform"`
	PIDs      int64  `yaml:"pids"`
	ShmSize   Size   `yaml:"shm_size"`
	RunnerDir string `yaml:"runner_dir"`
	Network   string `yaml:"network"`
}

// A List is written as a sequence, or as its one item alone.
type List[T any] []T

// Named is a mapping whose keys the operator chooses, in the order of the file.
type Named[T any] []struct {
	Name  string
	Value T
}

func (Named[T]) named() {}
