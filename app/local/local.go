// Package local supplies what the settings leave unset: a PostgreSQL and a secret key in the data folder, and
// a Redis inside the process.
package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
)

// A process waits its turn for the database while a command uses it, or while a server is starting it.
const (
	longestWait = 5 * time.Minute
	retryEvery  = 50 * time.Millisecond
)

// Services are what Pokea runs on, whether they were set or started.
type Services struct {
	DatabaseURL string
	RedisURL    string
	SecretKey   secret.Key

	stops []func() error
}

// A Starter is [Start] or [Attach].
type Starter func(context.Context, config.Config) (*Services, error)

// Start gives a server its services. Only one server can use a data folder. ctx bounds the start alone: the
// services run until Close, whatever signal the process group gets.
func Start(ctx context.Context, cfg config.Config) (*Services, error) {
	return open(ctx, cfg, (*Services).serve)
}

// Attach gives a command its services. It uses the PostgreSQL of the server on the data folder or, if there is
// none, starts one until Close.
func Attach(ctx context.Context, cfg config.Config) (*Services, error) {
	return open(ctx, cfg, (*Services).attach)
}

func open(ctx context.Context, cfg config.Config, database func(*Services, context.Context, folder) error) (*Services, error) {
	s := &Services{DatabaseURL: cfg.DatabaseURL, RedisURL: cfg.RedisURL}
	if s.DatabaseURL == "" {
		ctx, cancel := context.WithTimeout(ctx, longestWait)
		defer cancel()
		err := os.MkdirAll(cfg.DataDir, 0o700)
		if err == nil {
			err = database(s, ctx, folder{dir: cfg.DataDir, givenKey: cfg.SecretKey})
		}
		if errors.Is(err, os.ErrPermission) {
			err = fmt.Errorf("%w: run Pokea as the folder's owner, or name another folder", err)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("POKEA_DATA_DIR %s: %w", cfg.DataDir, err), s.Close())
		}
	}
	if cfg.SecretKey != nil {
		s.SecretKey = *cfg.SecretKey
	}
	if s.RedisURL == "" {
		url, stop, err := StartRedis()
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.RedisURL = url
		s.stops = append(s.stops, func() error { stop(); return nil })
	}
	return s, nil
}

// Close stops what was started, last first. Call it once everything else has finished with the database.
func (s *Services) Close() error {
	var err error
	for _, stop := range slices.Backward(s.stops) {
		err = errors.Join(err, stop())
	}
	s.stops = nil
	return err
}

func (s *Services) serve(ctx context.Context, f folder) error {
	alone, err := s.lock(f.path(serverLock))
	if err != nil {
		return err
	}
	if !alone {
		return errors.New("another Pokea server is using this folder: stop it, or give this one a folder of its own")
	}
	if err := await(ctx, func() (bool, error) { return s.own(ctx, f) }); err != nil {
		return err
	}
	// Only a server shares its address: a command would stop the database under whoever borrowed it.
	s.stops = append(s.stops, func() error { return os.RemoveAll(f.path(addressFile)) })
	return f.write(addressFile, s.DatabaseURL)
}

func (s *Services) attach(ctx context.Context, f folder) error {
	return await(ctx, func() (bool, error) {
		if owned, err := s.own(ctx, f); owned || err != nil {
			return owned, err
		}
		return s.borrow(ctx, f)
	})
}

// own starts the folder's PostgreSQL, unless another process runs it.
func (s *Services) own(ctx context.Context, f folder) (bool, error) {
	if free, err := s.lock(f.path(databaseLock)); !free {
		return false, err
	}
	if err := os.RemoveAll(f.path(addressFile)); err != nil { // A killed server leaves it.
		return false, err
	}
	password, err := f.password()
	if err != nil {
		return false, err
	}
	if s.SecretKey, err = f.secretKey(); err != nil {
		return false, err
	}
	options := postgres.Options{Dir: f.path(databaseDir), Password: password, Supervisor: supervisor()}
	url, stop, err := postgres.Keep(ctx, options, slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	if err != nil {
		return false, err
	}
	s.DatabaseURL = url
	s.stops = append(s.stops, stop)
	return true, nil
}

// borrow takes the address of a server's PostgreSQL, once that answers.
func (s *Services) borrow(ctx context.Context, f folder) (bool, error) {
	url, err := f.read(addressFile)
	if errors.Is(err, os.ErrNotExist) || err == nil && !answers(ctx, url) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	s.DatabaseURL = url
	s.SecretKey, err = f.secretKey()
	return err == nil, err
}

func answers(ctx context.Context, url string) bool {
	conn, err := pgx.Connect(ctx, url)
	return err == nil && conn.Close(ctx) == nil
}

// lock takes a lock until Close, if it is free. The system frees it when the process dies.
func (s *Services) lock(path string) (bool, error) {
	lock := flock.New(path)
	taken, err := lock.TryLock()
	if taken {
		s.stops = append(s.stops, lock.Unlock)
	}
	return taken, err
}

func await(ctx context.Context, try func() (bool, error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for another Pokea process to finish with the database: %w", ctx.Err())
		case <-time.After(retryEvery):
		}
	}
}
