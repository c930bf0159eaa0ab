package config

// File is the top level of a config. An absent or empty key leaves its field zero.
type File struct {
	GitHub          List[GitHub]   `yaml:"github" doc:"Where to serve, and how to sign in: one mapping, or a list."`
	StateDir        Path           `yaml:"state_dir" doc:"The folder of this manager's state and history. Default: the user's state directory."`
	Listen          Address        `yaml:"listen" doc:"Where to serve the console, metrics and health checks: HOST:PORT, or off. Default: 127.0.0.1:8484."`
	ListenTokenEnv  Variable       `yaml:"listen_token_env" doc:"The variable that holds the token of listen."`
	ListenTokenFile Path           `yaml:"listen_token_file" doc:"The file that holds the token of listen."`
	History         History        `yaml:"history" doc:"The limits on what is kept of jobs and workers, or off."`
	Mirror          Mirror         `yaml:"mirror" doc:"Keep a copy of the caches and actions that jobs download: on, off or its limits. Default: off."`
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

// MirrorLimits limit the mirror.
type MirrorLimits struct {
	MaxSize Size `yaml:"max_size" doc:"The size above which the least recently used copies are dropped. Default: 50GiB."`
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

// GitHub is one or more scopes, and how to sign in to them.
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
