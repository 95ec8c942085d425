// Package poll asks providers about the payments that no callback has settled, and confirms the callbacks that
// are only hints. It also makes every other call to a provider's API, so that all share one pace and one token.
package poll

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/task"
)

// A Service schedules and makes look-ups.
type Service struct {
	DB          *database.DB
	Box         *secret.Box
	Guard       *outbound.Guard
	Queue       task.Reminders
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Log         *slog.Logger
	Now         func() time.Time
	// StandIn returns the fake that answers for a simulated payment or, given no payment, for a connection with
	// made-up credentials. It returns nil if the real provider does.
	StandIn func(context.Context, *connection.Connection, *payment.Payment) (http.Handler, error)

	clients clients
}

// open reports whether a look-up could still tell something about a payment.
func open(p *payment.Payment) bool {
	return p.MergedInto.IsZero() && (!p.Reported.Status.Final() || p.Hinted != "")
}

type entry struct {
	payment    payment.ID
	connection payment.ConnectionID
	since, due time.Time
	prompted   bool
	claimed    bool
}

var entryColumns = database.Columns[entry]{
	database.Col("payment_id", "uuid", func(e entry) payment.ID { return e.payment }),
	database.Col("connection_id", "uuid", func(e entry) payment.ConnectionID { return e.connection }),
	database.Col("since", "timestamptz", func(e entry) time.Time { return e.since }),
	database.Col("due_at", "timestamptz", func(e entry) time.Time { return e.due }),
	database.Col("prompted", "bool", func(e entry) bool { return e.prompted }),
	database.Col("claimed", "bool", func(e entry) bool { return e.claimed }),
	database.Col("prompts", "int4", func(entry) int32 { return 0 }),
}

// A prompt starts the schedule afresh: news is likeliest just after a hint.
var scheduleSQL = entryColumns.Insert("polls") + ` ON CONFLICT (payment_id) DO UPDATE
	SET due_at = least(polls.due_at, excluded.due_at), since = excluded.since, claimed = polls.claimed OR excluded.claimed,
		prompted = polls.prompted OR excluded.prompted, prompts = polls.prompts + 1 WHERE NOT polls.deferred`

// Follow schedules a look-up of each payment that is new and open, newly registered or hinted at, and drops the
// schedule of each that has been paid.
func (s *Service) Follow(c *ledger.Commit) {
	var entries []entry
	var finished []payment.ID
	for _, change := range c.Changes {
		before, p := change.Before, change.After
		switch {
		case change.LookUp && p.MergedInto.IsZero():
			entries = s.schedule(c, entries, p, true)
		case open(p) && (before == nil || before.Registration == nil && p.Registration != nil):
			entries = s.schedule(c, entries, p, false)
		case before != nil && (p.Paid() && !before.Paid() || !p.MergedInto.IsZero()):
			finished = append(finished, p.ID)
		}
	}
	entryColumns.Queue(c.SQL, scheduleSQL, entries)
	if len(finished) > 0 {
		c.SQL.Queue(`DELETE FROM polls WHERE payment_id = ANY($1)`, finished)
	}
}

func (s *Service) schedule(c *ledger.Commit, entries []entry, p *payment.Payment, prompted bool) []entry {
	from, _ := s.Connections.Providers.Find(p.Provider)
	if _, polls := from.(provider.Poller); !polls {
		return entries
	}
	e := entry{payment: p.ID, connection: p.Connection, since: c.Now, due: c.Now, prompted: prompted, claimed: p.Unconfirmed()}
	if !prompted {
		e.due = c.Now.Add(interval(0))
	}
	if allowed := p.CreatedAt.Add(from.Spec().API.Delay); allowed.After(e.due) {
		e.due = allowed
	} else if prompted {
		c.After(func() { s.Queue.Now(task.Poll, e.connection) })
	}
	return append(entries, e)
}

// Recheck has every open payment of a connection looked up once, however old, and returns how many there are.
func (s *Service) Recheck(ctx context.Context, c payment.ConnectionID) (int, error) {
	result := s.DB.In(ctx).Exec(`UPDATE polls SET due_at = least(due_at, ?) WHERE payment_id IN (
		SELECT payment_id FROM polls WHERE connection_id = ? FOR UPDATE SKIP LOCKED)`, s.Now(), c)
	s.Queue.Now(task.Poll, c)
	return int(result.RowsAffected), result.Error
}
