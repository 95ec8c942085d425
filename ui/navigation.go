package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// maxSwitcher is the most shops that the switcher lists. The portfolio has them all.
const maxSwitcher = 12

// An area is one entry of the menu.
type area struct {
	name  string // of its icon, and of its label after "nav."
	needs tenants.Permission
	paths []string // the first is its home
}

var menu = [][]area{{
	{"dashboard", tenants.View, []string{"/dashboard"}},
	{"payments", tenants.View, []string{"/payments"}},
	{"deliveries", tenants.View, []string{"/deliveries"}},
	{"reconciliation", tenants.View, []string{"/reconciliation", "/gaps", "/statements"}},
	{"alerts", tenants.View, []string{"/alerts"}},
}, {
	{"connections", tenants.View, []string{"/connections"}},
	{"endpoints", tenants.View, []string{"/endpoints"}},
	{"keys", tenants.Configure, []string{"/keys"}},
}, {
	{"team", tenants.Administer, []string{"/team", "/invitations"}},
	{"audit", tenants.Administer, []string{"/audit"}},
	{"settings", tenants.Administer, []string{"/settings", "/organisation"}},
}}

func (r *request) within(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(r.c.Path()+"/", path+"/") })
}

// switchLink leads to the current area's home in another shop or mode, where the current record does not exist.
func (r *request) switchLink(to tenants.Access, live bool) string {
	scope := payment.Scope{Tenant: to.Tenant.ID, Live: live}
	if r.c.Path() == "/shops" && to.Tenant.ID == r.Shop.ID {
		return inScope("/shops", scope)
	}
	for _, a := range slices.Concat(menu...) {
		if r.within(a.paths...) && to.Role.Can(a.needs) {
			return inScope(a.paths[0], scope)
		}
	}
	return inScope("/dashboard", scope)
}
