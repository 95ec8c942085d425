// Package services gives tests a real PostgreSQL, a Redis and a browser.
package services

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/migrations"
)

// DatabaseVariable names the PostgreSQL on which tests make their databases. If it is unset, each test binary
// starts one.
const DatabaseVariable = "POKEA_TEST_DATABASE_URL"

// poolSize lets many tests run at once within one server's connections.
const poolSize = "8"

// Database returns the URL of a migrated database that only this test uses, and that is dropped after it. The
// URL sets a pool size, so open it with [database.Open].
func Database(tb testing.TB) (url string) {
	tb.Helper()
	name, err := template()
	if err != nil {
		tb.Fatalf("prepare the template database: %v", err)
	}
	return clone(tb, name)
}

// EmptyDatabase is Database with no migration applied.
func EmptyDatabase(tb testing.TB) (url string) {
	tb.Helper()
	return clone(tb, "template0")
}

// DB opens a [Database].
func DB(tb testing.TB) *database.DB {
	tb.Helper()
	return Open(tb, Database(tb))
}

// Open connects to a database until the test ends.
func Open(tb testing.TB, url string) *database.DB {
	tb.Helper()
	db, err := database.Open(context.Background(), url)
	if err != nil {
		tb.Fatalf("open the test database: %v", err)
	}
	tb.Cleanup(db.Close)
	return db
}

func clone(tb testing.TB, from string) string {
	tb.Helper()
	name := "pokea_test_" + strings.ToLower(rand.Text())
	if err := administer("CREATE DATABASE " + name + " TEMPLATE " + from); err != nil {
		tb.Fatalf("create a test database: %v", err)
	}
	tb.Cleanup(func() {
		if err := administer("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			tb.Errorf("drop the test database: %v", err)
		}
	})
	return urlOf(name)
}

// template returns the name of a migrated database, and makes it if this schema has none yet. It is built under
// another name, so that a run that is interrupted leaves no half-made template.
var template = sync.OnceValues(func() (string, error) {
	ctx := context.Background()
	name, err := templateName()
	if err != nil {
		return "", err
	}
	conn, err := connect(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext($1))`, name); err != nil {
		return "", err
	}
	var made bool
	if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)`, name).Scan(&made); made || err != nil {
		return name, err
	}
	draft := name + "_draft"
	if err := administer("DROP DATABASE IF EXISTS "+draft+" WITH (FORCE)", "CREATE DATABASE "+draft+" TEMPLATE template0"); err != nil {
		return "", err
	}
	db, err := database.Open(ctx, urlOf(draft))
	if err != nil {
		return "", err
	}
	err = db.Migrate(ctx)
	db.Close()
	if err != nil {
		return "", err
	}
	return name, administer("ALTER DATABASE "+draft+" ALLOW_CONNECTIONS false", "ALTER DATABASE "+draft+" RENAME TO "+name)
})

func templateName() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(migrations.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := migrations.Files.ReadFile(path)
		hash.Write(append([]byte(path), text...))
		return err
	})
	return fmt.Sprintf("pokea_template_%x", hash.Sum(nil)[:8]), err
}

func administer(statements ...string) error {
	ctx := context.Background()
	conn, err := connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func connect(ctx context.Context) (*pgx.Conn, error) {
	address, err := server()
	if err != nil {
		return nil, err
	}
	return pgx.Connect(ctx, address.String())
}

func urlOf(name string) string {
	address, _ := server() // The database was made on it.
	u, query := *address, address.Query()
	query.Set("pool_max_conns", poolSize)
	u.Path, u.RawPath, u.RawQuery = "/"+name, "", query.Encode()
	return u.String()
}

// lifeline stays open until the test binary ends, which tells its PostgreSQL to stop and clear up.
var lifeline io.Closer

var server = sync.OnceValues(func() (*url.URL, error) {
	if given := os.Getenv(DatabaseVariable); given != "" {
		return url.Parse(given)
	}
	var complaints bytes.Buffer
	cmd := exec.Command("go", "run", "github.com/pokea-gateway/pokea/app/apptest/services/withpostgres",
		"sh", "-c", `echo "$`+DatabaseVariable+`"; exec cat`)
	cmd.Stderr = &complaints
	var out io.Reader
	var err error
	if lifeline, out, err = startPiped(cmd); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		_ = lifeline.Close()
		return nil, fmt.Errorf("start PostgreSQL: %w\n%s", cmd.Wait(), &complaints)
	}
	return url.Parse(strings.TrimSpace(line))
})

// startPiped starts a command and returns its input and its output.
func startPiped(cmd *exec.Cmd) (io.Closer, io.Reader, error) {
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	return in, out, cmd.Start()
}
