package ui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// maxIndented is the longest body that is laid out for reading.
const maxIndented = 4 << 10

const anyCallback ledger.CallbackState = "all"

var callbackTabs = []ledger.CallbackState{ledger.Unsettled, ledger.Rejected, ledger.Held, ledger.Unplaced, ledger.Unreadable, anyCallback}

func callbackRoutes() []Route {
	return []Route{
		get("/connections/:id/callbacks", tenants.View, onConnection(listCallbacks)),
		post("/connections/:id/callbacks/rerun", tenants.Operate, "callback.rerun", onConnection(rerunCallbacks)),
		get("/connections/:id/callbacks/:callback", tenants.View, onConnection(showCallback)),
		post("/connections/:id/callbacks/:callback/rerun", tenants.Operate, "callback.rerun", onConnection(rerunCallback)),
		post("/connections/:id/callbacks/:callback/release", tenants.Reconcile, "callback.release", onConnection(releaseCallback)),
	}
}

func (r *request) callbackID() payment.CallbackID {
	return id.Parse[payment.CallbackID](r.param("callback"))
}

func callbackPath(callback ledger.Callback) string {
	return "/connections/" + callback.ConnectionID.String() + "/callbacks/" + callback.ID.String()
}

func callbackStateTone(state ledger.CallbackState) tone {
	switch state {
	case ledger.Applied:
		return good
	case ledger.Ignored:
		return neutral
	case ledger.Rejected, ledger.Unreadable:
		return bad
	}
	return warning
}

func listCallbacks(r *request, c *connection.Connection) error {
	chosen := ledger.CallbackState(cmp.Or(r.query("state"), string(ledger.Unsettled)))
	if !slices.Contains(callbackTabs, chosen) {
		return fault.ErrNotFound
	}
	state := chosen
	if chosen == anyCallback {
		state = ""
	}
	callbacks, err := r.Ledger.Callbacks(r.ctx, c.ID, state, r.paging())
	if err != nil {
		return err
	}
	return r.render(callbacksPage(r, c, chosen, callbacks))
}

func showCallback(r *request, c *connection.Connection) error {
	callback, err := r.Ledger.Callback(r.ctx, c.ID, r.callbackID())
	if err != nil {
		return err
	}
	var body string
	// A rejected one may hold the right secret, which cannot be hidden while the connection has the wrong one.
	if callback.State != ledger.Rejected || r.can(tenants.Configure) {
		if body, err = r.Ingress.Body(c, callback); err != nil {
			return err
		}
	}
	var indented bytes.Buffer
	if len(body) <= maxIndented && !payment.TooDeep([]byte(body)) && json.Indent(&indented, []byte(body), "", "  ") == nil {
		body = indented.String()
	}
	return r.render(callbackPage(r, c, callback, body))
}

func rerunCallbacks(r *request, c *connection.Connection) error {
	settled, err := r.Ingress.RerunAll(r.ctx, c)
	if err != nil {
		return err
	}
	if r.flash(good, r.N("callbacks.settled", settled)); settled == 0 {
		r.flash(warning, r.T("callbacks.unchanged"))
	}
	return r.redirect(connectionPath(c) + "/callbacks")
}

func rerunCallback(r *request, c *connection.Connection) error {
	return r.afterRerun(r.Ingress.Rerun(r.ctx, c, r.callbackID()))
}

func releaseCallback(r *request, c *connection.Connection) error {
	return r.afterRerun(r.Ingress.Release(r.ctx, c, r.callbackID(), r.Session.User.Email))
}

func (r *request) afterRerun(callback ledger.Callback, err error) error {
	if err != nil {
		return err
	}
	r.subject = callback.ID.String()
	if r.flash(good, r.N("callbacks.settled", 1)); !callback.State.Settled() {
		r.flash(warning, r.T("callbacks.unchanged"))
	}
	return r.redirect(callbackPath(callback))
}
