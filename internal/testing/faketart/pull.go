package faketart

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// cached is where the home keeps an image. A tag is a link to its digest's folder.
func (c *call) cached(name remote) vm {
	return vm(filepath.Join(c.home, "cache/OCIs", name.repository, name.reference))
}

func (c *call) registryFlags() {
	c.flags.Bool("insecure", false, "")
	c.flags.Uint("concurrency", 4, "")
}

func (c *call) pull() error {
	c.registryFlags()
	args, err := c.parse("remote-name")
	if err != nil {
		return err
	}
	if c.local(args[0]).complete() {
		fmt.Printf("\"%s\" is a local image, nothing to pull here!\n", args[0])
		return nil
	}
	name, ok := parseRemote(args[0])
	if !ok {
		return exit(1, "failed to parse remote name: mismatched input in '%s'", args[0])
	}
	fmt.Printf("pulling %s...\n", name)
	return c.fetch(name)
}

func (c *call) manifest(name remote) (manifest, error) {
	m, err := readJSON[manifest](c.host.manifest(name))
	switch {
	case c.Faults[RegistryDown]:
		err = exit(1, `Error: Error Domain=NSURLErrorDomain Code=-1004 "Could not connect to the server."`)
	case c.Faults[LockedCredentials] && os.Getenv("TART_REGISTRY_PASSWORD") == "":
		err = exit(1, `Error: Failed(message: "Keychain returned unsuccessful status -25308: User interaction is not allowed.")`)
	case c.Faults[AuthFailed]:
		err = exit(1, `Error: AuthFailed(why: "received unexpected HTTP status code 403 while retrieving an authentication token", details: "")`)
	case errors.Is(err, fs.ErrNotExist):
		err = exit(1, `Error: UnexpectedHTTPStatusCode(when: "pulling manifest", code: 404, details: "manifest unknown")`)
	}
	return m, err
}

// fetch asks the registry what name stands for, and brings the cache up to date.
func (c *call) fetch(name remote) error {
	fmt.Println("pulling manifest...")
	m, err := c.manifest(name)
	if err != nil {
		return err
	}
	image := c.cached(name.at(m.Digest))
	if target, _ := os.Readlink(string(c.cached(name))); image.complete() && (name.pinned() || target == m.Digest) {
		fmt.Printf("%s image is already cached and linked!\n", name.at(m.Digest))
		return nil
	}
	lock, err := c.lockCache()
	if err != nil {
		return err
	}
	defer lock.Close()
	if !image.complete() {
		c.showDownload()
		if err := c.place(image, func(v vm) error { return m.Image.unpack(v, m.MAC) }); err != nil {
			return err
		}
	}
	if name.pinned() {
		return nil
	}
	return renameio.Symlink(m.Digest, string(c.cached(name)))
}

func (c *call) lockCache() (*os.File, error) {
	for first := true; ; first = false {
		lock, err := hold(filepath.Join(c.home, "cache", "lock"))
		if !errors.Is(err, errHeld) {
			return lock, err
		}
		if first {
			fmt.Println("waiting for lock...")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (c *call) showDownload() {
	fmt.Println("pulling disk (16.0 GB compressed)...")
	fmt.Println("0%")
	_, plain := os.LookupEnv("CI")
	for percent := 25; percent <= 100; percent += 25 {
		time.Sleep(c.PullTime / 4)
		if !plain {
			fmt.Print("\x1b[1A\r\x1b[J")
		}
		fmt.Printf("%d%%\n", percent)
	}
	fmt.Println("pulling NVRAM...")
}

func (c *call) fqn() error {
	args, err := c.parse("name")
	if err != nil {
		return err
	}
	name, ok := parseRemote(args[0])
	if !ok || name.pinned() {
		fmt.Println(args[0])
		return nil
	}
	digest, err := os.Readlink(string(c.cached(name)))
	if err != nil {
		return exit(1, "OCI storage error: %s is not a digest and doesn't point to a digest", name)
	}
	fmt.Println(name.at(digest))
	return nil
}
