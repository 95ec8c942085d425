package services_test

import (
	"testing"

	"github.com/hibiken/asynq"

	"github.com/pokea-gateway/pokea/app/apptest/services"
)

func TestEachTestHasItsOwnMigratedDatabase(t *testing.T) {
	t.Parallel()
	first, second := services.DB(t), services.DB(t)
	if err := first.Gorm.Exec(`INSERT INTO data_keys (sealed) VALUES ('x')`).Error; err != nil {
		t.Fatal(err)
	}
	var count int64
	if err := second.Gorm.Table("data_keys").Count(&count).Error; err != nil || count != 0 {
		t.Fatalf("the other database has %d rows (%v)", count, err)
	}
}

func TestDatabaseIsDroppedAfterItsTest(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("user", func(t *testing.T) { name = services.DB(t).Pool.Config().ConnConfig.Database })
	var count int64
	if err := services.DB(t).Gorm.Table("pg_database").Where("datname = ?", name).Count(&count).Error; err != nil || count != 0 {
		t.Fatalf("%s is still there (%v)", name, err)
	}
}

func TestEachTestHasItsOwnRedis(t *testing.T) {
	t.Parallel()
	for range 2 {
		options, err := asynq.ParseRedisURI(services.Redis(t))
		if err != nil {
			t.Fatal(err)
		}
		client := asynq.NewClient(options)
		if _, err := client.Enqueue(asynq.NewTask("greet", nil), asynq.TaskID("the same")); err != nil {
			t.Error(err)
		}
		_ = client.Close()
	}
}
