package apptest

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/operator"
)

// Watch moves the clock on by at least one turn, and waits until alerts have been reviewed at the new time.
func (g *Gateway) Watch(d time.Duration) {
	g.tb.Helper()
	g.Turn(alert.Watching, g.Alerts.Watch, d)
}

// Measure moves the clock on by at least one turn, and waits until storage has been measured at the new time.
func (g *Gateway) Measure(d time.Duration) {
	g.tb.Helper()
	g.Turn(operator.Measuring, g.Operator.Measure, d)
}

// Turn moves the clock on by at least one turn, and competes with the workers to take it until someone has.
func (g *Gateway) Turn(turn database.Turn, chore func(context.Context) error, d time.Duration) {
	g.tb.Helper()
	g.Clock.Advance(max(d, turn.Every))
	Eventually(g.tb, "a turn at "+turn.Name, func() bool {
		Must(g.tb, chore(context.Background()))
		return g.Count(`SELECT count(*) FROM turns WHERE name = $1 AND due_at > $2 AND leased_until IS NULL`, turn.Name, g.Clock.Now()) == 1
	})
}
