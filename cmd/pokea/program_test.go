package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
)

const checkout = "../.."

// programs is the folder that pokea is built in.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "pokea-programs-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

// buildPokea uses the race detector if the tests do, so that it finds every package already compiled.
var buildPokea = sync.OnceValue(func() error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-w", "-o", programs, ".").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build pokea: %w: %s", err, out)
	}
	supervisor, err := services.Supervisor()
	if err != nil {
		return err
	}
	return os.Symlink(supervisor, filepath.Join(programs, "embedded-postgres"))
})

// pokeaCommand returns a command of the real program, which runs away from the checkout with only these settings.
func pokeaCommand(t *testing.T, settings []string, args ...string) *exec.Cmd {
	t.Helper()
	apptest.Must(t, buildPokea())
	cmd := exec.Command(filepath.Join(programs, "pokea"), args...)
	cmd.Dir, cmd.Env = "/", append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}, settings...)
	return cmd
}

// A job is a program that runs beside a test, and all that it has printed.
type job struct {
	apptest.Logs
	t     *testing.T
	cmd   *exec.Cmd
	ended chan struct{}
	err   error
}

// startJob runs a command in a process group of its own, which ends with the test.
func startJob(t *testing.T, cmd *exec.Cmd) *job {
	t.Helper()
	j := &job{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = j, j, &syscall.SysProcAttr{Setpgid: true}
	apptest.Must(t, cmd.Start())
	go func() {
		j.err = cmd.Wait()
		close(j.ended)
	}()
	t.Cleanup(func() {
		_ = j.stop() // A test that cares has asked already.
		if t.Failed() {
			t.Logf("%s printed:\n%.8000s", cmd, j)
		}
	})
	return j
}

func (j *job) running() bool {
	select {
	case <-j.ended:
		return false
	default:
		return true
	}
}

func (j *job) stop() error {
	if j.running() {
		_ = syscall.Kill(-j.cmd.Process.Pid, syscall.SIGTERM) // It may have just ended.
	}
	<-j.ended
	return j.err
}

// await waits for a condition for as long as the job runs.
func (j *job) await(what string, holds func() bool) {
	j.t.Helper()
	apptest.Eventually(j.t, what, func() bool { return !j.running() || holds() })
	if !holds() {
		j.t.Fatalf("the program ended (%v) before %s", j.err, what)
	}
}

func (j *job) awaitText(text string) {
	j.t.Helper()
	j.await(text, func() bool { return strings.Contains(j.String(), text) })
}

var portsGiven sync.Map

// sparePort is below the ports that the system hands out, so it stays free until a program takes it.
func sparePort() string {
	for {
		port := fmt.Sprint(20000 + rand.N(10000))
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
}
