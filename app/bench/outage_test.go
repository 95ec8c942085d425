//go:build bench

package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
)

// Those that a merchant opens in an outage.
var outagePaths = []string{
	"/dashboard", "/dashboard?from={first day}&to={today}", "/shops", "/deliveries?state=dead", "/v1/deliveries?state=dead",
	"/deliveries/replay?state=dead", "/endpoints/{endpoint}", "/gaps", "/gaps?kind=money", "/v1/gaps", "/reconciliation", "/alerts",
}

// outage makes dead letters of a shop's latest deliveries, times its pages, and replays them all.
func (s subject) outage() {
	const dead = `SELECT count(*) FROM deliveries WHERE tenant_id = $1 AND live AND state = 'dead'`
	tenant := s.shop.Tenant.ID
	s.exec(`UPDATE deliveries SET state = 'dead' WHERE id IN (SELECT id FROM deliveries WHERE tenant_id = $1 AND live
		AND state = 'delivered' AND endpoint_id = $2 ORDER BY created_at DESC LIMIT $3)`, tenant, s.shop.merchant.Endpoint, *deadSize-s.Count(dead, tenant))
	for before, gaps := -1, 0; gaps > before; before, gaps = gaps, s.Count(`SELECT count(*) FROM gaps`) {
		apptest.Must(s.b, s.Gaps.WatchDeliveries(s.b.Context(), tenant, s.Now()))
	}
	letters := s.Count(dead, tenant)
	s.results.reads(fmt.Sprint("with ", letters, " dead letters: "), outagePaths, []subject{s})

	s.shop.merchant.Answer(http.StatusOK)
	began := time.Now()
	s.shop.Post("/v1/deliveries/replay", apptest.Object{"state": "dead"}).Want(http.StatusOK)
	s.results.put("replaying them: the call answers", seconds, s.column, time.Since(began).Seconds())
	s.settle()
	s.results.put("replaying them: all have arrived", seconds, s.column, time.Since(began).Seconds())
	apptest.Equal(s.b, "dead letters left", s.Count(dead, tenant), 0)
}
