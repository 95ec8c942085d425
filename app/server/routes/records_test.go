package routes_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

// reference is on the shop's payments, so it shows when one of them leaks.
const reference = "private-order"

// records are what a route's parameters can name: one of each kind, all of one shop in live mode.
type records struct {
	t    *testing.T
	shop *apptest.Shop
	// makers are keyed by the part of the path before the parameter.
	makers map[string]func() string
	made   map[string]string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func idOf(r apptest.Response) string { return apptest.JSON[struct{ ID string }](r).ID }

func newRecords(t *testing.T, shop *apptest.Shop, holder *apptest.Visitor) *records {
	gw, ctx, boss := shop.Gateway, context.Background(), shop.Actor()
	account := shop.Connect("wave")
	shop.Merchant(apptest.Object{"retry_delays": []int{}}).Answer(http.StatusInternalServerError)
	short := account.Sale(provider.Sale{Reference: reference, Amount: payment.Money{Minor: 100, Currency: "XOF"}})
	account.Register(short)
	account.Notify(short).Want(http.StatusOK)
	gw.Drain()
	gw.Pass(5 * time.Minute)
	apptest.Eventually(t, "an alert", func() bool { return gw.Count(`SELECT count(*) FROM alerts`) > 0 })

	first := func(list string) func() string {
		return func() string {
			found := apptest.List[struct{ ID string }](shop, list)
			if len(found) == 0 {
				t.Fatalf("the shop has no record in %s", list)
			}
			return found[0].ID
		}
	}
	invite := func(email string) string {
		return path.Base(must(gw.Tenants.Invite(ctx, boss, tenants.NewInvitation{
			Organisation: shop.Tenant.Organisation, Tenants: []payment.TenantID{shop.Tenant.ID}, Email: email, Role: "viewer",
		})))
	}
	tenantKey := func() string {
		key, _, err := gw.Tenants.CreateKey(ctx, shop.Scope, "Spare")
		return must(key, err).ID.String()
	}
	r := &records{t: t, shop: shop, made: map[string]string{"connections": account.ID.String()}}
	r.makers = map[string]func() string{
		"connections":     func() string { return shop.Connect("wave").ID.String() },
		"endpoints":       func() string { return shop.Merchant().Endpoint.String() },
		"callbacks":       first(account.Path() + "/callbacks"),
		"payments":        first("/v1/payments"),
		"deliveries":      first("/v1/deliveries"),
		"gaps":            first("/v1/gaps"),
		"alerts":          first("/v1/alerts"),
		"keys":            tenantKey,
		"tenants":         shop.Tenant.ID.String,
		"operator/shops":  shop.Tenant.ID.String,
		"organisation":    shop.Tenant.Organisation.String,
		"statements":      func() string { return idOf(shop.Post(account.Path()+"/statements", "date,id,amount\n")) },
		"reconciliations": func() string { return idOf(shop.Post(account.Path()+"/reconcile", nil)) },
		"reconciliation":  account.ID.String,
		"organisation/:id/keys": func() string {
			key, _, err := gw.Tenants.CreateOrganisationKey(ctx, boss, shop.Tenant.Organisation, "Spare")
			return must(key, err).ID.String()
		},
		"members": func() string {
			user := shop.Member(tenants.Viewer).Session.User.ID
			all := must(gw.Tenants.Memberships(ctx, shop.Tenant.Place()))
			return all[slices.IndexFunc(all, func(m tenants.Member) bool { return m.User == user })].ID.String()
		},
		"team/invitations": func() string {
			return must(gw.Tenants.Offer(ctx, invite(rand.Text()+"@example.com"))).ID.String()
		},
		"operator/invitations": func() string {
			must(gw.Operator.Invite(ctx, rand.Text()))
			return must(gw.Operator.Invitations(ctx))[0].ID.String()
		},
		"devices": func() string {
			return must(gw.Tenants.SignIn(ctx, holder.Session.User.Email, apptest.Password)).ID.String()
		},
		"invitations": func() string { return invite(holder.Session.User.Email) },
		"password":    func() string { return path.Base(must(gw.Tenants.PasswordLink(ctx, holder.Session.User.Email))) },
		"verify":      func() string { return path.Base(must(gw.Tenants.VerificationLink(ctx, holder.Session.User.Email))) },
		"setup":       func() string { return path.Base(must(gw.Operator.SetupLink(ctx))) },
		"join":        func() string { return path.Base(must(gw.Operator.Invite(ctx, "Someone"))) },
	}
	return r
}

func (r *records) of(kind string) string {
	if r.made[kind] == "" {
		r.made[kind] = r.makers[kind]()
	}
	return r.made[kind]
}

// fill puts real ids in a route's path. With spare, the last is that of a new record, which the route may destroy.
func (r *records) fill(pattern string, spare bool) (string, error) {
	parts, filled := strings.Split(pattern, "/"), strings.Split(pattern, "/")
	for i, part := range parts {
		if !strings.HasPrefix(part, ":") {
			continue
		}
		kind := ""
		for from := i - 1; from > 0; from-- { // The longest key wins.
			if key := strings.Join(parts[from:i], "/"); r.makers[key] != nil {
				kind = key
			}
		}
		switch last := !strings.Contains(strings.Join(parts[i+1:], "/"), ":"); {
		case kind == "":
			return "", fmt.Errorf("cannot fill %s in %s: in records_test.go, add to makers a function under %q that makes "+
				"such a record for the shop and returns its id", part, pattern, parts[i-1])
		case spare && last:
			filled[i] = r.makers[kind]()
		default:
			filled[i] = r.of(kind)
		}
	}
	return strings.Join(filled, "/"), nil
}

// private lists what only the shop's people may see, and only in live mode.
func (r *records) private() []string {
	marks := []string{reference}
	for _, kind := range []string{"connections", "endpoints", "callbacks", "payments", "gaps", "alerts", "statements", "keys"} {
		if id := r.made[kind]; id != "" {
			marks = append(marks, id)
		}
	}
	return marks
}

// destroys reports whether a route ends the record that it names.
func destroys(method, pattern string) bool {
	return method == http.MethodDelete ||
		method == http.MethodPost && slices.Contains([]string{"delete", "revoke", "remove", "withdraw", "signout"}, path.Base(pattern))
}
