package ingress

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
)

// Rerun reads a rejected, unreadable, unplaced or held callback again, under the connection's present settings.
func (s *Service) Rerun(ctx context.Context, c *connection.Connection, callback payment.CallbackID) (ledger.Callback, error) {
	return s.rerun(ctx, c, callback, "")
}

// Release applies a held callback on the word of a person, whom the stored callback then names. Its event is
// verified_by manual.
func (s *Service) Release(ctx context.Context, c *connection.Connection, callback payment.CallbackID, person string) (ledger.Callback, error) {
	if person = payment.CleanText(person); person == "" {
		return ledger.Callback{}, fault.Required("person")
	}
	return s.rerun(ctx, c, callback, person)
}

func (s *Service) rerun(ctx context.Context, c *connection.Connection, id payment.CallbackID, person string) (ledger.Callback, error) {
	released := person != ""
	stored, err := s.Ledger.Callback(ctx, c.ID, id)
	if err != nil {
		return stored, err
	}
	request, err := s.open(stored)
	if err != nil {
		return stored, err
	}
	if released && (stored.State != ledger.Held || !stored.Status.Final()) {
		return stored, fault.Conflict("", lang.T(
			"Only a held callback that states an outcome can be released.", "Seule une notification retenue qui indique un résultat peut être validée."))
	}
	e := s.read(c, request, stored, released)
	if released {
		e.Callback.Detail = person
	}
	return s.Ledger.Rerun(ctx, &e.Entry)
}

// rerunPatience is how long one request goes on running callbacks again.
const rerunPatience = 20 * time.Second

// RerunAll runs a connection's unsettled callbacks again for as long as a request can wait, each in a transaction of
// its own, and returns how many that settled.
func (s *Service) RerunAll(ctx context.Context, c *connection.Connection) (settled int, err error) {
	ctx, cancel := context.WithTimeout(ctx, rerunPatience)
	defer cancel()
	if settled, err = s.rerunEach(ctx, c); ctx.Err() != nil {
		err = nil
	}
	return settled, err
}

// Amend changes a connection, then runs its unsettled callbacks again, since a corrected setting is what most of them
// wait for. It also returns how many that settled.
func (s *Service) Amend(ctx context.Context, scope payment.Scope, id payment.ConnectionID, changes connection.Changes) (*connection.Connection, int, error) {
	c, err := s.Connections.Update(ctx, scope, id, changes)
	if err != nil {
		return nil, 0, err
	}
	settled, err := s.RerunAll(ctx, c)
	if err != nil {
		s.Log.Warn("callbacks were not run again after a change of settings", "connection", c.ID, "error", err)
	}
	return c, settled, nil
}

func (s *Service) rerunEach(ctx context.Context, c *connection.Connection) (settled int, err error) {
	for paging := (database.Paging{}); ; {
		page, err := s.Ledger.Callbacks(ctx, c.ID, ledger.Unsettled, paging)
		if err != nil {
			return settled, err
		}
		for _, callback := range page.Data {
			// One callback can settle another, which is then a conflict.
			if callback, err = s.Rerun(ctx, c, callback.ID); err != nil && !fault.Is(err, fault.KindConflict) {
				return settled, err
			} else if err != nil || callback.State.Settled() {
				settled++
			}
		}
		if paging.After = page.Next; !page.HasMore {
			return settled, nil
		}
	}
}
