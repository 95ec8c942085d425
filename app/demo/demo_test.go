package demo_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/demo"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/server"
)

func TestTheDemoShowsItsPastOnSigningInAndGoesOn(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	g.Restart(server.Web)
	d, err := demo.Start(t.Context(), g.Server, demo.Options{Days: 4, Language: lang.English})
	apptest.Must(t, err)
	defer d.Close()

	session, err := g.Tenants.SignIn(t.Context(), demo.Email, d.Password)
	apptest.Must(t, err)
	g.VisitorWith(session).Get("/dashboard").Want(http.StatusOK, "Épicerie du Baobab", "Wave", "Orange Money", "1 open gap").Lacks("No payments")

	shops, err := g.Tenants.Reachable(t.Context(), session.User.ID)
	apptest.Must(t, err)
	var kinds []payment.GapKind
	var dead []bool
	for _, shop := range shops {
		scope := payment.Scope{Tenant: shop.Tenant.ID}
		gaps, err := g.Gaps.List(t.Context(), scope, gap.Filter{}, database.Paging{})
		apptest.Must(t, err)
		for _, found := range gaps.Data {
			if found.Kind != payment.GapUndelivered {
				kinds = append(kinds, found.Kind)
			}
		}
		backlog, err := g.Deliveries.Backlog(t.Context(), scope)
		apptest.Must(t, err)
		dead = append(dead, backlog.Dead > 0)
	}
	if !slices.Equal(kinds, []payment.GapKind{payment.GapMissingAtProvider, payment.GapMissingHere}) || !slices.Equal(dead, []bool{false, true, false}) {
		t.Errorf("got the gaps %v and dead letters in %v", kinds, dead)
	}
	apptest.Equal(t, "connections that could dial", g.Count(`SELECT count(*) FROM connections WHERE live OR NOT simulated`), 0)
	apptest.Equal(t, "first attempts that lag their events", g.Count(`SELECT count(*) FROM attempts JOIN deliveries d ON d.id = delivery_id
		WHERE number = 1 AND at > d.created_at + '1 hour' AND NOT lined_up`), 0)

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		d.Trickle(ctx)
		close(stopped)
	}()
	apptest.Eventually(t, "a live payment", func() bool {
		g.Clock.Advance(time.Second)
		return g.Count(`SELECT count(*) FROM payments WHERE status = 'succeeded' AND created_at >= $1`, apptest.Epoch) > 0
	})
	stop()
	<-stopped
}
