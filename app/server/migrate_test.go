package server_test

import (
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/server"
)

func TestACommandMakesASchemaButUpgradesNone(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t, func(o *server.Options) { o.DatabaseURL, o.KeepSchema = services.EmptyDatabase(t), true })
	gw.Sibling(server.Web).Shop("SN")

	const versions = `SELECT count(*) FROM goose_db_version`
	apptest.Must(t, gw.DB.Gorm.Exec(`DELETE FROM goose_db_version WHERE id = (SELECT max(id) FROM goose_db_version)`).Error)
	before := gw.Count(versions)
	if _, err := server.Open(t.Context(), gw.Options); err == nil || !strings.Contains(err.Error(), "take a backup") {
		t.Fatalf("on an older schema: %v", err)
	}
	apptest.Equal(t, "migrations applied", gw.Count(versions), before)
}
