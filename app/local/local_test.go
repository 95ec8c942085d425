package local_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/secret"
)

// serveVariable turns the test binary into a server on the folder that it names.
const serveVariable = "POKEA_TEST_SERVE"

func TestMain(m *testing.M) {
	if dir := os.Getenv(serveVariable); dir != "" {
		if err := serve(dir); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Getenv("EP_SUPERVISOR") == "" { // The library reads it when no supervisor is beside the binary.
		path, err := services.Supervisor()
		if err != nil || os.Setenv("EP_SUPERVISOR", path) != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// serve writes a note when it is ready and another while it shuts down.
func serve(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s, err := local.Start(ctx, config.Config{DataDir: dir})
	if err != nil {
		return err
	}
	if _, err := note(s.DatabaseURL); err != nil {
		return err
	}
	fmt.Println("ready")
	<-ctx.Done()
	if _, err := note(s.DatabaseURL); err != nil {
		return err
	}
	return s.Close()
}

// note adds a row and returns how many there are.
func note(url string) (count int, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS notes (); INSERT INTO notes DEFAULT VALUES`); err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, `SELECT count(*) FROM notes`).Scan(&count)
	return count, err
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNotes(t *testing.T, s *local.Services, want int) {
	t.Helper()
	if got, err := note(s.DatabaseURL); got != want {
		t.Fatalf("there are %d notes (%v), want %d", got, err, want)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that says %q", err, words)
	}
}

// newFolder returns settings whose data folder is below a parent that only we can enter.
func newFolder(t *testing.T) config.Config {
	t.Parallel()
	parent := t.TempDir()
	ok(t, os.Chmod(parent, 0o700))
	return config.Config{DataDir: filepath.Join(parent, "shop's data")}
}

func open(t *testing.T, how func(context.Context, config.Config) (*local.Services, error), cfg config.Config) *local.Services {
	t.Helper()
	s, err := how(t.Context(), cfg)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	return s
}

// spawn starts a server in a process group of its own, as a shell would.
func spawn(t *testing.T, cfg config.Config) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), serveVariable+"="+cfg.DataDir), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	ok(t, err)
	ok(t, cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	ok(t, err)
	return cmd
}

func TestCommandsShareTheFolderWithOneServer(t *testing.T) {
	cfg := newFolder(t)
	alone := open(t, local.Attach, cfg)
	wantNotes(t, alone, 1)
	ok(t, alone.Close())

	server := open(t, local.Start, cfg)
	_, err := local.Start(t.Context(), cfg)
	wantError(t, err, "another Pokea server")
	beside := open(t, local.Attach, cfg)
	wantNotes(t, beside, 2)
	ok(t, beside.Close())
	wantNotes(t, server, 3)
	if alone.SecretKey == (secret.Key{}) || server.SecretKey != alone.SecretKey || beside.SecretKey != alone.SecretKey {
		t.Error("the secret key changed")
	}

	for name, want := range map[string]os.FileMode{"..": 0o700, ".": 0o700, "secret.key": 0o600, "postgres.password": 0o600, "postgres.url": 0o600} {
		info, err := os.Stat(filepath.Join(cfg.DataDir, name))
		ok(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %o", name, got)
		}
	}
	_, err = note(strings.Replace(server.DatabaseURL, "@", "wrong@", 1))
	wantError(t, err, "password authentication failed")

	ok(t, server.Close())
	ok(t, os.Remove(filepath.Join(cfg.DataDir, "secret.key")))
	_, err = local.Start(t.Context(), cfg)
	wantError(t, err, "set POKEA_SECRET_KEY")
}

func TestNothingIsLostToKillOrCtrlC(t *testing.T) {
	cfg := newFolder(t)
	killed := spawn(t, cfg)
	ok(t, killed.Process.Kill())
	wantError(t, killed.Wait(), "killed")

	interrupted := spawn(t, cfg)
	ok(t, syscall.Kill(-interrupted.Process.Pid, syscall.SIGINT))
	ok(t, interrupted.Wait())

	wantNotes(t, open(t, local.Start, cfg), 4)
}

func TestInterruptedFirstStartIsBegunAgain(t *testing.T) {
	cfg := newFolder(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(cfg.DataDir, "postgres", "data", "PG_VERSION")); err == nil {
				return
			}
			time.Sleep(time.Millisecond)
		}
	}()
	if s, err := local.Start(ctx, cfg); err == nil {
		ok(t, s.Close())
	}
	wantNotes(t, open(t, local.Start, cfg), 1)
}

func TestWhatIsSetIsNotStarted(t *testing.T) {
	cfg, key := newFolder(t), secret.NewKey()
	cfg.DatabaseURL, cfg.RedisURL, cfg.SecretKey = "postgres://db.example/pokea", "redis://cache.example", &key
	s := open(t, local.Start, cfg)
	if s.DatabaseURL != cfg.DatabaseURL || s.RedisURL != cfg.RedisURL || s.SecretKey != key {
		t.Errorf("got %+v", s)
	}
	if _, err := os.Stat(cfg.DataDir); !os.IsNotExist(err) {
		t.Errorf("the data folder was made (%v)", err)
	}
}

func TestBuiltInRedisWantsItsPasswordAndExpiresKeys(t *testing.T) {
	t.Parallel()
	url, stop, err := local.StartRedis()
	ok(t, err)
	defer stop()
	options, err := redis.ParseURL(url)
	ok(t, err)
	client, stranger := redis.NewClient(options), redis.NewClient(&redis.Options{Addr: options.Addr})
	defer func() { _, _ = client.Close(), stranger.Close() }()
	wantError(t, stranger.Get(t.Context(), "a").Err(), "NOAUTH")

	ok(t, client.Eval(t.Context(), `return redis.call("SET", "a", "1", "PX", 10)`, nil).Err())
	for deadline := time.Now().Add(time.Minute); client.Exists(t.Context(), "a").Val() == 1; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the key never expired")
		}
	}
}

func TestAKilledPostgreSQLComesBackAtTheSameAddress(t *testing.T) {
	cfg := newFolder(t)
	server := spawn(t, cfg)
	beside := open(t, local.Attach, cfg)
	pidFile := filepath.Join(cfg.DataDir, "postgres/data/postmaster.pid")
	before, err := os.ReadFile(pidFile)
	ok(t, err)
	var pid int
	_, err = fmt.Sscan(string(before), &pid)
	ok(t, err)
	ok(t, syscall.Kill(pid, syscall.SIGKILL))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if after, _ := os.ReadFile(pidFile); string(after) != string(before) && strings.Contains(string(after), "\nready") {
			break
		}
	}
	wantNotes(t, beside, 2)
	ok(t, server.Process.Signal(os.Interrupt))
	ok(t, server.Wait())
	wantNotes(t, open(t, local.Start, cfg), 4)
}
