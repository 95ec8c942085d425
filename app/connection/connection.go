// Package connection keeps each tenant's provider accounts: their encrypted settings and their callback URLs.
package connection

import (
	"cmp"
	"errors"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// DefaultRoute names the callback URL of a provider that has only one.
const DefaultRoute = "default"

// A Connection is one provider account of one tenant, in one mode. It is shared, and never changed in place.
type Connection struct {
	ID       payment.ConnectionID
	Scope    payment.Scope
	Name     string
	Provider provider.Provider
	Account  provider.Account
	Zone     *time.Location // the tenant's
	// StartsAt is when Pokea's responsibility begins: older lines of listings and statements announce nothing.
	StartsAt  time.Time
	CreatedAt time.Time
	Deleted   bool
	// Simulated says that the credentials are made up, so the provider's fake answers every call.
	Simulated bool

	publicURL string
	tokens    []string // the newest first
}

// Spec describes the connection's provider.
func (c *Connection) Spec() *provider.Spec { return c.Provider.Spec() }

// Title is what to call the connection on a page.
func (c *Connection) Title() string { return cmp.Or(c.Name, c.Spec().Name) }

// Poller returns the provider's look-up, if it has one and the connection has the credentials for it.
func (c *Connection) Poller() (provider.Poller, bool) {
	poller, ok := c.Provider.(provider.Poller)
	return poller, ok && poller.CanLookUp(c.Account)
}

// Lister is Poller for the provider's listing.
func (c *Connection) Lister() (provider.Lister, bool) {
	lister, ok := c.Provider.(provider.Lister)
	return lister, ok && lister.CanList(c.Account)
}

// LacksSecret reports whether no callback can be checked yet, because the secret for that has not been entered.
func (c *Connection) LacksSecret() bool {
	receiver, receives := c.Provider.(provider.Receiver)
	if !receives {
		return false
	}
	_, err := receiver.Verify(c.Account, &provider.Callback{})
	return errors.Is(err, provider.RefusalNoSecret)
}

// Book returns what the payment rules need to know of the connection.
func (c *Connection) Book() payment.Connection {
	rules := c.Spec().Rules
	if rules.Twins {
		// Without a look-up a push succeeds only by its callback, which has both ids.
		_, rules.Twins = c.Poller()
	}
	return payment.Connection{ID: c.ID, Scope: c.Scope, Provider: c.Spec().ID, Rules: rules, Zone: c.Zone}
}

// CallbackURLs returns the URLs to give the provider, by name. A provider that sends no callbacks has none.
func (c *Connection) CallbackURLs() map[string]string {
	urls := map[string]string{}
	if _, receives := c.Provider.(provider.Receiver); !receives {
		return urls
	}
	base := c.publicURL + "/c/" + c.tokens[0]
	for _, route := range c.Spec().Callbacks.Routes {
		urls[route] = base + "/" + route
	}
	if len(urls) == 0 {
		urls[DefaultRoute] = base
	}
	return urls
}

// OldURLs is the number of earlier callback URLs that still work.
func (c *Connection) OldURLs() int { return len(c.tokens) - 1 }

// PublicSettings returns the settings that may be read back, and the names of the secrets that are set.
func (c *Connection) PublicSettings() (values provider.Settings, secrets []string) {
	values, secrets = provider.Settings{}, []string{}
	for _, field := range c.Spec().Fields {
		if value, set := c.Account.Settings[field.Name]; set && field.Type == provider.FieldSecret {
			secrets = append(secrets, field.Name)
		} else if set {
			values[field.Name] = value
		}
	}
	return values, secrets
}

// Hide removes the connection's own secrets from text that a provider sent.
func (c *Connection) Hide(text []byte) []byte {
	_, names := c.PublicSettings()
	for _, name := range names {
		text = provider.Hide(text, c.Account.Settings[name])
	}
	return provider.Hide(text, c.tokens...)
}

// Redact returns a callback's body as it may be shown or passed on.
func (c *Connection) Redact(body []byte) []byte {
	if redactor, ok := c.Provider.(provider.Redactor); ok {
		body = redactor.Redact(body)
	}
	return c.Hide(body)
}
