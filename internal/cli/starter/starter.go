// Package starter composes a machine's first config. Only host.go does I/O, to learn about the machine.
package starter

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/pitcrew/pitcrew/internal/daemon/config"
)

// TartImage is the first image of a Tart profile, as Tart has no default.
const TartImage = "ghcr.io/cirruslabs/macos-tahoe-base:latest"

// A Config is what a first config is made from.
type Config struct {
	URL config.URL
	// The credential is the first of App, TokenCommand and TokenEnv that is set.
	App          App
	TokenCommand []string
	TokenEnv     string
	// CAFile holds certificates to trust besides the system's. It may be empty.
	CAFile   string
	Instance string
	Profile  string
	Labels   []string
	Backend  config.Backend
	// Host is the machine that workers run on. Zero means unknown, as for an engine in a VM.
	Host Size
	// Packages adds the usual build tools to the image. Only Docker has it.
	Packages bool
	// DockerInJobs gives each worker a Docker daemon. Only Docker has it.
	DockerInJobs bool
	// Mirror turns the mirror on. It serves only Docker workers on the manager's own machine.
	Mirror bool
}

// An App is a GitHub App to sign in as.
type App struct{ ClientID, KeyFile string }

// String returns the value of the key github.app.
func (a App) String() string {
	return "{client_id: " + scalar(a.ClientID) + ", private_key_file: " + scalar(a.KeyFile) + "}"
}

// Size is some CPUs, and memory in bytes.
type Size struct{ CPUs, Memory int64 }

func (s Size) String() string {
	return fmt.Sprintf("{cpus: %d, memory: %s}", s.CPUs, memorySize(s.Memory))
}

// sidecarPart returns the resources of a worker's Docker daemon. It is idle in most
// jobs, so it gets a quarter of the memory. CPUs are left out, so that the runner borrows idle ones.
func sidecarPart(worker Size) string {
	return "{memory: " + memorySize(worker.Memory/4) + "}"
}

func memorySize(bytes int64) string {
	if bytes%units.GiB == 0 {
		return fmt.Sprintf("%dGiB", bytes/units.GiB)
	}
	return fmt.Sprintf("%dMiB", bytes/units.MiB)
}

// share divides a host: a budget that leaves it about a tenth, and as many usual workers as that holds.
func share(host Size, backend config.Backend) (budget, worker Size, workers int64) {
	step := int64(units.GiB)
	if host.Memory < 8*units.GiB {
		step = 64 * units.MiB
	}
	budget = Size{host.CPUs - host.CPUs/10, max(host.Memory*9/10/step, 1) * step}
	usual := Size{2, 4 * units.GiB}
	most := budget.CPUs
	if backend == config.OnTart {
		usual, most = Size{4, 8 * units.GiB}, 2 // a Mac runs two macOS VMs at most
	}
	worker = Size{min(usual.CPUs, budget.CPUs), min(usual.Memory, budget.Memory)}
	return budget, worker, min(most, budget.CPUs/worker.CPUs, budget.Memory/worker.Memory)
}

// YAML returns the file's text.
func (c Config) YAML() string {
	var out strings.Builder
	line := func(text, comment string) {
		if comment != "" {
			text = fmt.Sprintf("%-39s # %s", text, comment)
		}
		out.WriteString(text + "\n")
	}
	line("# Check an edit with `pitcrew validate`, and apply it with `pitcrew reload`.\ngithub:", "")
	line("  url: "+scalar(string(c.URL)), "")
	switch {
	case c.App != App{}:
		line("  app: "+c.App.String(), "")
	case len(c.TokenCommand) > 0:
		line("  token_command: "+list(c.TokenCommand), "or token_env, token_file or app")
	default:
		line("  token_env: "+scalar(c.TokenEnv), "or token_file, token_command or app")
	}
	if c.CAFile != "" {
		line("  ca_file: "+scalar(c.CAFile), "")
	}
	line("", "")
	line("instance: "+scalar(c.Instance), "differs on each host that serves these profiles")
	if c.Mirror {
		line("mirror: on", "keeps up to "+memorySize(config.DefaultMirrorSize)+" of the caches and actions that jobs download")
	}
	line("\nadmission:", "")
	worker := Size{1, 2 * units.GiB}
	workers := int64(config.DefaultMax)
	if c.Host == (Size{}) {
		line("  budget: auto", "90% of the engine's CPUs and memory")
	} else {
		var budget Size
		budget, worker, workers = share(c.Host, c.Backend)
		line("  budget: "+budget.String(), fmt.Sprintf("for all workers; this machine has %d and %.1fGiB", c.Host.CPUs, float64(c.Host.Memory)/units.GiB))
	}
	line("\nprofiles:", "")
	line("  "+scalar(c.Profile)+":", "the name is a label too")
	line("    labels: "+list(c.Labels), "a job may ask for these, and no others")
	line("    backend: "+string(c.Backend), "")
	if c.Backend == config.OnTart {
		line("    image: "+TartImage, "")
	}
	line("    resources: "+worker.String(), "for each worker; see `pitcrew calibrate`")
	line(fmt.Sprint("    max: ", workers), "workers at once")
	line("    hot: 0", "idle workers, so that jobs start immediately")
	line("    allow: []", "what jobs may reach besides the public internet, such as private")
	if c.Backend != config.OnDocker {
		return out.String()
	}
	if c.Packages {
		line("    packages: [common]", "a compiler, make, Python, zstd and more; add any apt package")
	}
	if c.DockerInJobs {
		line("    docker_in_jobs: true", "a rootless daemon, for docker, services: and container:")
		line("    docker:", "")
		line("      sidecar:", "the daemon's part of the memory; the runner gets the rest")
		line("        resources: "+sidecarPart(worker), "raise it if jobs mostly build or run in containers")
	}
	return out.String()
}

// bare matches what YAML reads as the same text without quotes, but for notText.
var (
	bare    = regexp.MustCompile(`^(--|/|https?://)?[A-Za-z][\w./-]*$`)
	notText = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off|y|n)$`)
)

func scalar(text string) string {
	if bare.MatchString(text) && !notText.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
