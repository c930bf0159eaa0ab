package faketart

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// listed is one entry of "tart list".
type listed struct {
	State      string
	Name       string
	Size       int
	SizeOnDisk int    `json:",omitempty"`
	Accessed   string `json:",omitempty"`
	Running    bool
	Source     string
	Disk       int
}

func (c *call) list() error {
	source := c.choice("source", "local", "oci")
	format := c.choice("format", "text", "json")
	quiet := c.flags.Bool("quiet", false, "")
	c.flags.BoolVar(quiet, "q", false, "")
	if _, err := c.parse(); err != nil {
		return err
	}
	rows, err := c.listing(*source)
	switch {
	case err != nil || c.Faults[FailedList]:
		return exit(1, `Error: Error Domain=NSCocoaErrorDomain Code=260 "The file “config.json” couldn’t be opened because there is no such file."`)
	case *quiet:
		for _, row := range rows {
			fmt.Println(row.Name)
		}
	case *format != "json":
		fmt.Println("Source Name Disk Size State")
		for _, row := range rows {
			fmt.Println(row.Source, row.Name, row.Disk, row.Size, row.State)
		}
	case len(rows) == 0:
		fmt.Print("[\n\n]\n")
	default:
		return printJSON(rows)
	}
	return nil
}

// listing fails, as Tart's does, if a VM is deleted while it is read.
func (c *call) listing(source string) ([]listed, error) {
	var rows []listed
	add := func(source, name string, v vm) error {
		cfg, err := v.config()
		if err != nil {
			return err
		}
		info, err := os.Stat(string(v))
		if err != nil {
			return err
		}
		state := v.state()
		row := listed{Source: source, Name: name, Disk: cfg.DiskGB, Size: 25, State: state, Running: state == running}
		if !c.before(2, 31) {
			row.Accessed = info.ModTime().UTC().Format(time.RFC3339)
		} else if !c.before(2, 15) {
			row.SizeOnDisk = row.Size
		}
		rows = append(rows, row)
		return nil
	}
	if source != "oci" {
		for _, v := range c.locals() {
			if err := add("local", v.name(), v); err != nil {
				return nil, err
			}
		}
	}
	if source == "local" {
		return rows, nil
	}
	locals := len(rows)
	cache := filepath.Join(c.home, "cache/OCIs")
	err := fs.WalkDir(os.DirFS(cache), ".", func(path string, entry fs.DirEntry, err error) error {
		v := vm(filepath.Join(cache, path))
		if err != nil || !v.complete() {
			return err
		}
		if err := add("OCI", remote{filepath.Dir(path), entry.Name()}.String(), v); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	slices.SortFunc(rows[locals:], func(a, b listed) int { return strings.Compare(a.Name, b.Name) })
	return rows, err
}

func (c *call) get() error {
	format := c.choice("format", "text", "json")
	v, cfg, err := c.named()
	if err != nil {
		return err
	}
	state := v.state()
	if *format != "json" {
		fmt.Println("OS CPU Memory Disk State")
		fmt.Println(cfg.OS, cfg.CPU, cfg.Memory>>20, cfg.DiskGB, state)
		return nil
	}
	fields := map[string]any{
		"OS": cfg.OS, "CPU": cfg.CPU, "Memory": cfg.Memory >> 20, "Disk": cfg.DiskGB, "Size": "25.104",
		"Display": "1024x768", "Running": state == running, "State": state,
	}
	if !c.before(2, 28) {
		fields["DiskFormat"] = "raw"
	}
	if cfg.Disk == ASIF {
		fields["DiskFormat"] = "asif"
	}
	if cfg.Disk == ASIF && c.before(2, 33) {
		fields["Disk"] = 25 // the size of the file
	}
	return printJSON(fields)
}

// printJSON writes JSON as Foundation does.
func printJSON[T any](value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	fmt.Println(strings.NewReplacer("/", `\/`, `": `, `" : `).Replace(string(data)))
	return nil
}
