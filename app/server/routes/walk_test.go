// Package routes_test tries every route that the router has as every kind of caller.
package routes_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

// A caller sends a request as one person or with one key.
type caller struct {
	name string
	send func(method, path string, route fiber.Route) apptest.Response
	// blind is set for those who must see none of the shop's live records, and trusted for those who may see secrets.
	blind, trusted bool
}

// An outcome is what a caller must get.
type outcome string

const (
	served    outcome = "to be served"
	signIn    outcome = "to be sent to sign in"
	noKey     outcome = "401"
	forbidden outcome = "403"
	notFound  outcome = "404"
	refused   outcome = "to be refused"
	harmless  outcome = "an answer that gives nothing away"
)

func (o outcome) met(r apptest.Response) bool {
	toSignIn := strings.HasPrefix(r.Header.Get("Location"), "/signin")
	switch o {
	case served: // Bodies are not always right, so 409 and 422 count: both come after the checks on access.
		return !toSignIn && r.Status > 0 && r.Status < 500 && !slices.Contains([]int{401, 403, 404, 405}, r.Status)
	case signIn:
		return toSignIn
	case refused:
		return toSignIn || r.Status/100 == 4
	case harmless:
		return r.Status > 0 && r.Status < 500
	}
	return string(o) == fmt.Sprint(r.Status)
}

// A trial is one caller on one route.
type trial struct {
	caller
	want outcome
	// path replaces the one that names the shop's records.
	path string
}

type walk struct {
	*records
	stranger, holder, operator, outsider, intruder, otherMode, boss caller
	roles                                                           map[tenants.Role]caller
	holderID                                                        tenants.UserID
	keys                                                            keys
}

func newWalk(t *testing.T) *walk {
	gw := apptest.New(t)
	shop, other := gw.Shop("SN"), gw.Shop("SN")
	boss, outsider := shop.Visitor(), other.Visitor()
	holder, operator := gw.Newcomer("holder@example.com"), gw.Newcomer("operator@example.com")
	apptest.Must(t, gw.Operator.Appoint(t.Context(), path.Base(must(gw.Operator.SetupLink(t.Context()))), operator.Session.User))
	w := &walk{
		records:   newRecords(t, shop, holder),
		stranger:  browsing("a stranger", gw.Visitor(), shop).unseeing(),
		holder:    browsing("a user with no shop", holder, nil),
		operator:  browsing("the operator", operator, nil),
		outsider:  browsing("another tenant's owner", outsider, other).unseeing(),
		intruder:  browsing("another tenant's owner who names the shop", outsider, shop).unseeing(),
		otherMode: browsing("the owner in the other mode", boss, shop.OtherMode()).unseeing(),
		boss:      browsing("the organisation's owner", boss, shop),
		holderID:  holder.Session.User.ID,
		roles:     map[tenants.Role]caller{},
		keys:      newKeys(t, shop, other),
	}
	w.boss.trusted, w.otherMode.trusted, w.outsider.trusted = true, true, true
	for _, role := range tenants.Roles() {
		member := browsing("the shop's "+string(role), shop.Member(role), shop)
		member.trusted = role == tenants.Owner || role == tenants.Developer
		w.roles[role] = member
	}
	return w
}

func (c caller) unseeing() caller {
	c.blind = true
	return c
}

// open are the routes that are neither a page nor an API call. Callbacks prove themselves, which ingress tests.
var open = []string{"/healthz", "/readyz", "/static/:name", "/c/*", "/c/:token/:route?"}

func (w *walk) trials(route fiber.Route) ([]trial, error) {
	switch {
	case slices.Contains(open, route.Path), strings.HasPrefix(route.Path, "/openapi"):
		if route.Method == http.MethodConnect {
			return nil, nil
		}
		return []trial{{w.stranger, harmless, route.Path}}, nil
	case strings.HasPrefix(route.Path, "/v1/"):
		return w.keys.trials(route), nil
	}
	return w.pageTrials(route)
}

func (w *walk) try(route fiber.Route, one trial) {
	var err error
	if one.path == "" {
		if one.path, err = w.fill(route.Path, one.want == served && destroys(route.Method, route.Path)); err != nil {
			w.t.Fatal(err)
		}
	}
	got := one.send(route.Method, one.path, route)
	if !one.want.met(got) {
		hint := ""
		if got.Status == http.StatusUnprocessableEntity || got.Status == http.StatusBadRequest {
			hint = " (if the body is at fault, give the route one in api_test.go or pages_test.go)"
		}
		w.t.Errorf("%s %s: %s got %d %s, want %s%s", route.Method, route.Path, one.name, got.Status, got.Header.Get("Location"), one.want, hint)
	}
	var hidden []string
	if one.blind {
		hidden = w.private()
	}
	if !one.trusted {
		hidden = slices.Concat(hidden, w.shop.Gateway.Logs.Secrets())
	}
	for _, text := range hidden {
		if bytes.Contains(got.Body, []byte(text)) && !strings.Contains(one.path, text) {
			w.t.Errorf("%s %s: %s was shown %q", route.Method, route.Path, one.name, text)
		}
	}
}

func TestEveryRouteServesItsOwnCallersAndNobodyElse(t *testing.T) {
	t.Parallel()
	w := newWalk(t)
	gw := w.shop.Gateway
	routes := gw.Router(server.Roles()).GetRoutes(true)
	plan, count := make([][]trial, len(routes)), 0
	for i, route := range routes {
		var err error
		if plan[i], err = w.trials(route); err == nil && !slices.Contains(open, route.Path) {
			_, err = w.fill(route.Path, false)
		}
		if count += len(plan[i]); err != nil {
			t.Error(err)
		}
	}
	if t.Failed() {
		return
	}
	// Those who must be refused go first, so that each record is whole when they try it, and is then seen to be there.
	deeds := func() int {
		return gw.Count(`SELECT count(*) FROM audit_entries WHERE tenant_id = $1 AND live IS NOT false`, w.shop.Tenant.ID)
	}
	before := deeds()
	for _, rightful := range []bool{false, true} {
		for i, route := range routes {
			for _, one := range plan[i] {
				if (one.want == served) == rightful {
					w.try(route, one)
				}
			}
		}
		if !rightful {
			apptest.Equal(t, "audit entries left by those who were refused", deeds()-before, 0)
			apptest.Equal(t, "devices of the user with no shop", len(must(gw.Tenants.Devices(t.Context(), w.holderID))), 2)
		}
	}
	t.Logf("%d requests to %d routes", count, len(routes))

	if _, err := w.fill("/refunds/:id", false); err == nil || !strings.Contains(err.Error(), `under "refunds"`) {
		t.Errorf("a route that names an unknown kind of record gives: %v", err)
	}
}
