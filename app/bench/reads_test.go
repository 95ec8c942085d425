//go:build bench

package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Each of these is timed as a page and as a call of the API. A name in braces stands for one of the shop's values.
var lists = []string{
	"/payments", "/payments?q={receipt}", "/payments?q={reference}", "/payments?q={phone}", "/payments?q=5000", "/payments?q={no match}",
	"/payments?q=5000&status=mismatched", "/payments?q=5000&provider=" + rareProvider, "/payments?status=failed", "/payments?status=reversed",
	"/payments?provider=" + rareProvider, "/payments?connection={rare}", "/payments?connection={rare}&status=failed", "/payments?kind=refund",
	"/payments?figure=lost", "/payments?figure=unconfirmed", "/payments?figure=late&status=failed", "/payments?to={old day}",
	"/payments?after={last page}", "/payments/{payment}",
	"/deliveries?state=dead", "/deliveries?state=delivered", "/deliveries?state=delivered&to={old day}",
	"/deliveries?state=delivered&from={tomorrow}", "/deliveries?state=delivered&endpoint={new endpoint}", "/deliveries/{delivery}",
	"/connections", "/connections/{usual}", "/connections/{usual}/callbacks",
	"/endpoints", "/endpoints/{endpoint}", "/alerts", "/gaps",
}

var pages = []string{
	"/dashboard", "/dashboard?from={first day}&to={today}", "/shops", "/shops/search?q={reference}", "/deliveries?state=all",
	"/deliveries/replay?state=delivered&from={old day}&to={old day}", "/reconciliation", "/audit", "/team", "/keys", "/settings/data",
}

var calls = []string{
	"/v1/events", "/v1/events?after={end of feed}", "/v1/events?type=payment.reversed", "/v1/deliveries", "/v1/reconciliations",
	"/v1/reports/summary?from={first day}&to={today}", "/v1/reports/tie-out", "/v1/connections/{usual}/callbacks?state=ignored",
	// The small shop has less than a page of each of these, so only with a limit are the answers alike.
	"/v1/gaps?limit=2", "/v1/deliveries?state=dead&limit=2", "/v1/payments?figure=lost&limit=2",
}

func allPaths() (paths []string) {
	for _, path := range lists {
		paths = append(paths, path, "/v1"+path)
	}
	return slices.Concat(paths, pages, calls)
}

func (t *table) reads(prefix string, paths []string, subjects []subject) {
	for _, s := range subjects {
		if s.shop.values == nil {
			s.shop.owner, s.shop.values = s.shop.Visitor(), s.valuesOf(s.shop)
		}
	}
	for _, path := range paths {
		t.sample(prefix+path, quick, subjects, func(s subject, i int) time.Duration {
			address := s.shop.values[i%len(s.shop.values)].Replace(path)
			if strings.HasPrefix(path, "/v1/") {
				return timed(func() { s.shop.Get(address).Want(http.StatusOK) })
			}
			return timed(func() { s.shop.owner.Get(address).Response.Want(http.StatusOK) })
		})
	}
}

// valuesOf returns several ways to fill in a path. Each searches for another payment, from all over the history.
func (s *site) valuesOf(of *shop) (values []*strings.Replacer) {
	// Only a payment that is no copy has callbacks that open.
	account := of.Connect("wave")
	sale := account.Sale(provider.Sale{At: s.Now()})
	opened := account.Register(sale).ID
	for range 3 {
		account.Notify(sale).Want(http.StatusOK)
	}
	s.settle()
	date := func(t time.Time) string { return t.Format(time.DateOnly) }
	oldest := apptest.JSON[database.Page[payment.View]](of.Get("/v1/payments?limit=1&to=" + date(s.historyStart().Add(9*day))))
	lastEvent := s.Count(`SELECT max(position) FROM events WHERE tenant_id = $1 AND live`, of.Tenant.ID)
	fixed := []string{
		"{rare}", of.accounts[len(usualProviders)].ID.String(), "{usual}", of.accounts[0].ID.String(), "{payment}", opened.String(),
		"{endpoint}", of.merchant.Endpoint.String(), "{new endpoint}", of.Merchant(apptest.Object{"event_types": []string{"payout.failed"}}).Endpoint.String(),
		"{delivery}", fmt.Sprint("dlv_", s.Count(`SELECT min(id) FROM deliveries WHERE payment_id = $1`, opened)),
		"{first day}", date(s.Now().AddDate(0, -13, 1)), "{old day}", date(s.historyStart().Add(60 * day)), "{today}", date(s.Now()),
		"{tomorrow}", date(s.Now().Add(day)), "{last page}", oldest.Next, "{no match}", "nothing",
		"{end of feed}", base64.RawURLEncoding.EncodeToString(fmt.Append(nil, lastEvent-1)),
	}
	rows, _ := s.DB.Pool.Query(s.b.Context(), `SELECT p.* FROM generate_series(1, $4::int) n, LATERAL (
		SELECT receipt, reference, payer_phone FROM payments WHERE tenant_id = $1 AND live AND kind = 'payment' AND merged_into IS NULL
		AND occurred_at > $2::timestamptz + $3::interval * n AND receipt <> '' AND payer_phone <> '' AND connection_id = ANY($5) LIMIT 1) p`,
		of.Tenant.ID, s.historyStart(), historyDays*day/time.Duration(*samples+2), *samples+1, []payment.ConnectionID{of.accounts[0].ID, of.accounts[1].ID})
	var receipt, reference, phone string
	_, err := pgx.ForEachRow(rows, []any{&receipt, &reference, &phone}, func() error {
		values = append(values, strings.NewReplacer(append(fixed[:len(fixed):len(fixed)],
			"{receipt}", url.QueryEscape(receipt), "{reference}", reference, "{phone}", url.QueryEscape(phone))...))
		return nil
	})
	apptest.Must(s.b, err)
	for _, text := range []string{receipt, reference, phone} {
		of.Get("/v1/payments?q="+url.QueryEscape(text)).Want(http.StatusOK, reference)
	}
	return values
}

func (s *site) export(c column, of *shop) {
	runtime.GC()
	before := heap()
	rows, peak := -1, before
	var weighing time.Duration
	took := timed(func() {
		patient := *of.owner.Client
		patient.Timeout = 0
		response, err := patient.Get(s.URL + "/payments.csv")
		apptest.Must(s.b, err)
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); rows++ {
			if rows%50_000 == 500 {
				weighing += timed(runtime.GC)
				peak = max(peak, heap())
			}
		}
	})
	took -= weighing
	apptest.Equal(s.b, "rows exported", rows, s.Count(`SELECT count(*) FROM payments WHERE tenant_id = $1 AND merged_into IS NULL`, of.Tenant.ID))
	apptest.Equal(s.b, "payments in the figures", rows,
		s.Count(`SELECT sum(payments) FROM daily_figures JOIN connections ON id = connection_id WHERE tenant_id = $1`, of.Tenant.ID))
	s.results.put("export of every payment", seconds, c, took.Seconds())
	s.results.put("export: each row", pace, c, took.Seconds()*1e6/float64(rows))
	s.results.put("export: growth of the live heap", aim{unit: "MiB", most: 20}, c, float64(peak-before)/(1<<20))
}

func heap() uint64 {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}
