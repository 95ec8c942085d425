package chaos

import (
	"context"
	"encoding/base64"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/server"
)

var (
	pooled   = flag.Bool("pgbouncer", false, "reach PostgreSQL through PgBouncer in transaction mode")
	sentinel = flag.Bool("sentinel", false, "reach two Redis servers through Sentinel, which fails over")
)

// A cluster is an installation on several processes.
type cluster struct {
	t   *testing.T
	dir string

	postgres         *process
	redis            []*process
	sentinel         *process
	ingress, workers []*process
	wires            []*wire
	env              []string
	redisURL         string
	// admin makes tenants, and serves nothing.
	admin *server.Server
}

func newCluster(t *testing.T, env ...string) *cluster {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil && !services.InCI() {
		t.Skip("Redis is not installed: the fault suite is skipped.")
	}
	dir, err := os.MkdirTemp("", "pokea-chaos") //nolint:usetesting // PostgreSQL's account cannot enter t.TempDir.
	apptest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c, key := &cluster{t: t, dir: dir, env: env}, secret.NewKey()
	databaseURL := c.startPostgres()
	c.redisURL = c.startRedis()
	c.env = append(c.env, "DATABASE_URL="+databaseURL, "REDIS_URL="+c.redisURL, "POKEA_SECRET_KEY="+base64.StdEncoding.EncodeToString(key[:]),
		"POKEA_ALLOW_NETWORKS=127.0.0.1", "POKEA_TRUSTED_PROXIES=127.0.0.1")
	for range 2 {
		c.ingress, c.workers = append(c.ingress, c.startPokea("web,ingress")), append(c.workers, c.startPokea("worker"))
	}
	c.admin, err = server.Open(t.Context(), server.Options{
		DatabaseURL: databaseURL, RedisURL: c.redisURL, SecretKey: &key, Log: slog.New(slog.DiscardHandler),
	})
	apptest.Must(t, err)
	t.Cleanup(c.admin.Close)
	return c
}

func (c *cluster) startPokea(roles string) *process {
	self, err := os.Executable()
	apptest.Must(c.t, err)
	p := &process{t: c.t, address: freeAddress(), crash: syscall.SIGKILL}
	p.command = func() *exec.Cmd {
		cmd := exec.Command(self)
		cmd.Env = append([]string{rolesVariable + "=" + roles, "POKEA_ADDR=" + p.address}, c.env...)
		return cmd
	}
	p.up = func() bool { return get("http://"+p.address+"/healthz", "", nil) }
	return manage(p)
}

func (c *cluster) wired(to string) string {
	c.wires = append(c.wires, newWire(c.t, to))
	return c.wires[len(c.wires)-1].address
}

func (c *cluster) write(name, format string, args ...any) string {
	path := filepath.Join(c.dir, name)
	apptest.Must(c.t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o644))
	return path
}

// startPostgres keeps PostgreSQL's durable defaults. SIGQUIT makes it drop everything in memory and recover from its log.
func (c *cluster) startPostgres() (url string) {
	programs, err := postgres.Installed(c.t.Context(), c.dir)
	apptest.Must(c.t, err)
	if out, err := programs.Command("initdb", "-D", "pg", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync").CombinedOutput(); err != nil {
		c.t.Fatalf("initdb: %v: %s", err, out)
	}
	p := &process{t: c.t, address: freeAddress(), crash: syscall.SIGQUIT}
	p.command = func() *exec.Cmd {
		return programs.Command("postgres", "-D", "pg", "-h", "127.0.0.1", "-p", p.port(), "-k", "")
	}
	p.up = func() bool {
		conn, err := pgx.Connect(c.t.Context(), "postgres://postgres@"+p.address+"/postgres?sslmode=disable")
		return err == nil && conn.Close(c.t.Context()) == nil
	}
	c.postgres = manage(p)
	if !*pooled {
		return "postgres://postgres@" + c.wired(p.address) + "/postgres?sslmode=disable"
	}
	path, err := exec.LookPath("pgbouncer")
	apptest.Must(c.t, err)
	pooler := &process{t: c.t, address: freeAddress(), crash: syscall.SIGKILL}
	settings := c.write("pgbouncer.ini", "[databases]\npostgres = host=127.0.0.1 port=%s user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"+
		"listen_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\nserver_login_retry = 1\n", p.port(), pooler.port())
	pooler.command = func() *exec.Cmd { return programs.Command(path, settings) }
	return "postgres://postgres@" + c.wired(manage(pooler).address) + "/postgres?sslmode=disable&default_query_exec_mode=cache_describe"
}

// startRedis keeps nothing on disk, so each start is empty.
func (c *cluster) startRedis() (url string) {
	start := func(args ...string) *process {
		p := &process{t: c.t, address: freeAddress(), crash: syscall.SIGKILL}
		p.command = func() *exec.Cmd {
			cmd := exec.Command("redis-server", append(args, "--bind", "127.0.0.1", "--port", p.port(), "--save", "", "--dbfilename", p.port())...)
			cmd.Dir = c.dir
			return cmd
		}
		return manage(p)
	}
	c.redis = []*process{start()}
	if !*sentinel {
		return "redis://" + c.wired(c.redis[0].address)
	}
	c.redis = append(c.redis, start("--replicaof", "127.0.0.1", c.redis[0].port(), "--repl-diskless-sync-delay", "0"))
	c.sentinel = start(c.write("sentinel.conf", "sentinel monitor pokea 127.0.0.1 %s 1\nsentinel down-after-milliseconds pokea 500\n"+
		"sentinel failover-timeout pokea 2000\n", c.redis[0].port()), "--sentinel")
	return "redis-sentinel://" + c.sentinel.address + "?master=pokea"
}

// primary returns the Redis that takes writes.
func (c *cluster) primary() *process {
	if c.sentinel != nil {
		client := redis.NewSentinelClient(&redis.Options{Addr: c.sentinel.address})
		defer func() { _ = client.Close() }()
		if address := client.GetMasterAddrByName(context.Background(), "pokea").Val(); len(address) == 2 && address[1] == c.redis[1].port() {
			return c.redis[1]
		}
	}
	return c.redis[0]
}
