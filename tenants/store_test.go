package tenants_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/tenants"
)

const password = "mot de passe écrit"

type world struct {
	*tenants.Store
	t       *testing.T
	db      *database.DB
	box     *secret.Box
	elapsed atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{t: t, db: services.DB(t), box: secret.NewBox(secret.NewKey())}
	w.Store = tenants.New(w.db, w.box, w.now)
	return w
}

func (w *world) now() time.Time {
	return time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC).Add(time.Duration(w.elapsed.Load()))
}

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) create(owner string, organisation tenants.OrganisationID) tenants.Created {
	w.t.Helper()
	created, err := w.CreateTenant(w.t.Context(), tenants.NewTenant{Name: "Shop", Country: "SN", OwnerEmail: owner, Organisation: organisation})
	w.ok(err)
	return created
}

func (w *world) shop(owner string) tenants.Created {
	w.t.Helper()
	return w.create(owner, tenants.OrganisationID{})
}

func (w *world) signUp(email string) (tenants.Session, tenants.Tenant) {
	w.t.Helper()
	session, tenant, err := w.SignUp(w.t.Context(), tenants.NewAccount{Email: email, Password: password, Name: "Duka", Country: "KE"})
	w.ok(err)
	return session, tenant
}

func (w *world) count(table string) (n int64) {
	w.t.Helper()
	w.ok(w.db.Gorm.Table(table).Count(&n).Error)
	return n
}

func wantFault(t *testing.T, err error, kind fault.Kind, field string) {
	t.Helper()
	if e, ok := fault.As(err); !ok || e.Kind != kind || e.Field != field || e.Message.FR == "" {
		t.Errorf("got %v, want a fault of kind %d on %q", err, kind, field)
	}
}
