package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
)

// A target is the database, as Pokea and as PostgreSQL's programs reach it.
type target struct {
	*database.Inspection
	key secret.Key
	url string // with no password, as anyone can read a program's arguments
}

func withTarget(ctx context.Context, cfg config.Config, start local.Starter, work func(target) error) (err error) {
	services, err := start(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, services.Close()) }()
	db, err := database.Inspect(ctx, services.DatabaseURL)
	if err != nil {
		return fmt.Errorf("DATABASE_URL: check that PostgreSQL is running and that the URL names it: %w", err)
	}
	defer func() { _ = db.Close(ctx) }()
	if db.Pooled { // pg_dump and pg_restore empty their session's search_path, and Pokea would be given that session next.
		return errors.New("DATABASE_URL leads to a pooler, whose connections this would spoil: for this command, name PostgreSQL itself")
	}
	plain, err := forLibpq(services.DatabaseURL, db.Config().RuntimeParams)
	if err != nil {
		return err
	}
	return work(target{Inspection: db, key: services.SecretKey, url: plain})
}

// forLibpq drops the password, and the options that only pgx understands.
func forLibpq(text string, session map[string]string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return "", errors.New("DATABASE_URL: for this command, use the form postgres://user:password@host:5432/database")
	}
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		_, ofSession := session[name]
		return ofSession && name != "options" || name == "password" || name == "default_query_exec_mode" ||
			strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity")
	})
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String(), nil
}

func (t target) run(ctx context.Context, out io.Writer, name string, args ...string) error {
	program, err := postgres.Client(ctx, name, t.Major)
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append([]string{"--no-password", "--no-owner", "--no-privileges"}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PGPASSWORD="+t.Config().Password), out, &complaints
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}
