package chaos

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/server"
)

// The test binary is Pokea when these are set. That lets the race detector into the servers, and a test turn off the
// sweep, which no setting can.
const (
	rolesVariable = "CHAOS_ROLES"
	sweepVariable = "CHAOS_SWEEP"
)

func TestMain(m *testing.M) {
	if os.Getenv(rolesVariable) == "" {
		os.Exit(m.Run())
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	server.TuneRuntime()
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Addr)
	if err != nil {
		return err
	}
	sweep, _ := time.ParseDuration(os.Getenv(sweepVariable))
	s, err := server.Open(ctx, server.Options{Config: cfg, Log: slog.New(slog.NewJSONHandler(os.Stderr, nil)), Sweep: sweep})
	if err != nil {
		return err
	}
	defer s.Close()
	var roles []server.Role
	for role := range strings.SplitSeq(os.Getenv(rolesVariable), ",") {
		roles = append(roles, server.Role(role))
	}
	return s.Serve(ctx, listener, roles)
}

// A process is a program that is started and ended any number of times.
type process struct {
	t       *testing.T
	address string
	command func() *exec.Cmd
	up      func() bool
	// crash is the signal that ends it with no chance to tidy up.
	crash syscall.Signal

	cmd   *exec.Cmd
	ended chan struct{}
	log   apptest.Logs
}

// lastPort counts up below the range that the system hands out, so that no other test's connection takes the port of
// a process while it is down.
var lastPort = struct {
	sync.Mutex
	n int
}{n: 12_000 + os.Getpid()%500*30}

func freeAddress() string {
	lastPort.Lock()
	defer lastPort.Unlock()
	for {
		lastPort.n++
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", lastPort.n)); err == nil {
			_ = listener.Close()
			return listener.Addr().String()
		}
	}
}

func (p *process) port() string { return p.address[strings.LastIndex(p.address, ":")+1:] }

func (p *process) listening() bool {
	conn, err := net.Dial("tcp", p.address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// manage starts a process, and ends it with the test.
func manage(p *process) *process {
	p.t.Helper()
	p.t.Cleanup(func() {
		p.kill()
		for _, sign := range []string{"DATA RACE", "panic", "could not be applied"} {
			if _, rest, found := strings.Cut(p.log.String(), sign); found {
				p.t.Errorf("%s logged: %s%.3000s", p.cmd.Args[0], sign, rest)
			}
		}
	})
	p.start()
	return p
}

// start returns once the process is up. Like a service manager, it starts it again if it exits meanwhile.
func (p *process) start() {
	p.t.Helper()
	apptest.Eventually(p.t, "a process to start", func() bool {
		if !p.running() {
			cmd, ended := p.command(), make(chan struct{})
			cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.log, &p.log, time.Second
			apptest.Must(p.t, cmd.Start())
			p.cmd, p.ended = cmd, ended
			go func() {
				_ = cmd.Wait()
				close(ended)
			}()
		}
		time.Sleep(40 * time.Millisecond)
		return p.listening() && (p.up == nil || p.up())
	})
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.cmd != nil
	}
}

func (p *process) end(signal syscall.Signal) {
	if p.running() {
		_ = p.cmd.Process.Signal(signal)
		<-p.ended
	}
}

func (p *process) kill() { p.end(p.crash) }

// usage returns the CPU time that the process has used and its peak memory in MiB, or skips the test where there is
// no /proc.
func (p *process) usage() (cpu time.Duration, peak int) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	if err != nil {
		p.t.Skip("this system has no /proc")
	}
	for _, field := range strings.Fields(string(stat[strings.LastIndex(string(stat), ")"):]))[12:14] {
		ticks, _ := strconv.Atoi(field)
		cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return cpu, peak >> 10
}

// A wire carries connections to one address, until they are cut.
type wire struct {
	address string
	open    sync.Map
}

func newWire(t *testing.T, to string) *wire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	w := &wire{address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			w.open.Store(near, true)
			for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
				go func() {
					_, _ = io.Copy(way[0], way[1])
					_, _ = near.Close(), far.Close()
					w.open.Delete(near)
				}()
			}
		}
	}()
	return w
}

func (w *wire) cut() {
	for conn := range w.open.Range {
		_ = conn.(net.Conn).Close()
	}
}
