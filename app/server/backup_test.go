package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/backup"
	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
)

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error that says %q", err, words)
	}
}

// The data goes from DATABASE_URL to the built-in PostgreSQL, and back to a new DATABASE_URL.
func TestARestoredServerVerifiesNewCallbacksAndKnowsOldOnes(t *testing.T) {
	supervisor, err := services.Supervisor()
	apptest.Must(t, err)
	t.Setenv("EP_SUPERVISOR", supervisor) // The library reads it when no supervisor is beside the binary.
	ctx, dir := t.Context(), t.TempDir()
	first, second := filepath.Join(dir, "first.dump"), filepath.Join(dir, "second.dump")
	external := config.Config{DatabaseURL: services.EmptyDatabase(t)}

	gw := apptest.New(t)
	shop := gw.Shop("SN")
	merchant, wave := shop.Merchant(), shop.Connect("wave")
	old := wave.Sale(provider.Sale{})
	wave.Notify(old).Want(http.StatusOK)
	gw.Drain()
	apptest.Must(t, backup.WriteFile(ctx, gw.Options.Config, first))
	refused(t, backup.WriteFile(ctx, gw.Options.Config, first), "exists already")
	refused(t, backup.Restore(ctx, gw.Options.Config, first), "not empty")
	info, err := os.Stat(first)
	apptest.Must(t, err)
	apptest.Equal(t, "the file's mode", info.Mode().Perm(), 0o600)

	wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK) // which the backup misses
	gw.Drain()
	cursor := apptest.JSON[struct{ Next string }](shop.Get("/v1/events")).Next
	gw.Stop()

	builtIn := config.Config{DataDir: filepath.Join(dir, "data")}
	refused(t, backup.WriteFile(ctx, builtIn, second), "there is no database")
	apptest.Must(t, os.Mkdir(builtIn.DataDir, 0o700))
	apptest.Must(t, os.WriteFile(filepath.Join(builtIn.DataDir, "secret.key"), []byte(gw.Options.SecretKey.Reveal()), 0o600))
	apptest.Must(t, backup.Restore(ctx, builtIn, first))
	running, err := local.Start(ctx, builtIn)
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, running.Close()) })
	serveAndPay := func(url string) {
		t.Helper()
		gw.Stop()
		gw.Options.DatabaseURL = url
		gw.Start()
		wave.Notify(old).Want(http.StatusOK)
		wave.Receive(provider.Callback{Body: []byte("{}")}).Want(http.StatusUnauthorized)
		wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK)
		gw.Drain()
	}
	serveAndPay(running.DatabaseURL)
	report := examine(t, settings{"POKEA_DATA_DIR": builtIn.DataDir, "POKEA_PUBLIC_URL": gw.URL}, 0, "ok durability", "ok key")
	apptest.Equal(t, "the doctor finds a failure", report.Failed(), false)
	apptest.Must(t, backup.WriteFile(ctx, builtIn, second))
	refused(t, backup.Restore(ctx, builtIn, second), "another Pokea server")

	external.SecretKey = new(secret.NewKey())
	refused(t, backup.Restore(ctx, external, second), "does not open this backup")
	external.SecretKey = gw.Options.SecretKey
	whole, err := os.ReadFile(second)
	apptest.Must(t, err)
	apptest.Must(t, os.WriteFile(first, whole[:len(whole)-20], 0o600))
	refused(t, backup.Restore(ctx, external, first), "pg_restore failed")
	apptest.Equal(t, "tables left by refused restores", tables(t, external.DatabaseURL), 0)
	apptest.Must(t, backup.Restore(ctx, external, second))
	serveAndPay(external.DatabaseURL)

	paid := payment.PaymentSucceeded
	merchant.WantEvents(paid, paid, paid, paid)
	apptest.Equal(t, "events in the feed", len(shop.Feed()), 3)
	unread := apptest.JSON[struct{ Data []payment.Event }](shop.Get("/v1/events?after=" + cursor)).Data
	apptest.Equal(t, "events after a cursor that the backup never saw", len(unread), 2)
}
