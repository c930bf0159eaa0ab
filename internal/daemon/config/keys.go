package config

// File is the top level of a config. An absent or empty key leaves its field zero.
type File struct {
	GitHub          List[GitHub]   `yaml:"github" doc:"Where to take jobs from, and how to sign in. Use a list to give each URL its own credential."`
	StateDir        Path           `yaml:"state_dir" doc:"The folder for one manager's state and history. Default: $XDG_STATE_HOME/pitcrew or ~/.local/state/pitcrew, and on macOS '~/Library/Application Support/pitcrew'."`
	Listen          Address        `yaml:"listen" doc:"Where to serve the console, metrics and health checks: 'HOST:PORT' or 'off'. Any address but loopback needs a token. Default: 127.0.0.1:8484."`
	ListenTokenEnv  Variable       `yaml:"listen_token_env" doc:"The variable that holds the token for 'listen', of at least 16 characters."`
	ListenTokenFile Path           `yaml:"listen_token_file" doc:"A file that holds the token for 'listen', on one line."`
	History         History        `yaml:"history" doc:"Limits on the history of jobs and workers, or 'off'."`
	Mirror          Mirror         `yaml:"mirror" doc:"Keep a local copy of the caches and actions that jobs download: 'on', 'off' or its limits. Default: off."`
	Alerts          Alerts         `yaml:"alerts" doc:"A webhook that receives alerts."`
	Instance        string         `yaml:"instance" doc:"A suffix for scale set names, so that several hosts can share a config. 'auto' uses the host's name."`
	Peers           Peers          `yaml:"peers" doc:"The managers that 'pitcrew status --all', 'pitcrew job' and the console show. The list may include this host."`
	Shutdown        string         `yaml:"shutdown" doc:"What happens to running jobs when the manager stops. 'drain' waits for them, 'detach' leaves them for the next start, and 'terminate' fails them. Default: drain."`
	MinFreeDisk     Floor          `yaml:"min_free_disk" doc:"With less free disk than this, no worker starts and unused caches are removed: a size, or 'off'. Below half of it, or 1GiB if that is less, the job that is filling the disk is ended. Default: 2GiB."`
	Admission       Admission      `yaml:"admission" doc:"The budget that profiles share."`
	Profiles        Named[Profile] `yaml:"profiles" remote:"ok" doc:"The kinds of worker, by name. Required, unless profiles_from is set."`
	ProfilesFrom    *Remote        `yaml:"profiles_from" doc:"A file in a repository that holds more profiles."`
}

// Retention limits history.
type Retention struct {
	MaxAge          Age  `yaml:"max_age" doc:"How long a finished job is kept. Default: 30d."`
	MaxSize         Size `yaml:"max_size" doc:"Above this size, the oldest jobs are deleted. Default: 10GiB."`
	MaxWorkerOutput Size `yaml:"max_worker_output" doc:"How much of one worker's output is kept, from its start and its end. Default: 16MiB."`
}

// MirrorLimits limit the mirror.
type MirrorLimits struct {
	MaxSize Size `yaml:"max_size" doc:"Above this size, the least recently used copies are deleted. Default: 50GiB."`
}

// Alerts is a webhook, and what to tell it.
type Alerts struct {
	URLEnv        Variable    `yaml:"url_env" doc:"The variable that holds the webhook's URL. Set this or url_file."`
	URLFile       SecretPath  `yaml:"url_file" doc:"A file that holds the webhook's URL."`
	Format        AlertFormat `yaml:"format" doc:"'json' or 'slack'. Default: json."`
	WithheldAfter Duration    `yaml:"withheld_after" doc:"How long a profile may be full, or its jobs withheld, before an alert. Default: 15m."`
	On            AlertKinds  `yaml:"on" doc:"Which alerts to send, such as '[profile_failing, disk_low]'. Default: all."`
}

// Peer is another manager's listen address, and its token.
type Peer struct {
	URL       PeerURL  `yaml:"url" schema:"required" doc:"The peer's 'listen' address, such as http://build-02:8484. You can write it alone, without the key."`
	TokenEnv  Variable `yaml:"token_env" doc:"The variable that holds the peer's token. Default: this host's token."`
	TokenFile Path     `yaml:"token_file" doc:"A file that holds the peer's token."`
}

// Remote is a file in a repository that holds more profiles.
type Remote struct {
	Repo string `yaml:"repo" schema:"required" doc:"OWNER/REPO or a URL. The credential needs the 'Contents: read' permission there."`
	Path string `yaml:"path" schema:"required" doc:"The file's path in the repository."`
	Ref  Ref    `yaml:"ref" doc:"A branch, tag or commit. Default: the default branch."`
}

// Admission is what the host's profiles share.
type Admission struct {
	Budget  Budget `yaml:"budget" doc:"What all workers together may use: a number of units, quantities such as '{cpus: 14, memory: 56GiB}', or 'auto' for 90% of the engine's CPUs and memory. Default: no limit."`
	LockDir Path   `yaml:"lock_dir" doc:"A local folder through which several managers share the budget."`
}

// GitHub is one or more scopes, and how to sign in to them.
type GitHub struct {
	URL          List[URL] `yaml:"url" doc:"A repository, organization, enterprise or OWNER/*, or a list of them. Required, here or in every profile."`
	TokenEnv     Variable  `yaml:"token_env" doc:"The variable that holds the token. Default: GITHUB_TOKEN."`
	TokenFile    Path      `yaml:"token_file" doc:"A file that holds the token."`
	TokenCommand Command   `yaml:"token_command" doc:"A command that prints the token, such as 'gh auth token'. It runs without a shell."`
	App          *App      `yaml:"app" doc:"A GitHub App to sign in as. An enterprise cannot use one."`
	AllowPublic  *bool     `yaml:"allow_public" doc:"Serve a public repository. Pull requests from forks can then run code on this host."`
	CAFile       Path      `yaml:"ca_file" doc:"PEM certificates to trust besides the system's."`
}

// App is a GitHub App to sign in as.
type App struct {
	ClientID       string `yaml:"client_id" schema:"required" doc:"The App's client id."`
	InstallationID int64  `yaml:"installation_id" doc:"The App's installation. Default: looked up."`
	PrivateKeyFile Path   `yaml:"private_key_file" schema:"required" doc:"The App's '.pem' file."`
}
