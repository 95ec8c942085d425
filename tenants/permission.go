package tenants

import "slices"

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
