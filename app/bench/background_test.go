//go:build bench

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
)

const strained = "burst during an import and a purge, to an empty database's"

// whenEmpty weighs a payment, and times the burst that the one under strain is compared with.
func (s *site) whenEmpty() {
	shop := s.Shop("SN")
	shop.Merchant()
	wave := shop.Connect("wave")
	size := func() float64 {
		s.settle()
		return float64(s.Count(`SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`))
	}
	before := size()
	s.burst(*burstSize, wave) // It also opens the connections.
	s.settle()
	s.results.put(strained, undisturbed, small, s.burst(*burstSize, wave))
	s.results.put("PostgreSQL for a delivered payment", aim{unit: "bytes", most: 4000}, small, (size()-before)/float64(2**burstSize))
}

func (s *site) startUp(c column) {
	s.results.put("start-up", milliseconds, c, 1000*timed(func() {
		s.Start()
		apptest.Send(s.b, http.MethodGet, s.URL+"/readyz", nil, nil).Want(http.StatusOK)
	}).Seconds())
	// The first turns catch up with the seeding: they open its alerts and the gaps of its dead letters.
	s.await(`SELECT 2 - count(*) FROM turns WHERE name IN ('alerts', 'reconciliation') AND due_at > $1 AND leased_until IS NULL`, s.Now())
	s.settle()
}

// idle watches the CPU of this process, with its Redis, and of PostgreSQL's sessions.
func (s *site) idle(c column) {
	s.settle()
	runtime.GC()
	own, sessions := s.cpu()
	time.Sleep(*idleTime)
	ownAfter, sessionsAfter := s.cpu()
	var postgres time.Duration
	for pid, used := range sessionsAfter {
		postgres += used - sessions[pid]
	}
	percent := func(d time.Duration) float64 { return 100 * d.Seconds() / idleTime.Seconds() }
	s.results.put("idle CPU", aim{unit: "% of a core", most: 5}, c, percent(ownAfter-own+postgres))
	s.results.put("idle CPU: PostgreSQL's part", aim{unit: "% of a core"}, c, percent(postgres))
}

// cpu reads PostgreSQL's times from /proc, so it knows them only on Linux.
func (s *site) cpu() (own time.Duration, sessions map[int]time.Duration) {
	rows, _ := s.DB.Pool.Query(s.b.Context(), `SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'`)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	apptest.Must(s.b, err)
	sessions = map[int]time.Duration{}
	for _, pid := range pids {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)); err == nil {
			nanoseconds, _ := strconv.ParseInt(strings.Fields(string(stat))[0], 10, 64)
			sessions[pid] = time.Duration(nanoseconds)
		}
	}
	var usage syscall.Rusage
	apptest.Must(s.b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), sessions
}

// underStrain sends a burst to the large shop while its statement is imported and its oldest days are purged.
func (s *site) underStrain(large *shop) {
	wave, statement := large.Connect("wave"), s.statement(large.accounts[0])
	count := func() int {
		return s.Count(`SELECT count(*) FROM payments WHERE tenant_id = $1 AND live AND kind = 'payment'
		AND merged_into IS NULL AND occurred_at < $2`, large.Tenant.ID, s.Now().AddDate(0, -13, 0))
	}
	overdue := count()
	s.burst(clients, wave)
	s.exec(`UPDATE turns SET due_at = 'infinity' WHERE name = 'retention'`) // The purge is started here, to be timed.
	s.exec(`UPDATE tenants SET created_at = $2 WHERE id = $1`, large.Tenant.ID, s.historyStart())

	var importing, purging time.Duration
	var running sync.WaitGroup
	began := time.Now()
	large.Post(large.accounts[0].Path()+"/statements", statement).Want(http.StatusCreated)
	s.await(`SELECT count(*) FROM runs WHERE kind = 'statement' AND state = 'queued'`)
	running.Go(func() { purging = timed(func() { apptest.Must(s.b, s.Retention.Purge(s.b.Context())) }) })
	running.Go(func() {
		s.await(`SELECT count(*) FROM runs WHERE kind = 'statement' AND state = 'running'`)
		importing = time.Since(began)
	})
	s.results.put(strained, undisturbed, oneTenant, s.burst(*burstSize, wave))
	running.Wait()
	large.Get("/v1/statements").Want(http.StatusOK, `"state":"done"`)
	s.results.put(fmt.Sprint("import of ", bytes.Count(statement, []byte("\n"))-1, " lines"), seconds, oneTenant, importing.Seconds())
	s.results.put(fmt.Sprint("purge of ", overdue-count(), " payments and two days of logs"), seconds, oneTenant, purging.Seconds())
	s.settle()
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

// dailyRun moves on a day, and times the runs of every connection.
func (s *site) dailyRun(c column) {
	s.ahead.Add(int64(day))
	s.await(`SELECT (NOT EXISTS (SELECT FROM runs WHERE kind = 'daily' AND created_at > $1))::int`, s.Now().Add(-time.Hour))
	took := timed(func() {
		s.await(`SELECT count(*) FROM (SELECT FROM runs WHERE state IN ('queued', 'running') LIMIT 1) open`)
	})
	s.results.put("daily and hourly runs of every connection", seconds, c, took.Seconds())
	s.results.put("daily and hourly runs: how many", aim{unit: "runs"}, c, float64(s.Count(`SELECT count(*) FROM runs WHERE slot IS NOT NULL`)))
}
