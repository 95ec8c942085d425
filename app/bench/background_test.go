//go:build bench

package main

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/apptest"
)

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
