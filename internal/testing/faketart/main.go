package faketart

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Main runs one tart command and returns its exit code. The arguments do not include the program's name. It takes
// over the process: its streams, signals and working directory. The caller's executable must lead here whenever
// [HostVariable] is set, because "run" starts it again.
func Main(args []string) int {
	err := dispatch(args)
	if err == nil {
		return 0
	}
	f, ok := errors.AsType[exitError](err)
	if !ok {
		f = exitError{1, "Error: " + err.Error()}
	}
	if f.text != "" {
		fmt.Fprintln(os.Stderr, f.text)
	}
	return f.code
}

// exitError ends a command with a code and a line on stderr.
type exitError struct {
	code int
	text string
}

func (e exitError) Error() string { return e.text }

func exit(code int, format string, args ...any) error {
	return exitError{code, fmt.Sprintf(format, args...)}
}

func missing(name string) error    { return exit(2, `the specified VM "%s" does not exist`, name) }
func notRunning(name string) error { return exit(2, `VM "%s" is not running`, name) }

// call is one run of the program.
type call struct {
	Settings
	host  Host
	home  string
	flags *flag.FlagSet
	args  []string // those after the command's name
}

func dispatch(args []string) error {
	c := &call{host: Host(os.Getenv(HostVariable))}
	var err error
	c.Settings, err = c.host.settings()
	if err != nil {
		return fmt.Errorf("read the host named by %s: %w", HostVariable, err)
	}
	if len(args) == 2 && args[0] == machineCommand {
		return c.machine(args[1])
	}
	if err := appendLog(c.host.path("calls.log"), args); err != nil {
		return err
	}
	if len(args) == 0 {
		return exit(64, "Error: Missing expected argument '<subcommand>'\nUsage: tart <subcommand>")
	}
	if args[0] == "--version" {
		fmt.Println(c.Version)
		return nil
	}
	command := map[string]func() error{
		"clone": c.clone, "pull": c.pull, "fqn": c.fqn, "set": c.set, "get": c.get, "list": c.list,
		"run": c.run, "ip": c.ip, "exec": c.exec, "stop": c.stop, "suspend": c.suspend, "delete": c.delete,
	}[args[0]]
	if command == nil || (args[0] == "exec" && c.before(2, 27)) {
		return exit(64, "Error: Unexpected argument '%s'\nUsage: tart <subcommand>", args[0])
	}
	c.home, err = filepath.Abs(cmp.Or(os.Getenv("TART_HOME"), c.host.path("home")))
	if err != nil {
		return err
	}
	for _, dir := range []string{"vms", "cache/OCIs", "tmp"} {
		if err := os.MkdirAll(filepath.Join(c.home, dir), 0o755); err != nil {
			return err
		}
	}
	if c.Faults[GarbageNoise] && args[0] != "pull" && args[0] != "clone" {
		fmt.Fprintln(os.Stderr, `Failed to perform garbage collection: Error Domain=NSCocoaErrorDomain Code=513 "tmp"`)
	}
	c.flags = flag.NewFlagSet(args[0], flag.ContinueOnError)
	c.args = args[1:]
	c.flags.SetOutput(io.Discard)
	return command()
}

func (c *call) usage(format string, args ...any) error {
	return exit(64, "Error: %s\nUsage: tart %s [<options>]\n  See 'tart %[2]s --help' for more information.",
		fmt.Sprintf(format, args...), c.flags.Name())
}

// parseFlags reads the flags at the front of args and returns the rest.
func (c *call) parseFlags(args []string) ([]string, error) {
	err := c.flags.Parse(args)
	if err == nil {
		return c.flags.Args(), nil
	}
	if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: "); ok {
		return nil, c.usage("Unknown option '-%s'", name)
	}
	return nil, c.usage("%v", err)
}

// parse reads flags wherever they stand, and returns one argument for each name. A last name that ends in "..."
// takes one or more.
func (c *call) parse(names ...string) ([]string, error) {
	var values []string
	for args := c.args; ; args = args[1:] {
		var err error
		args, err = c.parseFlags(args)
		if err != nil {
			return nil, err
		}
		if len(args) == 0 {
			break
		}
		values = append(values, args[0])
	}
	open := slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "...") })
	switch {
	case len(values) < len(names):
		return nil, c.usage("Missing expected argument '<%s>'", names[len(values)])
	case len(values) > len(names) && !open:
		return nil, c.usage("Unexpected argument '%s'", values[len(names)])
	}
	return values, nil
}

// choice defines a flag that takes one of the allowed values.
func (c *call) choice(name string, allowed ...string) *string {
	chosen := new(string)
	c.flags.Func(name, "", func(value string) error {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf("please provide one of %q", allowed)
		}
		*chosen = value
		return nil
	})
	return chosen
}

// named parses a command that takes one local VM, and opens it.
func (c *call) named() (vm, config, error) {
	args, err := c.parse("name")
	if err != nil {
		return "", config{}, err
	}
	return c.open(args[0])
}

func (c *call) local(name string) vm { return vm(filepath.Join(c.home, "vms", name)) }

func (c *call) open(name string) (vm, config, error) {
	v := c.local(name)
	if !v.has("") {
		return "", config{}, missing(name)
	}
	if !v.complete() && c.before(2, 35, 1) {
		return "", config{}, exit(1, "VM is missing some of its files (config.json, disk.img or nvram.bin)")
	}
	if !v.complete() {
		return "", config{}, exit(1, "VM is missing files for a supported layout: standalone requires config.json, disk.img and nvram.bin; "+
			"stacked requires config.json, manifest.json, overlay.asif and nvram.bin")
	}
	now := time.Now()
	cfg, err := v.config()
	return v, cfg, errors.Join(err, os.Chtimes(string(v), now, now))
}

// locals returns the home's VMs, sorted by name.
func (c *call) locals() []vm {
	entries, _ := os.ReadDir(filepath.Join(c.home, "vms")) // dispatch has made the folder
	var vms []vm
	for _, entry := range entries {
		if v := c.local(entry.Name()); v.complete() {
			vms = append(vms, v)
		}
	}
	return vms
}
