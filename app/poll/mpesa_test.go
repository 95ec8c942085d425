package poll_test

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The ids in the samples.
const (
	push    = "ws_CO_14032026101501123700000101"
	receipt = "UCE0TEST01"
)

// mpesa starts a gateway at the time of the samples.
func mpesa(t *testing.T) (g *apptest.Gateway, newTill func(...provider.Settings) till) {
	t.Helper()
	g = apptest.New(t)
	g.Clock.Set(time.Date(2026, 3, 14, 7, 15, 0, 0, time.UTC))
	return g, func(more ...provider.Settings) till {
		return connect(t, g.Shop("KE"), "mpesa", append(more, provider.Settings{"shortcode": "600123"})...)
	}
}

func TestPushWithNoCallbackSucceedsOnceAndNeverFails(t *testing.T) {
	t.Parallel()
	g, newTill := mpesa(t)
	c := newTill()
	id := c.register(push, "INV-1001", 150_000)
	c.answer(http.StatusInternalServerError, c.sample("status-pending-500.json"))
	g.Pass(30 * time.Second)
	c.answer(http.StatusOK, c.sample("status-pending.json"))
	g.Pass(30 * time.Second)
	c.WantEvents()
	c.answer(http.StatusOK, c.sample("status-paid.json"))
	g.Pass(30 * time.Second)
	wantData(t, c.WantEvents(succeeded)[0], `"receipt":null`, `"amount":150000`, `"learned_from":"poll"`, `"verified_by":"provider_api"`)

	c.post("stk", c.sample("stk-success.json"))
	wantData(t, c.WantEvents(succeeded, updated)[1], `"receipt":"UCE0TEST01"`, id.String())
	c.wantPolled(0)
	apptest.Equal(t, "one token and three look-ups", c.Calls.Load(), 4)
}

func TestPushThatEndsBadly(t *testing.T) {
	t.Parallel()
	g, newTill := mpesa(t)
	refused := newTill()
	refused.register("ws_CO_14032026101502123700000101", "INV-1002", 150_000)
	refused.answer(http.StatusOK, refused.sample("status-cancelled.json"))
	refused.post("stk", refused.sample("stk-1032.json"))
	wantData(t, refused.WantEvents(cancelled)[0], "Request cancelled by user")
	refused.wantPolled(0)

	// 1037 is not believed until the look-up agrees, and the look-up may say that the payer paid after all.
	const unanswered = "ws_CO_14032026101503123700000101"
	silent, paid := newTill(), newTill()
	for _, c := range []till{silent, paid} {
		c.register(unanswered, "INV-1003", 150_000)
		c.answer(http.StatusOK, c.sample("status-pending.json", push, unanswered))
		c.post("stk", c.sample("stk-1037.json"))
		c.WantEvents()
	}
	silent.answer(http.StatusOK, silent.sample("status-1037.json"))
	paid.answer(http.StatusOK, paid.sample("status-paid.json", push, unanswered))
	g.Pass(30 * time.Second)
	silent.WantEvents(expired)
	paid.WantEvents(succeeded)
}

func TestTwins(t *testing.T) {
	t.Parallel()
	g, newTill := mpesa(t)
	const c2b = "c2b-confirmation-v1-hashed.json"
	started := func(status string) (till, payment.ID) {
		c := newTill()
		c.answer(http.StatusOK, c.sample(status))
		return c, c.register(push, "INV-1001", 150_000)
	}

	// A confirmation is linked to the push that polling confirmed.
	linked, id := started("status-paid.json")
	linked.check(id)
	linked.post("confirmation", linked.sample(c2b))
	wantData(t, linked.WantEvents(succeeded, updated)[1], id.String(), receipt)
	apptest.Equal(t, "found by its receipt", linked.Shop.Search(receipt)[0].ID, id)

	// They are parted when the push's own callback names another receipt: two payments were made.
	linked.post("stk", linked.sample("stk-success.json", receipt, "UCE0TEST99"))
	g.Drain()
	successes := map[payment.ID]bool{}
	for _, event := range linked.Events() {
		if event.Type == succeeded {
			apptest.Equal(t, "announced before", successes[event.Data.ID], false)
			successes[event.Data.ID] = true
		}
	}
	apptest.Equal(t, "successes", len(successes), 2)
	apptest.Equal(t, "the push's receipt", linked.Shop.Search("UCE0TEST99")[0].ID, id)

	// A confirmation that comes first has the pending push looked up at once.
	prompt, id := started("status-paid.json")
	prompt.post("confirmation", prompt.sample(c2b))
	wantData(t, prompt.WantEvents(succeeded)[0], id.String(), receipt, push)

	// Two confirmed pushes could be its twin, so a person decides.
	several, id := started("status-paid.json")
	several.check(id)
	several.answer(http.StatusOK, several.sample("status-paid.json", push, push+"2"))
	several.check(several.register(push+"2", "INV-1001", 150_000))
	several.post("confirmation", several.sample(c2b))
	several.WantEvents(succeeded, succeeded)
	several.wantGap(payment.GapPossibleDuplicate, 150_000)

	// It waits two minutes at most for a push that stays pending, and the push then makes no second success.
	waiting, _ := started("status-pending.json")
	waiting.post("confirmation", waiting.sample(c2b))
	g.Pass(2*time.Minute - time.Second)
	waiting.WantEvents()
	g.Pass(time.Second)
	waiting.WantEvents(succeeded)
	waiting.answer(http.StatusOK, waiting.sample("status-paid.json"))
	g.Pass(30 * time.Second)
	apptest.Equal(t, "successes", g.Count(`SELECT count(*) FROM events WHERE tenant_id = $1 AND type = 'payment.succeeded'`, waiting.Scope.Tenant), 1)
	apptest.Equal(t, "payments", len(waiting.Shop.Search("")), 1)
}

