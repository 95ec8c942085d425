package api

import (
	"context"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A Connection is one provider account.
type Connection struct {
	ID           payment.ConnectionID `json:"id"`
	Livemode     bool                 `json:"livemode"`
	Provider     payment.ProviderID   `json:"provider"`
	Name         string               `json:"name"`
	Currency     payment.Currency     `json:"currency"`
	CallbackURLs map[string]string    `json:"callback_urls" doc:"To give the provider. Keep them secret."`
	OldURLs      int                  `json:"old_urls" doc:"How many earlier callback URLs still work."`
	Settings     provider.Settings    `json:"settings" doc:"Those that are not secret."`
	SecretsSet   []string             `json:"secrets_set" nullable:"false" doc:"The names of the secrets that are set. Their values are never read back."`
	Simulated    bool                 `json:"simulated" doc:"Its credentials are made up, and a fake provider answers."`
	StartsAt     time.Time            `json:"starts_at"`
	CreatedAt    time.Time            `json:"created_at"`
}

// ConnectionChanges are the fields that creating and changing a connection share.
type ConnectionChanges struct {
	Name     *string    `json:"name,omitzero"`
	Currency *string    `json:"currency,omitzero" doc:"For callbacks that name none. By default the tenant's."`
	Settings Settings   `json:"settings,omitzero" doc:"The reference lists each provider's under Providers. Merged into the present ones; an empty value removes one."`
	StartsAt *time.Time `json:"starts_at,omitzero" doc:"Older lines of listings and statements announce nothing. By default now."`
}

// NewConnection is the body that creates a connection.
type NewConnection struct {
	Provider string `json:"provider"`
	ConnectionChanges
}

func (c ConnectionChanges) changes() connection.Changes {
	return connection.Changes{Name: c.Name, Currency: c.Currency, Settings: c.Settings.Settings, StartsAt: c.StartsAt}
}

func showConnection(c *connection.Connection, err error) (Connection, error) {
	if err != nil {
		return Connection{}, err
	}
	return connectionView(c), nil
}

func connectionView(c *connection.Connection) Connection {
	settings, secrets := c.PublicSettings()
	return Connection{
		ID: c.ID, Livemode: c.Scope.Live, Provider: c.Spec().ID, Name: c.Title(), Currency: c.Account.Currency,
		CallbackURLs: c.CallbackURLs(), OldURLs: c.OldURLs(), Settings: settings, SecretsSet: secrets, Simulated: c.Simulated,
		StartsAt: c.StartsAt, CreatedAt: c.CreatedAt,
	}
}

func connectionID(text string) payment.ConnectionID { return id.Parse[payment.ConnectionID](text) }

func (a *api) connection(ctx context.Context, who caller, text string) (*connection.Connection, error) {
	return a.Connections.Get(ctx, who.Scope, connectionID(text))
}

func (a *api) connections() {
	const tag = "Connections"
	route(a, operation{"POST /v1/connections", "createConnection", tag, "Connect a provider account", http.StatusCreated},
		func(ctx context.Context, who caller, in *reply[NewConnection]) (Connection, error) {
			return showConnection(a.Connections.Create(ctx, who.Scope, in.Body.Provider, in.Body.changes()))
		})
	route(a, operation{"GET /v1/connections", "listConnections", tag, "List connections, oldest first", 0},
		func(ctx context.Context, who caller, in *database.Paging) (database.Page[Connection], error) {
			all, err := a.Connections.List(ctx, who.Scope)
			if err != nil {
				return database.Page[Connection]{}, err
			}
			return pageOf(all, *in, func(c **connection.Connection) string { return (*c).ID.String() },
				func(c **connection.Connection) Connection { return connectionView(*c) })
		})
	route(a, operation{"GET /v1/connections/{id}", "getConnection", tag, "Get a connection", 0},
		func(ctx context.Context, who caller, in *ByID) (Connection, error) {
			return showConnection(a.connection(ctx, who, in.ID))
		})
	route(a, operation{"PATCH /v1/connections/{id}", "updateConnection", tag, "Change a connection, and run its unsettled callbacks again", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Body ConnectionChanges
		}) (Connection, error) {
			c, _, err := a.Ingress.Amend(ctx, who.Scope, connectionID(in.ID), in.Body.changes())
			return showConnection(c, err)
		})
	routeEmpty(a, operation{"DELETE /v1/connections/{id}", "deleteConnection", tag, "Delete a connection; its payments stay", 0},
		func(ctx context.Context, who caller, in *ByID) error {
			return a.Connections.Delete(ctx, who.Scope, connectionID(in.ID))
		})
	route(a, operation{"POST /v1/connections/{id}/rotate-url", "rotateCallbackURL", tag, "Make new callback URLs; the old ones go on working", 0},
		func(ctx context.Context, who caller, in *ByID) (Connection, error) {
			return showConnection(a.Connections.RotateURL(ctx, who.Scope, connectionID(in.ID)))
		})
	route(a, operation{"POST /v1/connections/{id}/retire-urls", "retireCallbackURLs", tag, "Close all callback URLs but the newest", 0},
		func(ctx context.Context, who caller, in *ByID) (Connection, error) {
			return showConnection(a.Connections.RetireURLs(ctx, who.Scope, connectionID(in.ID)))
		})
	route(a, operation{"POST /v1/connections/{id}/test", "testConnection", tag, "Try the credentials at the provider", 0},
		func(ctx context.Context, who caller, in *ByID) (poll.Verdict, error) {
			c, err := a.connection(ctx, who, in.ID)
			if err != nil {
				return poll.Verdict{}, err
			}
			return a.Polls.Test(ctx, c)
		})
}
