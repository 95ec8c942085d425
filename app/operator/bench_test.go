package operator_test

import (
	"flag"
	"io"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

var benchPayments = flag.Int("payments", 100_000, "payments of the large tenant in BenchmarkInstallation")

// crowd makes 1,000 tenants with a connection, an endpoint and four busy weeks each. The one returned also has many
// copies of a delivered payment, a tenth of them failed.
func crowd(b *testing.B) *apptest.Shop {
	g := apptest.New(b)
	shop := g.Shop("SN")
	shop.Merchant()
	pay(shop.Connect("wave"))
	g.Drain()
	g.Restart(server.Web)
	exec := func(sql string, args ...any) {
		_, err := g.DB.Pool.Exec(b.Context(), sql, args...)
		apptest.Must(b, err)
	}
	clone := func(table string, times int, changes string) {
		exec(`INSERT INTO `+table+` OVERRIDING SYSTEM VALUE SELECT made.* FROM (SELECT t FROM `+table+` t LIMIT 1) model,
			generate_series(1, $1::int) n, lpad(to_hex(n), 32, '0') nth,
			jsonb_populate_record(model.t, jsonb_build_object(`+changes+`)) made`, times)
	}
	clone("tenants", 999, `'id', nth`)
	clone("connections", 999, `'id', nth, 'tenant_id', nth`)
	clone("endpoints", 999, `'id', nth, 'tenant_id', nth`)
	exec(`INSERT INTO pulses SELECT id, id, $1::timestamptz - interval '700 h', $1 FROM connections ON CONFLICT DO NOTHING`, apptest.Epoch)
	exec(`INSERT INTO pulse_hours SELECT id, $1::timestamptz - n * interval '1 h', 1 FROM connections, generate_series(1, 672) n WHERE n % 24 > 13`, apptest.Epoch)
	clone("payments", *benchPayments, `'id', nth, 'reference_key', nth, 'occurred_at', to_timestamp(1790000000 + n), 'paid_at', to_timestamp(1790000000 + n),
		'status', CASE WHEN n % 10 = 0 THEN 'failed' ELSE 'succeeded' END`)
	clone("payment_keys", 2**benchPayments, `'key', nth`)
	clone("events", *benchPayments, `'id', nth, 'payment_id', nth, 'position', n + 1`)
	clone("deliveries", *benchPayments, `'id', n + 1, 'payment_id', nth, 'event_id', nth`)
	clone("attempts", *benchPayments, `'delivery_id', n + 1`)
	exec(`ANALYZE`)
	return shop
}

// BenchmarkInstallation times the chores and the operator's pages on a crowded installation.
func BenchmarkInstallation(b *testing.B) {
	shop := crowd(b)
	g, ctx := shop.Gateway, b.Context()
	run := func(name string, pass time.Duration, work func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				g.Clock.Advance(pass)
				apptest.Must(b, work())
			}
		})
	}
	run("export", 0, func() error { return g.Operator.Export(ctx, shop.Tenant, io.Discard) })
	_, err := g.DB.Pool.Exec(ctx, `INSERT INTO callbacks SELECT made.* FROM callbacks model, generate_series(1, $1::int) n,
		lpad(to_hex(n), 32, '0') nth, jsonb_populate_record(model, jsonb_build_object('id', nth, 'payment_id', nth)) made`, *benchPayments)
	apptest.Must(b, err)
	g.Watch(0)
	g.Measure(0)
	run("alerts", 15*time.Second, func() error { return g.Alerts.Watch(ctx) })
	run("alerts and silences", 15*time.Minute, func() error { return g.Alerts.Watch(ctx) })
	run("recount", 24*time.Hour, func() error { return g.Operator.Measure(ctx) })
	run("meters", 10*time.Second, func() error { return g.Operator.Measure(ctx) })
	run("health", 0, func() error {
		_, err := g.Operator.Health(ctx)
		return err
	})
	run("search", 0, func() error {
		_, err := g.Operator.Shops(ctx, "nobody", database.Paging{Limit: 25})
		return err
	})
	b.Logf("metered: %d bytes; on disk: %d", g.Count(`SELECT max(bytes) FROM meters`), g.Count(`SELECT sum(pg_total_relation_size(name))
		FROM unnest('{payments,payment_keys,events,deliveries,attempts,callbacks}'::regclass[]) name`))

	began := time.Now()
	apptest.Must(b, g.Operator.Erase(ctx, shop.Tenant, shop.Tenant.Name, tenants.UserID{}))
	for g.Clock.Advance(operator.Settling); g.Count(`SELECT count(*) FROM erasures`) > 0; {
		apptest.Must(b, g.Operator.EraseDue(ctx))
	}
	b.Logf("erased in %v", time.Since(began))
}