func TestHeldConfirmationIsSettledByTransactionStatus(t *testing.T) {
	t.Parallel()
	g, newTill := mpesa(t)
	c := newTill(provider.Settings{"initiator_name": "operator", "security_credential": "sealed-password"})
	type statusRequest struct{ TransactionID, ResultURL string }
	requests := make(chan statusRequest, 10)
	c.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isTokenRequest(r) {
			c.FakeAPI.ServeHTTP(w, r)
			return
		}
		var asked statusRequest
		_ = json.NewDecoder(r.Body).Decode(&asked)
		requests <- asked
		_, _ = w.Write(c.sample("txstatus-accepted.json"))
	}))
	elsewhere := netip.MustParseAddr("192.0.2.1")
	c.Receive(provider.Callback{Route: "confirmation", From: elsewhere, Body: c.sample("c2b-confirmation-v1-hashed.json")}).Want(http.StatusOK)
	c.WantEvents()
	if asked := <-requests; asked.TransactionID != receipt || !strings.HasSuffix(asked.ResultURL, "/result") {
		t.Fatalf("asked %+v", asked)
	}
	result := c.sample("txstatus-result.json", "UCE0TEST07", receipt, `"500"`, `"1500"`,
		"600123 - EXAMPLE TRADERS LTD", "254700000101 - AMANI", "254700000104 - DALILA MFANO", "600123 - EXAMPLE TRADERS LTD")

	// An answer from an unknown address is itself a hint, and must not have the question asked again at once.
	c.Receive(provider.Callback{Route: "result", From: elsewhere, Body: result}).Want(http.StatusOK)
	c.WantEvents()
	apptest.Equal(t, "further requests", len(requests), 0)
	g.Pass(30 * time.Second)
	apptest.Equal(t, "requests on the schedule", len(requests), 1)

	c.post("result", result)
	wantData(t, c.WantEvents(succeeded)[0], receipt, `"amount":150000`, `"verified_by":"secret_url"`)
	apptest.Equal(t, "held callbacks", c.count("callbacks", "state = 'held'"), 0)
	c.wantPolled(0)
}

func TestASandboxPushSentToALiveURLIsHeld(t *testing.T) {
	t.Parallel()
	_, newTill := mpesa(t)
	bare := provider.Settings{"consumer_key": "", "consumer_secret": "", "passkey": "", "initiator_name": "", "security_credential": ""}
	sandbox, own := newTill(bare), newTill(bare)
	sandbox.post("stk", sandbox.sample("stk-success.json"), "BusinessShortCode", "174379")
	sandbox.WantEvents()
	apptest.Equal(t, "held", sandbox.count("callbacks", "state = 'held' AND reason = 'other_account'"), 1)
	own.post("stk", own.sample("stk-success.json"), "BusinessShortCode", "600123")
	own.WantEvents(succeeded)
}

func TestAPushIsFoundOnceThePasskeyIsAdded(t *testing.T) {
	t.Parallel()
	g, newTill := mpesa(t)
	c := newTill(provider.Settings{"passkey": ""})
	c.register(push, "INV-1001", 150_000)
	c.answer(http.StatusOK, c.sample("status-paid.json"))
	g.Pass(30 * time.Second)
	c.WantEvents()
	c.Shop.Call(http.MethodPatch, c.Path(), apptest.Object{"settings": provider.Settings{"passkey": "added-later"}}).Want(http.StatusOK)
	g.Pass(11 * time.Minute)
	c.WantEvents(succeeded)
}
