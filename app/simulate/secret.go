package simulate

import (
	"maps"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// LacksSecret reports whether a connection, test or live, would refuse even a genuine callback, because the secret
// to check it with has not been entered.
func LacksSecret(c *connection.Connection) bool {
	open := *c
	open.Account.Settings = maps.Clone(c.Account.Settings)
	for _, field := range c.Spec().Fields {
		if field.Type == provider.FieldNetworks { // The fake does not call from the provider's addresses.
			delete(open.Account.Settings, field.Name)
		}
	}
	return rehearse(&open, payment.Succeeded) == refused
}
