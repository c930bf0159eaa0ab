package faketart

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// Image describes a guest. The zero value is a macOS guest with the agent and an empty home. A guest has 4 CPUs,
// 8192 MiB and 50 GB until it is set; a macOS one needs 2 CPUs and 4096 MiB, a Linux one 1 CPU and 512 MiB.
type Image struct {
	OS       OS                // empty means MacOS
	Files    map[string]string // executable files, by path below the guest's home
	Env      []string          // KEY=value pairs that guest commands get
	FileDate time.Time         // of Files; zero means when the image is unpacked
	Disk     Disk              // empty means raw
	NoAgent  bool              // as in a vanilla image: exec never works
}

// Publish puts the image in the registry under ref, moving the tag if it exists, and returns its digest.
func (h Host) Publish(ref string, image Image) (string, error) {
	name, ok := parseRemote(ref)
	if !ok {
		return "", fmt.Errorf("%q is not a remote name such as registry.example/acme/macos:latest", ref)
	}
	data, err := json.Marshal(image)
	if err != nil {
		return "", err
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	for _, published := range []remote{name.at(digest), name} {
		if err := writeJSON(h.manifest(published), manifest{digest, image, randomMAC()}); err != nil {
			return "", err
		}
	}
	return digest, nil
}

// Create makes a stopped local VM in a Tart home.
func (i Image) Create(home, name string) error {
	return i.unpack(vm(filepath.Join(home, "vms", name)), randomMAC())
}

func (i Image) unpack(v vm, mac string) error {
	c := config{
		OS: cmp.Or(i.OS, MacOS), CPU: 4, MinCPU: 2, Memory: 8192 << 20, MinMemory: 4096 << 20,
		MAC: mac, DiskGB: 50, Disk: i.Disk, Agent: !i.NoAgent, Env: i.Env,
	}
	if c.OS == Linux {
		c.MinCPU = 1
		c.MinMemory = 512 << 20
	}
	home := v.guestHome(c.OS)
	err := os.MkdirAll(home, 0o755)
	for path, text := range i.Files {
		file := filepath.Join(home, path)
		err = errors.Join(err, WriteProgram(file, text), os.Chtimes(file, time.Time{}, i.FileDate))
	}
	err = errors.Join(err, v.setConfig(c))
	for _, marker := range append(c.diskFiles(), "nvram.bin") {
		err = errors.Join(err, os.WriteFile(v.path(marker), nil, 0o644))
	}
	return err
}

// WriteProgram writes an executable file, and its folders, so that it can be run at once.
func WriteProgram(path, text string) error {
	// A child forked meanwhile would keep the file open for writing, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
}

// manifest is what the registry holds for a tag or a digest.
type manifest struct {
	Digest string
	Image  Image
	MAC    string
}

func (h Host) manifest(name remote) string { return h.path("images", url.PathEscape(name.String())) }

// remote is an image's name in a registry.
type remote struct {
	repository string // with its host
	reference  string // a tag or a digest
}

var remoteName = regexp.MustCompile(`^([\w.-]+(?::\d+)?(?:/\w[\w.-]*)+)(?::(\w[\w.-]*)|@(sha256:[0-9a-f]+))?$`)

func parseRemote(name string) (remote, bool) {
	m := remoteName.FindStringSubmatch(name)
	if m == nil {
		return remote{}, false
	}
	return remote{m[1], cmp.Or(m[2], m[3], "latest")}, true
}

func (r remote) pinned() bool            { return strings.HasPrefix(r.reference, "sha256:") }
func (r remote) at(digest string) remote { return remote{r.repository, digest} }

func (r remote) String() string {
	if r.pinned() {
		return r.repository + "@" + r.reference
	}
	return r.repository + ":" + r.reference
}
