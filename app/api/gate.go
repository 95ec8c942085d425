package api

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/tenants"
)

// Each process counts these for itself, in memory and by the real clock.
var (
	keyRate     = limit.Rule{Name: "API calls", Count: 10_000, Per: 10 * time.Second}
	failureRate = limit.Rule{Name: "API calls without a key", Count: 300, Per: time.Minute}
)

var (
	errNoKey           = fiber.NewError(fiber.StatusUnauthorized, "Send an API key in the header Authorization: Bearer <key>.")
	errTenantKey       = fiber.NewError(fiber.StatusForbidden, "This call takes an organisation's key, not a tenant's.")
	errOrganisationKey = fiber.NewError(fiber.StatusForbidden, "An organisation's key can call only /v1/tenants. Use one of the tenant's keys.")
)

type callerKey struct{}

// A caller is the API key behind a request.
type caller struct {
	tenants.Key
	address netip.Addr
}

// person is how the caller is named in what it accepts or releases.
func (c caller) person() string { return "API key " + c.Label() }

func (c caller) actor() tenants.Actor {
	return tenants.Actor{Key: c.ID, Name: c.Label(), Address: c.address}
}

// forOrganisations reports whether a path takes an organisation's key. Like the router, it ignores case.
func forOrganisations(path string) bool {
	return strings.HasPrefix(strings.ToLower(path)+"/", "/v1/tenants/")
}

// A gate lets a call through if it has a key of the right kind, within that key's rate.
type gate struct {
	*app.Services
	keys, failures *limit.Local
}

func newGate(services *app.Services, perKey, failuresPerAddress limit.Rule) gate {
	return gate{services, limit.NewLocal(perKey, time.Now), limit.NewLocal(failuresPerAddress, time.Now)}
}

func (g gate) admit(c *fiber.Ctx) error {
	who, err := g.identify(c)
	if wait := limit.RetryAfter(err); wait > 0 {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(wait))
	}
	if err != nil {
		return err
	}
	switch wanted, held := forOrganisations(c.Path()), !who.Organisation.IsZero(); {
	case wanted && !held:
		return errTenantKey
	case held && !wanted:
		return errOrganisationKey
	}
	c.SetUserContext(context.WithValue(c.UserContext(), callerKey{}, who))
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.Next()
}

// identify counts an address only once its key has failed: many backends share one, and a neighbour's mistakes
// must not shut out a good key.
func (g gate) identify(c *fiber.Ctx) (who caller, err error) {
	who.address, err = g.Proxies.Client(c), errNoKey
	if scheme, text, _ := strings.Cut(strings.TrimSpace(c.Get(fiber.HeaderAuthorization)), " "); strings.EqualFold(scheme, "Bearer") {
		who.Key, err = g.Tenants.Authenticate(c.UserContext(), text)
	}
	switch {
	case errors.Is(err, errNoKey), errors.Is(err, tenants.ErrBadKey):
		c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		return who, cmp.Or(g.failures.Take(limit.Address(who.address)), err)
	case err != nil:
		return who, err
	}
	return who, g.keys.Take(limit.ID(who.ID))
}
