package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

func connectionRoutes() []Route {
	return []Route{
		get("/connections", tenants.View, listConnections),
		get("/connections/new", tenants.Configure, newConnection),
		post("/connections/new", tenants.Configure, "connection.create", createConnection),
		post("/connections/try", tenants.Configure, "payment.simulate", tryPayment),
		get("/connections/:id", tenants.View, onConnection(showConnection)),
		get("/connections/:id/edit", tenants.Configure, onConnection(editConnection)),
		post("/connections/:id/edit", tenants.Configure, "connection.update", onConnection(updateConnection)),
		post("/connections/:id/test", tenants.Configure, "connection.test", onConnection(testConnection)),
		post("/connections/:id/simulate", tenants.Configure, "payment.simulate", onConnection(simulatePayment)),
		post("/connections/:id/rotate-url", tenants.Configure, "connection.rotate_url", onConnection(rotateCallbackURL)),
		post("/connections/:id/retire-urls", tenants.Configure, "connection.retire_urls", onConnection(retireCallbackURLs)),
		post("/connections/:id/delete", tenants.Configure, "connection.delete", onConnection(deleteConnection)),
	}
}

// onConnection gives a handler the connection that the path names.
func onConnection(handle func(*request, *connection.Connection) error) func(*request) error {
	return func(r *request) error {
		c, err := r.Connections.Get(r.ctx, r.Scope, id.Parse[payment.ConnectionID](r.param("id")))
		if err != nil {
			return err
		}
		return handle(r, c)
	}
}

func connectionPath(c *connection.Connection) string { return "/connections/" + c.ID.String() }

// A connectionState is a connection with all that says whether it works.
type connectionState struct {
	*connection.Connection
	ledger.Activity
	standing poll.Verdict
}

func (r *request) stateOfConnection(c *connection.Connection) (state connectionState, err error) {
	state = connectionState{Connection: c}
	if state.Activity, err = r.Ledger.Activity(r.ctx, c.ID); err != nil {
		return state, err
	}
	state.standing, err = r.Polls.Standing(r.ctx, c.ID)
	return state, err
}

func (s connectionState) receives() bool { return len(s.CallbackURLs()) > 0 }

func (s connectionState) polls() bool {
	_, polls := s.Poller()
	return polls
}

func (s connectionState) lists() bool {
	_, lists := s.Lister()
	return lists
}

func (s connectionState) health(r *request) (tone, string) {
	switch {
	case !s.standing.OK:
		return bad, r.T("connections.refused")
	case s.LacksSecret():
		return warning, r.T("connections.lacks_secret")
	case s.Unsettled > 0:
		return warning, r.N("connections.to_review", s.Unsettled)
	case !s.receives():
		return neutral, r.T("connections.polls_only")
	case s.LastHeard.IsZero():
		return info, r.T("connections.waiting")
	}
	return good, r.T("connections.working")
}

func listConnections(r *request) error {
	all, err := r.Connections.List(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	states := make([]connectionState, len(all))
	for i, c := range all {
		if states[i], err = r.stateOfConnection(c); err != nil {
			return err
		}
	}
	return r.render(connectionsPage(r, states))
}

func showConnection(r *request, c *connection.Connection) error {
	state, err := r.stateOfConnection(c)
	if err != nil {
		return err
	}
	return r.render(connectionPage(r, state))
}

func testConnection(r *request, c *connection.Connection) error {
	verdict, err := r.Polls.Test(r.ctx, c)
	switch {
	case err != nil:
		return err
	case verdict.OK:
		r.flash(good, r.T("connections.test_passed", "Provider", c.Spec().Name))
	case verdict.Cause != provider.CauseCredentials && verdict.Cause != provider.CauseAddress: // The page itself shows a refusal.
		r.flash(bad, r.explainVerdict(verdict))
	}
	return r.redirect(connectionPath(c))
}

func (r *request) explainVerdict(v poll.Verdict) string {
	if v.Words == "" {
		return r.cause(v.Cause)
	}
	return r.cause(v.Cause) + " " + r.T("connections.words", "Words", v.Words)
}

func rotateCallbackURL(r *request, c *connection.Connection) error {
	if _, err := r.Connections.RotateURL(r.ctx, r.Scope, c.ID); err != nil {
		return err
	}
	return r.done(connectionPath(c), r.T("connections.rotated"))
}

func retireCallbackURLs(r *request, c *connection.Connection) error {
	if _, err := r.Connections.RetireURLs(r.ctx, r.Scope, c.ID); err != nil {
		return err
	}
	return r.done(connectionPath(c), r.T("connections.retired"))
}

func deleteConnection(r *request, c *connection.Connection) error {
	if err := r.Connections.Delete(r.ctx, r.Scope, c.ID); err != nil {
		return err
	}
	return r.done("/connections", r.T("connections.deleted", "Name", c.Title()))
}

// describeConnection says what a connection's title does not.
func (r *request) describeConnection(c *connection.Connection) string {
	parts := []string{string(c.Account.Currency)}
	if c.Title() != c.Spec().Name {
		parts = slices.Insert(parts, 0, c.Spec().Name)
	}
	if c.Simulated {
		parts = append(parts, r.T("connections.simulated"))
	}
	return strings.Join(parts, " · ")
}
