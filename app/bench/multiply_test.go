//go:build bench

package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/server"
)

var (
	//go:embed plan.sql
	planSQL string
	//go:embed copies.sql
	copiesSQL string
)

// fork starts another site on a copy of a stopped site's database.
func (s *site) fork() *site {
	address, err := url.Parse(s.Options.DatabaseURL)
	apptest.Must(s.b, err)
	admin, name := services.Open(s.b, os.Getenv(services.DatabaseVariable)).Gorm, path.Base(address.Path)
	apptest.Must(s.b, admin.Exec(fmt.Sprintf(`CREATE DATABASE %s_large TEMPLATE %[1]s`, name)).Error)
	address.Path += "_large" // It goes with the server.
	return newSite(s.b, s.results, func(o *server.Options) { o.DatabaseURL, o.SecretKey = address.String(), s.Options.SecretKey })
}

// A share is one of the model's connections in one copy of its history.
type share struct {
	copy       int32
	model, to  *apptest.Account
	of         *shop
	start, end *time.Time // what the history is squeezed into, if it does not keep its times
}

var shareColumns = database.Columns[share]{
	database.Col("copy", "int4", func(s share) int32 { return s.copy }),
	database.Col("model", "uuid", func(s share) payment.ConnectionID { return s.model.ID }),
	database.Col("connection", "uuid", func(s share) payment.ConnectionID { return s.to.ID }),
	database.Col("tenant", "uuid", func(s share) payment.TenantID { return s.of.Tenant.ID }),
	database.Col("endpoint", "uuid", func(s share) [16]byte { return s.of.merchant.Endpoint }),
	database.Col("starts", "timestamptz", func(s share) *time.Time { return s.start }),
	database.Col("ends", "timestamptz", func(s share) *time.Time { return s.end }),
}

// multiply adds the large shop and the many, and returns the first and one of the others. The model's organisation
// gets enough of them to make a portfolio. It leaves the site stopped.
func (s *site) multiply(model *shop) (large, sister *shop) {
	s.Restart(server.Web)
	parent := *model.Shop
	parent.Gateway = s.Gateway
	large = furnish(parent.Sister("Large", "SN"), rareProvider)
	crowd := []*shop{furnish(parent.Sister("Sister", "SN"), rareProvider)}
	crowd = append(crowd, make([]*shop, max(*crowdSize-1, 0))...)
	inParallel(4, len(crowd)-1, func(i int) {
		if i < portfolio-3 {
			crowd[i+1] = furnish(parent.Sister(fmt.Sprint("Sister ", i), "SN"))
		} else {
			crowd[i+1] = furnish(s.Shop("SN"))
		}
	})

	rare := len(usualProviders)
	shares := []share{{model: model.accounts[rare], to: large.accounts[rare], of: large}}
	for n, of := range crowd {
		for i, account := range of.accounts {
			shares = append(shares, share{copy: int32(1 + n), model: model.accounts[i], to: account, of: of})
		}
	}
	// Each of the large shop's copies lies within one day, so that its figures are the model's totals.
	copies := *largeSize / *smallSize
	perDay := (copies + historyDays - 1) / historyDays
	for n := range copies {
		slot, length := n*perDay*historyDays/copies, day/time.Duration(perDay)
		start := s.historyStart().Add(time.Duration(slot) * length)
		for i := range rare {
			shares = append(shares, share{int32(1 + len(crowd) + n), model.accounts[i], large.accounts[i], large, &start, new(start.Add(length))})
		}
	}
	s.exec(`CREATE SCHEMA seed`)
	s.exec(`CREATE TABLE seed.shares AS SELECT * FROM `+shareColumns.Unnest("r"), shareColumns.Args(shares)...)
	s.exec(planSQL)
	s.fill()
	s.exec(`DROP SCHEMA seed CASCADE`)
	s.exec(`CHECKPOINT`)
	s.Stop()
	return large, crowd[0]
}

// fill adds each view of copies.sql to the table of its name, the largest first. Indexes are built afterwards.
func (s *site) fill() {
	s.exec(copiesSQL)
	tables := []string{"payments", "events", "payment_keys", "deliveries", "callbacks", "attempts", "daily_figures", "look_ups", "gaps"}
	failures := make([]error, len(tables))
	// No table is vacuumed while another is being filled, or its pages could not be marked as visible to all.
	for _, step := range []string{`CALL seed.fill('%s')`, `VACUUM ANALYZE %s`} {
		inParallel(2, len(tables), func(i int) {
			failures[i] = errors.Join(failures[i], s.DB.In(s.b.Context()).Exec(fmt.Sprintf(step, tables[i])).Error)
		})
	}
	apptest.Must(s.b, errors.Join(failures...))
	s.exec(`ANALYZE tenants, connections, endpoints, memberships, api_keys, callback_urls, users;
		SELECT setval(pg_get_serial_sequence('deliveries', 'id'), max(id)) FROM deliveries;
		SELECT setval(pg_get_serial_sequence('events', 'position'), max(serial) * 4 + 4) FROM seed.copies;
		UPDATE meter_marks SET delivery = (SELECT max(id) FROM deliveries)`)
}
