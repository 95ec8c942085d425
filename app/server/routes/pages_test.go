package routes_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/ui"
)

// form is what every POST sends. Its currency is wrong on purpose: no connection can be saved with it, so each
// keeps the base_url of its fake.
var form = url.Values{"name": {"Walk"}, "role": {"viewer"}, "action": {"dismiss"}, "provider": {"wave"}, "currency": {"none"}}

// A page that asks for no permission on a shop must be in one of these lists, or under /operator, /organisation or /team.
var (
	public   = []string{"/", "/signup", "/signin", "/signin/code", "/password", "/reference"}
	personal = []string{"/account", "/verify", "/alerts/mail", "/shops", "/signout"}
)

// browsing is a browser whose every request names a shop and its mode, if one is given.
func browsing(name string, v *apptest.Visitor, shop *apptest.Shop) caller {
	v.Client.CheckRedirect = apptest.HTTP.CheckRedirect
	query, fields := url.Values{"provider": {"wave"}, "total": {"1"}}, maps.Clone(form)
	if shop != nil {
		for prefix, values := range map[string]url.Values{"": query, "_": fields} {
			values.Set(prefix+"shop", shop.Tenant.ID.String())
			values.Set(prefix+"mode", map[bool]string{true: "live", false: "test"}[shop.Scope.Live])
		}
	}
	return caller{name: name, send: func(method, path string, _ fiber.Route) apptest.Response {
		if method != http.MethodPost {
			return v.Send(method, path+"?"+query.Encode(), "", nil).Response
		}
		// An upload has its fields in the URL.
		return v.Send(method, path+"?"+fields.Encode(), fiber.MIMEApplicationForm, strings.NewReader(fields.Encode())).Response
	}}
}

func under(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path+"/", prefix+"/") })
}

func (w *walk) pageTrials(route fiber.Route) ([]trial, error) {
	pages := ui.Routes()
	i := slices.IndexFunc(pages, func(page ui.Route) bool {
		return page.Path == route.Path && page.Method == strings.Replace(route.Method, http.MethodHead, http.MethodGet, 1)
	})
	if i < 0 {
		return nil, fmt.Errorf("%s %s is neither in ui.Routes nor under /v1: if anyone may call it, add it to open", route.Method, route.Path)
	}
	page := pages[i]
	if page.Method == http.MethodPost && (page.Action == "" || page.Needs == tenants.View) {
		return nil, fmt.Errorf("POST %s must name an action for the audit log, and must not be open to viewers", route.Path)
	}
	trials, err := w.callersOf(page, len(route.Params) > 0)
	if page.Needs != ui.Anyone {
		trials = append(trials, trial{w.stranger, signIn, ""})
	}
	if route.Method == http.MethodHead { // It has the handler of its GET.
		trials = trials[max(len(trials)-1, 0):]
	}
	return trials, err
}

func (w *walk) callersOf(page ui.Route, namesRecord bool) ([]trial, error) {
	switch path := page.Path; {
	case page.Needs != ui.Anyone && page.Needs != ui.SignedIn:
		foreign := harmless
		if namesRecord {
			foreign = notFound
		}
		otherMode := trial{w.otherMode, foreign, ""}
		otherMode.blind = !under(path, "/audit", "/settings/data") // These cover both modes.
		return w.inEachRole(page.Needs, forbidden, trial{w.boss, served, ""}, trial{w.intruder, notFound, ""},
			trial{w.outsider, foreign, ""}, otherMode, trial{w.operator, forbidden, ""}), nil

	case strings.Contains(path, ":token"):
		holder := w.stranger
		if page.Needs == ui.SignedIn || under(path, "/verify") {
			holder = w.holder
		}
		trials := []trial{{holder, served, ""}}
		if page.Method == http.MethodPost {
			trials = append(trials, trial{holder, refused, strings.Replace(path, ":token", "MADEUP", 1)})
		}
		if page.Needs == ui.SignedIn {
			trials = append(trials, trial{w.outsider, refused, ""})
		}
		if path == "/invitations/:token/join" { // The holder has spent the link by now.
			trials[0].want = harmless
		}
		return trials, nil

	case page.Needs == ui.Anyone && slices.Contains(public, path):
		return []trial{{w.stranger, harmless, ""}}, nil

	case page.Needs == ui.SignedIn && under(path, "/operator"):
		return w.inEachRole("", notFound, trial{w.operator, served, ""}, trial{w.boss, notFound, ""}, trial{w.outsider, notFound, ""}), nil

	case page.Needs == ui.SignedIn && under(path, "/organisation"):
		return w.inEachRole("", notFound, trial{w.boss, served, ""}, trial{w.outsider, notFound, ""}, trial{w.operator, notFound, ""}), nil

	case page.Needs == ui.SignedIn && under(path, "/team"):
		return w.inEachRole(tenants.Administer, forbidden,
			trial{w.boss, served, ""}, trial{w.outsider, notFound, ""}, trial{w.intruder, notFound, ""}, trial{w.operator, notFound, ""}), nil

	case page.Needs == ui.SignedIn && path == "/signout":
		return []trial{{browsing("a user who leaves", w.shop.Gateway.Newcomer("leaver@example.com"), nil), signIn, ""}}, nil

	case page.Needs == ui.SignedIn && under(path, personal...) && namesRecord:
		return []trial{{w.holder, served, ""}, {w.outsider, harmless, ""}}, nil

	case page.Needs == ui.SignedIn && under(path, personal...):
		return []trial{{w.holder, served, ""}, {w.roles[tenants.Viewer], served, ""}, {w.outsider, harmless, ""}, {w.intruder, harmless, ""}}, nil
	}
	return nil, fmt.Errorf("%s %s needs no permission on a shop: in pages_test.go, say who may use it", page.Method, page.Path)
}

// inEachRole adds to some trials the shop's members, who are served if their role has the permission.
func (w *walk) inEachRole(needs tenants.Permission, otherwise outcome, trials ...trial) []trial {
	for _, role := range tenants.Roles() {
		want := otherwise
		if role.Can(needs) {
			want = served
		}
		trials = append(trials, trial{w.roles[role], want, ""})
	}
	return trials
}
