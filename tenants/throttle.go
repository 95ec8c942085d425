package tenants

import (
	"context"
	"net/netip"
	"time"

	"github.com/pokea-gateway/pokea/app/limit"
)

// A client's limits are generous because a mobile network puts many people behind one address.
var (
	signUpsByClient = limit.Rule{Name: "sign-ups", Count: 30, Per: time.Hour}
	takenByClient   = limit.Rule{Name: "sign-ups with a taken address", Count: 10, Per: time.Hour}
	resetsByClient  = limit.Rule{Name: "password resets", Count: 30, Per: time.Hour}
)

// These count wrong guesses only. One client alone cannot spend what an account is allowed, and a device that has
// signed in before is counted apart from strangers.
var (
	guessesByClient        = limit.Rule{Name: "passwords from a client", Count: 200, Per: time.Hour}
	guessesByClientAccount = limit.Rule{Name: "passwords from a client for an account", Count: 10, Per: time.Hour}
	guessesByAccount       = limit.Rule{Name: "passwords for an account", Count: 40, Per: time.Hour}
	guessesByKnownDevice   = limit.Rule{Name: "passwords from known devices", Count: 10, Per: time.Hour}
	confirmations          = limit.Rule{Name: "current passwords", Count: 10, Per: time.Hour}
	codeGuesses            = limit.Rule{Name: "second-factor codes", Count: 6, Per: time.Hour}
)

// A Client is the browser that a request came from.
type Client struct {
	Address netip.Addr
	Agent   string // the User-Agent header
	Pass    string // what [Store.Pass] gave this browser earlier, if anything
}

type clientKey struct{}

// WithClient has what is done under a context counted against a client's limits, and has the sessions that it
// opens name that client. Every page that signs someone in needs it; the operator's commands do not.
func WithClient(ctx context.Context, client Client) context.Context {
	return context.WithValue(ctx, clientKey{}, client)
}

func clientOf(ctx context.Context) (Client, bool) {
	client, ok := ctx.Value(clientKey{}).(Client)
	return client, ok
}

// fromClient is one use of a rule by the context's client, or none if there is no client.
func fromClient(ctx context.Context, rule limit.Rule, keys ...limit.Key) []limit.Use {
	client, ok := clientOf(ctx)
	if !ok {
		return nil
	}
	return []limit.Use{rule.For(append(keys, limit.Address(client.Address))...)}
}

// checkPassword returns wrong for a wrong password, and counts only that against the limits.
func (s *Store) checkPassword(ctx context.Context, user userRow, password string, wrong error, uses ...limit.Use) error {
	if err := s.limits.Take(ctx, uses...); err != nil {
		return err
	}
	right, err := s.hasher.matches(ctx, password, user.PasswordHash)
	if err != nil {
		return err
	}
	if !right {
		return wrong
	}
	return s.limits.Refund(ctx, uses...)
}
