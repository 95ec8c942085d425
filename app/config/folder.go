package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// dataDir returns the data folder as an absolute path. The default does not depend on the working directory,
// so that a command run anywhere finds the server's data.
func dataDir(text string, optional bool, getenv func(string) string) (string, error) {
	home := getenv("HOME")
	if rest, ok := strings.CutPrefix(text, "~/"); ok && home != "" {
		text = filepath.Join(home, rest) // Only a shell expands it, and a unit file or a container has none.
	}
	switch {
	case text != "":
		return filepath.Abs(text)
	case filepath.IsAbs(getenv("XDG_DATA_HOME")):
		return filepath.Join(getenv("XDG_DATA_HOME"), "pokea"), nil
	case os.Geteuid() == 0:
		return "/var/lib/pokea", nil
	case filepath.IsAbs(home) && runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "pokea"), nil
	case filepath.IsAbs(home):
		return filepath.Join(home, ".local", "share", "pokea"), nil
	case optional:
		return "", nil
	}
	return "", errors.New("there is no home folder to keep data in: name a folder, or set DATABASE_URL")
}
