package services

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A program is one that tests can do without.
type program struct {
	names   []string
	without string // what happens when it is not installed
}

var (
	redisServer = program{
		names:   []string{"redis-server", "valkey-server"},
		without: "Redis is not installed (apt install redis-server): queues are tested on the built-in Redis only.",
	}
	chromium = program{
		names:   []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"},
		without: "Chromium is not installed (apt install chromium): the browser tests are skipped.",
	}
)

func (p program) find() (path string, installed bool) {
	for _, name := range p.names {
		if path, err := exec.LookPath(name); err == nil {
			return path, true
		}
	}
	return "", false
}

// need is find, except that in CI a missing program fails the test.
func (p program) need(tb testing.TB) (path string, installed bool) {
	tb.Helper()
	path, installed = p.find()
	if !installed && InCI() {
		tb.Fatalf("%s With CI=true nothing may be left out.", p.without)
	}
	return path, installed
}

// InCI reports whether leaving anything out is a failure.
func InCI() bool { return os.Getenv("CI") == "true" }

// LeftOut has a sentence for each thing that the tests cannot use on this machine.
func LeftOut() []string {
	var missing []string
	for _, p := range []program{redisServer, chromium} {
		if _, installed := p.find(); !installed {
			missing = append(missing, p.without)
		}
	}
	if _, err := axeSource(); err != nil {
		missing = append(missing, withoutAxe)
	}
	return append(missing, InterpretersLeftOut()...)
}

// Chromium returns the browser's path, and skips the test if it is not installed.
func Chromium(tb testing.TB) (path string) {
	tb.Helper()
	path, installed := chromium.need(tb)
	if !installed {
		tb.Skip(chromium.without)
	}
	return path
}

const withoutAxe = "axe-core is not installed (.ci/install-axe, which needs npm): pages are not checked for accessibility."

var axeSource = sync.OnceValues(func() ([]byte, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(string(goMod)), ".tools/node_modules/axe-core/axe.min.js"))
})

// Axe returns the source of axe-core. If it is not installed the test's log says so, and in CI the test fails.
func Axe(tb testing.TB) (source string, installed bool) {
	tb.Helper()
	script, err := axeSource()
	if err != nil {
		if InCI() {
			tb.Fatalf("%s With CI=true nothing may be left out. %v", withoutAxe, err)
		}
		tb.Log(withoutAxe)
	}
	return string(script), err == nil
}

// Supervisor builds the embedded-postgres program, or finds it in Go's cache, and returns its path.
func Supervisor() (string, error) {
	cmd := exec.Command("go", "tool", "-n", "embedded-postgres")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("build embedded-postgres: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}
