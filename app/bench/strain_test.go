//go:build bench

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
)

// underStrain compares bursts to the large shop, all through an import and a purge, with bursts to an empty site
// before and after.
func (s *site) underStrain(large *shop, empty *site) {
	const name, calmBursts = "bursts during an import and a purge, to an empty database's", 4
	shop := empty.Shop("SN")
	shop.Merchant()
	wave := shop.Connect("wave")
	var calm []float64
	sendCalmly := func() {
		for range calmBursts {
			calm = append(calm, empty.burst(*burstSize, wave))
			empty.settle()
		}
	}

	before := empty.size()
	empty.burst(*burstSize, wave) // It opens the connections.
	empty.settle()
	sendCalmly()
	s.results.put("PostgreSQL for a delivered payment", aim{unit: "bytes", most: 4000}, small, (empty.size()-before)/float64((1+calmBursts)**burstSize))
	strained := s.importAndPurge(large)
	sendCalmly()
	empty.Stop()
	fmt.Printf("         µs for each callback of a burst: %.0f when calm, %.0f under strain\n", calm, strained)
	s.results.put(name, undisturbed, small, mean(calm))
	s.results.put(name, undisturbed, oneTenant, mean(strained))
}

func (s *site) size() float64 {
	return float64(s.Count(`SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`))
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}

// importAndPurge imports the large shop's statement while its oldest days are purged, and sends bursts until one of
// the two has ended.
func (s *site) importAndPurge(large *shop) (bursts []float64) {
	wave, statement := large.Connect("wave"), s.statement(large.accounts[0])
	count := func() int {
		return s.Count(`SELECT count(*) FROM payments WHERE tenant_id = $1 AND live AND kind = 'payment'
		AND merged_into IS NULL AND occurred_at < $2`, large.Tenant.ID, s.Now().AddDate(0, -13, 0))
	}
	overdue := count()
	s.burst(*burstSize, wave)
	s.settle()
	s.exec(`UPDATE turns SET due_at = 'infinity' WHERE name = 'retention'`) // The purge is started here, to be timed.
	s.exec(`UPDATE tenants SET created_at = $2 WHERE id = $1`, large.Tenant.ID, s.historyStart())

	var importing, purging time.Duration
	var running sync.WaitGroup
	var ended atomic.Bool
	began := time.Now()
	large.Post(large.accounts[0].Path()+"/statements", statement).Want(http.StatusCreated)
	s.await(`SELECT count(*) FROM runs WHERE kind = 'statement' AND state = 'queued'`)
	running.Go(func() {
		defer ended.Store(true)
		purging = timed(func() { apptest.Must(s.b, s.Retention.Purge(s.b.Context())) })
	})
	running.Go(func() {
		defer ended.Store(true)
		s.await(`SELECT count(*) FROM runs WHERE kind = 'statement' AND state = 'running'`)
		importing = time.Since(began)
	})
	for len(bursts) == 0 || !ended.Load() {
		bursts = append(bursts, s.burst(*burstSize, wave))
		s.settle()
	}
	running.Wait()
	large.Get("/v1/statements").Want(http.StatusOK, `"state":"done"`)
	s.results.put(fmt.Sprint("import of ", bytes.Count(statement, []byte("\n"))-1, " lines, between bursts"), seconds, oneTenant, importing.Seconds())
	s.results.put(fmt.Sprint("purge of ", overdue-count(), " payments and two days of logs, between bursts"), seconds, oneTenant, purging.Seconds())
	return bursts
}

// statement writes a Wave account's latest payments as Wave's export has them.
func (s *site) statement(a *apptest.Account) []byte {
	rows, _ := s.DB.Pool.Query(s.b.Context(), `SELECT format(E'%s,%s,api_checkout,%s,%3$s,0,XOF,%s,%s\n',
			to_char(occurred_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS'), receipt, amount, reference, transaction_id)
		FROM (SELECT * FROM payments WHERE tenant_id = $1 AND live AND kind = 'payment' AND merged_into IS NULL AND connection_id = $2
			AND status IN ($4, $5) ORDER BY occurred_at DESC LIMIT $3) latest ORDER BY occurred_at`,
		a.Scope.Tenant, a.ID, *importSize, payment.Succeeded, payment.Mismatched)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	apptest.Must(s.b, err)
	return []byte("Horodatage,Identifiant de transaction,Type de transaction,Montant net,Montant brut,Frais,Devise,Référence client," +
		"Identifiant de session API\n" + strings.Join(lines, ""))
}
