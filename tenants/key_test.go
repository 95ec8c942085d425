package tenants_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestKeyBelongsToOneTenantAndOneMode(t *testing.T) {
	w := newWorld(t)
	shop := w.shop("a@shop.example")
	for text, live := range map[string]bool{shop.TestKey: false, shop.LiveKey: true} {
		key, err := w.Authenticate(t.Context(), text)
		if err != nil || key.Scope != (payment.Scope{Tenant: shop.Tenant.ID, Live: live}) || !strings.HasSuffix(text, key.Ending) {
			t.Errorf("%s is %+v (%v)", text, key, err)
		}
	}
	if !strings.HasPrefix(shop.TestKey, "pokea_test_") || !strings.HasPrefix(shop.LiveKey, "pokea_live_") {
		t.Errorf("the keys are %s and %s", shop.TestKey, shop.LiveKey)
	}
	for _, wrong := range []string{"", "\x00\xff", shop.TestKey + "a", strings.Replace(shop.TestKey, "test", "live", 1)} {
		_, err := w.Authenticate(t.Context(), wrong)
		wantFault(t, err, fault.KindUnauthorized, "")
	}
}

func TestOnlyItsOwnScopeRevokesAKey(t *testing.T) {
	w := newWorld(t)
	scope := payment.Scope{Tenant: w.shop("a@shop.example").Tenant.ID}
	key, text, err := w.CreateKey(t.Context(), scope, "Backend")
	w.ok(err)
	for _, other := range []payment.Scope{{Tenant: scope.Tenant, Live: true}, {Tenant: w.shop("b@shop.example").Tenant.ID}} {
		wantFault(t, w.RevokeKey(t.Context(), other, key.ID), fault.KindNotFound, "")
	}
	if keys, err := w.Keys(t.Context(), scope); err != nil || len(keys) != 2 || keys[1] != key {
		t.Fatalf("the keys are %+v (%v), want the first and %+v", keys, err, key)
	}

	w.ok(w.RevokeKey(t.Context(), scope, key.ID))
	w.ok(w.RevokeKey(t.Context(), scope, key.ID))
	_, err = w.Authenticate(t.Context(), text)
	wantFault(t, err, fault.KindUnauthorized, "")
	if keys, _ := w.Keys(t.Context(), scope); len(keys) != 1 {
		t.Errorf("the keys are %+v", keys)
	}
}

func TestLastUseIsWrittenOnceAMinute(t *testing.T) {
	w := newWorld(t)
	shop, start := w.shop("a@shop.example"), w.now()
	for _, step := range []struct{ wait, want time.Duration }{{0, 0}, {59 * time.Second, 0}, {time.Second, time.Minute}} {
		w.wait(step.wait)
		key, err := w.Authenticate(t.Context(), shop.TestKey)
		w.ok(err)
		keys, err := w.Keys(t.Context(), key.Scope)
		w.ok(err)
		if got := keys[0].LastUsedAt; got == nil || got.Sub(start) != step.want {
			t.Errorf("at %v the last use is %v", w.now(), got)
		}
	}
}

func TestKeysAreLimitedInNumber(t *testing.T) {
	w := newWorld(t)
	scope := payment.Scope{Tenant: w.shop("a@shop.example").Tenant.ID}
	for range tenants.MaxKeys - 1 {
		_, _, err := w.CreateKey(t.Context(), scope, "Another")
		w.ok(err)
	}
	_, _, err := w.CreateKey(t.Context(), scope, "One too many")
	wantFault(t, err, fault.KindConflict, "")
}
