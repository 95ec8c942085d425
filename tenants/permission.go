package tenants

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A Role is what a user is to a tenant.
type Role string

// The roles.
const (
	Owner     Role = "owner"
	Developer Role = "developer"
	Finance   Role = "finance"
	Viewer    Role = "viewer"
)

// Roles lists the roles, the widest first.
func Roles() []Role { return []Role{Owner, Developer, Finance, Viewer} }

// Title is the role's name for people.
func (r Role) Title() lang.Text {
	return map[Role]lang.Text{
		Owner: lang.T("Owner", "Propriétaire"), Developer: lang.T("Developer", "Développeur"),
		Finance: lang.T("Finance", "Comptabilité"), Viewer: lang.T("Viewer", "Lecteur"),
	}[r]
}

func parseRole(typed string) (Role, error) {
	role := Role(strings.ToLower(strings.TrimSpace(typed)))
	if !slices.Contains(Roles(), role) {
		return "", fault.Invalid("role", lang.T("Choose a role.", "Choisissez un rôle."))
	}
	return role, nil
}

// A Permission is one kind of thing that a role may do in a tenant.
type Permission string

// The permissions.
const (
	// View is reading payments, events, deliveries, gaps and figures, but no secret and no callback URL.
	View Permission = "view"
	// Export is downloading payments and tie-outs.
	Export Permission = "export"
	// Operate is checking a payment, replaying a delivery and running a callback again.
	Operate Permission = "operate"
	// Reconcile is importing statements, settling gaps and releasing held callbacks.
	Reconcile Permission = "reconcile"
	// Configure is seeing and changing connections, endpoints and API keys, secrets included.
	Configure Permission = "configure"
	// Administer is managing the team and the tenant itself, and reading the audit log.
	Administer Permission = "administer"
)

var grants = map[Role][]Permission{
	Owner:     {View, Export, Operate, Reconcile, Configure, Administer},
	Developer: {View, Export, Operate, Reconcile, Configure},
	Finance:   {View, Export, Operate, Reconcile},
	Viewer:    {View},
}

// Can reports whether the role has a permission. Nothing else decides what a role may do.
func (r Role) Can(p Permission) bool { return slices.Contains(grants[r], p) }

func rolesThatCan(p Permission) []Role {
	return slices.DeleteFunc(Roles(), func(r Role) bool { return !r.Can(p) })
}
