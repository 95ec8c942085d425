package secret_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
)

func TestTheSecretKeyIsRotatedWhileProcessesServe(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	shop := g.Shop("SN")
	wave, merchant := shop.Connect("wave"), shop.Merchant()
	ctx, old, next := t.Context(), *g.Options.SecretKey, secret.NewKey()
	pay := func() { wave.Notify(wave.Sale(provider.Sale{})).Want(http.StatusOK) }

	apptest.Equal(t, "a stranger adds a key", errors.Is(secret.AddKey(ctx, g.DB.Gorm, next, next), secret.ErrWrongKey), true)
	apptest.Must(t, secret.AddKey(ctx, g.DB.Gorm, old, next))
	_, err := secret.RetireKeys(ctx, g.DB.Gorm, old)
	apptest.Equal(t, "the old key retires the new", errors.Is(err, secret.ErrNotNewest), true)
	g.Restart() // not yet rolled
	g.Options.SecretKey = &next
	rolled := g.Sibling()
	pay()
	retired, err := secret.RetireKeys(ctx, g.DB.Gorm, next)
	apptest.Must(t, err)
	apptest.Equal(t, "keys retired", retired, 1)
	pay()
	rolled.Stop()
	g.Restart()
	pay()

	merchant.WantEvents(payment.PaymentSucceeded, payment.PaymentSucceeded, payment.PaymentSucceeded)
	_, err = secret.Unlock(ctx, g.DB.Gorm, old)
	apptest.Equal(t, "the old key is refused", errors.Is(err, secret.ErrWrongKey), true)
}
