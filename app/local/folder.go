package local

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
)

// What the data folder holds.
const (
	serverLock   = "server.lock"   // held by the server
	databaseLock = "postgres.lock" // held by whichever process runs PostgreSQL
	databaseDir  = "postgres"
	addressFile  = "postgres.url"
	passwordFile = "postgres.password"
	keyFile      = "secret.key"
)

type folder struct {
	dir      string
	givenKey *secret.Key // POKEA_SECRET_KEY, which is never written here
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) read(name string) (string, error) {
	text, err := os.ReadFile(f.path(name))
	return strings.TrimSpace(string(text)), err
}

// write leaves a file that only its owner can read, whole or not at all, even if the power fails.
func (f folder) write(name, text string) error {
	if err := atomic.WriteFile(f.path(name), strings.NewReader(text+"\n")); err != nil {
		return err
	}
	dir, err := os.Open(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// keep reads a secret, and makes it on first use. Once there is a database a new one would not fit it, so a
// missing file is then an error that ends with the advice given.
func (f folder) keep(name, fresh, advice string) (string, error) {
	text, err := f.read(name)
	switch {
	case !errors.Is(err, os.ErrNotExist):
		return text, err
	case postgres.Exists(f.path(databaseDir)):
		return "", fmt.Errorf("there is a database but no %s: %s", name, advice)
	}
	return fresh, f.write(name, fresh)
}

func (f folder) password() (string, error) {
	return f.keep(passwordFile, rand.Text(), "restore that file from a backup")
}

func (f folder) secretKey() (secret.Key, error) {
	if f.givenKey != nil {
		return *f.givenKey, nil
	}
	text, err := f.keep(keyFile, secret.NewKey().Reveal(),
		"set POKEA_SECRET_KEY to the key that it was set up with, or restore that file from a backup")
	if err != nil {
		return secret.Key{}, err
	}
	key, err := secret.ParseKey(text)
	if err != nil {
		return secret.Key{}, fmt.Errorf("%s is damaged, so restore it from a backup: %w", keyFile, err)
	}
	return key, nil
}

// supervisor returns the embedded-postgres program that is beside this one, if there is one.
func supervisor() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	path := filepath.Join(filepath.Dir(self), "embedded-postgres")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
