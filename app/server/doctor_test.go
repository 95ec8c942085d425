package server_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/redistest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/doctor"
	"github.com/pokea-gateway/pokea/app/secret"
)

type settings map[string]string

// examine wants some words in the doctor's report, and a fix for each problem.
func examine(t *testing.T, env settings, drift time.Duration, words ...string) doctor.Report {
	t.Helper()
	report := doctor.Examine(t.Context(), func(name string) string { return env[name] }, func() time.Time { return time.Now().Add(drift) })
	text := strings.Join(strings.Fields(report.String()), " ")
	for _, want := range words {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
	for _, finding := range report {
		apptest.Equal(t, finding.Seen+" has a fix", finding.Fix != "", finding.Level != doctor.OK)
	}
	apptest.Equal(t, "a password is shown", strings.Contains(text, "hunter2"), false)
	return report
}

func TestTheDoctorNamesEachProblemAndItsFix(t *testing.T) {
	t.Parallel()
	gw := apptest.New(t)
	well := settings{
		"DATABASE_URL": gw.Options.DatabaseURL, "REDIS_URL": gw.Options.RedisURL,
		"POKEA_SECRET_KEY": gw.Options.SecretKey.Reveal(), "POKEA_PUBLIC_URL": gw.URL,
	}
	with := func(changes settings) settings {
		env := maps.Clone(well)
		maps.Copy(env, changes)
		return env
	}
	examine(t, well, 0, "ok database", "ok schema", "ok key", "ok clock", "ok public URL Pokea is ready", "warn public URL providers cannot reach")
	examine(t, with(settings{"POKEA_SECRET_KEY": "", "REDIS_URL": "hunter2"}), 0, "FAIL settings REDIS_URL", "FAIL settings POKEA_SECRET_KEY", "openssl rand")

	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	examine(t, with(settings{
		"DATABASE_URL": well["DATABASE_URL"] + "&synchronous_commit=off", "POKEA_SECRET_KEY": secret.NewKey().Reveal(), "POKEA_PUBLIC_URL": stranger.URL,
	}), -time.Hour, "FAIL durability synchronous_commit is off", "FAIL key", "FAIL clock 1h0m0s", "answers 404, and not as Pokea does")

	dead := hangUp(t)
	examine(t, with(settings{
		"DATABASE_URL": "postgres://pokea:hunter2@" + dead, "REDIS_URL": "redis://:hunter2@" + dead, "POKEA_PUBLIC_URL": "https://" + dead,
	}), 0, "FAIL database", "FAIL redis", "FAIL proxy", "FAIL public URL")

	apptest.Must(t, gw.DB.Gorm.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`).Error)
	want := []string{"FAIL schema it is at 9999"}
	if redistest.Client(t, gw.Options.RedisURL).ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err() == nil { // The built-in Redis has no policy.
		want = append(want, "FAIL redis its eviction policy is allkeys-lru")
	}
	apptest.Equal(t, "failed", examine(t, well, 0, want...).Failed(), true)
}

func TestTheDoctorChangesNothing(t *testing.T) {
	t.Parallel()
	empty, folder, address := services.EmptyDatabase(t), filepath.Join(t.TempDir(), "data"), hangUp(t)
	examine(t, settings{"DATABASE_URL": empty, "POKEA_SECRET_KEY": secret.NewKey().Reveal(), "POKEA_ADDR": address}, 0, "warn schema")
	apptest.Equal(t, "tables made", tables(t, empty), 0)

	report := examine(t, settings{"POKEA_DATA_DIR": folder, "POKEA_ADDR": address}, 0, "warn database there is none yet")
	apptest.Equal(t, "a new installation fails", report.Failed(), false)
	_, err := os.Stat(folder)
	apptest.Equal(t, "no folder was made", os.IsNotExist(err), true)
}

func tables(t *testing.T, url string) (count int) {
	t.Helper()
	apptest.Must(t, services.Open(t, url).Gorm.Raw(`SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&count).Error)
	return count
}
