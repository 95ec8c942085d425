package database_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/migrations"
)

func TestProcessesThatStartTogetherApplyEachMigrationOnce(t *testing.T) {
	t.Parallel()
	url := services.EmptyDatabase(t)
	var all sync.WaitGroup
	for range 4 {
		db := services.Open(t, url)
		all.Go(func() {
			if err := db.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	files, _ := fs.Glob(migrations.Files, "*.sql")
	var applied int64
	err := services.Open(t, url).Gorm.Table("goose_db_version").Where("version_id > 0").Count(&applied).Error
	if err != nil || int(applied) != len(files) {
		t.Errorf("%d migrations were applied (%v), want %d", applied, err, len(files))
	}
}

func TestPoolOfOneCanMigrate(t *testing.T) {
	t.Parallel()
	url := strings.Replace(services.EmptyDatabase(t), "pool_max_conns=8", "pool_max_conns=1", 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := services.Open(t, url).Migrate(ctx); err != nil {
		t.Fatal(err)
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	db := services.DB(t)
	if err := db.Gorm.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`).Error; err != nil {
		t.Fatal(err)
	}
	if err := db.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "run a newer one") {
		t.Errorf("got %v", err)
	}
}

func TestTimesComeBackInUTC(t *testing.T) {
	t.Parallel()
	db := services.Open(t, services.EmptyDatabase(t))
	var direct, mapped time.Time
	err := errors.Join(db.Pool.QueryRow(t.Context(), `SELECT now()`).Scan(&direct), db.Gorm.Raw(`SELECT now()`).Scan(&mapped).Error)
	if err != nil || direct.Location() != time.UTC || mapped.Location() != time.UTC {
		t.Errorf("the zones are %v and %v (%v)", direct.Location(), mapped.Location(), err)
	}
}

func TestRefusalsAreToldFromOutages(t *testing.T) {
	t.Parallel()
	db := services.DB(t)
	missing := db.Pool.QueryRow(t.Context(), `SELECT FROM data_keys`).Scan()
	if !errors.Is(database.Found(missing), fault.ErrNotFound) || !errors.Is(database.Changed(db.Gorm.Exec(`DELETE FROM data_keys`)), fault.ErrNotFound) {
		t.Error("a missing row is not reported as one")
	}
	twice := db.Gorm.Exec(`INSERT INTO turns (name, due_at) VALUES ('a', now()), ('a', now())`).Error
	if !database.Violates(twice, "turns_pkey") || database.Violates(twice, "another") {
		t.Errorf("%v is not placed", twice)
	}
	for _, err := range []error{nil, missing, twice} {
		if database.Unavailable(err) {
			t.Errorf("%v passed for an outage", err)
		}
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	_, down := database.Open(t.Context(), "postgres://pokea:hunter2@"+listener.Addr().String()+"/pokea")
	_, ended := db.Pool.Exec(t.Context(), `SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)`)
	for _, err := range []error{down, ended} {
		if !database.Unavailable(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v is not an outage, or shows the password", err)
		}
	}
}
