package newapp

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pitcrew/pitcrew/internal/text/textfile"
	"github.com/pitcrew/pitcrew/profile"
)

func prepareKeyDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return textfile.CheckFolder(dir)
}

// saveKey writes a key to a new file that only this user can read. If the App's name is taken, the file gets a longer one.
func saveKey(dir, appName string, key profile.Secret) (path string, err error) {
	name := appName
	for {
		path = filepath.Join(dir, name+".pem")
		err = textfile.Create(path, key.Reveal(), 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		name = appName + "-" + randomSuffix()
	}
}

func randomSuffix() string { return strings.ToLower(rand.Text()[:5]) }
