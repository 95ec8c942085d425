package all_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/simulate"
)

// proofs are the providers whose callback is believed. Any other's success is verified by its API.
var proofs = map[payment.ProviderID]payment.Proof{
	"paystack": payment.BySignature, "wave": payment.BySignature, "airtel": payment.BySignature, "moov-gabon": payment.BySecretURL,
}

// refusing are the providers whose callbacks carry a secret or a signature that must match.
var refusing = []payment.ProviderID{"paystack", "wave", "flutterwave", "orange-sonatel", "cinetpay-legacy", "paydunya"}

func TestGenuineCallbacksMakeOneSuccess(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	sales := map[*subject][]provider.Sale{}
	for _, s := range subjects[provider.Receiver](g) {
		once, repeated, early, reordered := s.Sale(provider.Sale{}), s.Sale(provider.Sale{}), s.Sale(provider.Sale{}), s.Sale(provider.Sale{})
		sales[s] = []provider.Sale{once, repeated, early, reordered}
		s.Notify(early).Want(http.StatusOK)
		for _, sale := range sales[s] {
			s.Register(sale)
		}
		s.Notify(once).Want(http.StatusOK)
		var sending sync.WaitGroup
		for range 8 {
			sending.Go(func() { s.Notify(repeated) })
		}
		sending.Wait()
		for _, reordered.Status = range []payment.Status{payment.Succeeded, payment.Failed, payment.Pending} {
			if callback, sent := s.Provider.Fake().Callback(s.Account.Account, reordered); sent {
				s.Receive(callback).Want(http.StatusOK)
			}
		}
	}
	g.Drain() // The clock has not moved, so no look-up was the schedule's.

	for s, sold := range sales {
		t.Run(s.id(), func(t *testing.T) {
			proof := payment.ByProviderAPI
			if believed, ok := proofs[s.Spec().ID]; ok {
				proof = believed
			}
			for i, sale := range sold {
				got := s.wantOutcomes(t, sale, payment.PaymentSucceeded)
				apptest.Equal(t, "reference", *got.Reference, sale.Reference)
				apptest.Equal(t, "amount", payment.Money{Minor: *got.Amount, Currency: *got.Currency}, sale.Price)
				apptest.Equal(t, "proof", *got.VerifiedBy, proof)
				apptest.Equal(t, "source", *got.LearnedFrom, payment.FromCallback)
				if i == 1 {
					apptest.Equal(t, "duplicates", g.Count(`SELECT count(*) FROM callbacks WHERE payment_id = $1 AND duplicate`, got.ID), 7)
				}
			}
			apptest.Equal(t, "payments", len(s.Shop.Search("")), len(sold))
		})
	}
}

func TestFalseCallbacksMakeNoEvent(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	all := subjects[provider.Receiver](g)
	for _, s := range all {
		fake, own := s.Provider.Fake(), s.Account.Account
		claim := s.Sale(provider.Sale{Status: payment.Pending})
		s.Register(claim)
		claim.Status = payment.Succeeded
		status := http.StatusOK
		if slices.Contains(refusing, s.Spec().ID) {
			status = http.StatusUnauthorized
		}

		// A stranger knows the URL and the payment's id, and none of its secrets.
		stranger, guess := own, claim
		stranger.Settings, guess.Details = fake.Settings(true, simulate.NewSerial()), fake.Open(provider.Sale{Serial: simulate.NewSerial()}).Details
		forged, _ := fake.Callback(stranger, guess)
		forged.From = netip.MustParseAddr("192.0.2.1")
		s.Receive(forged).Want(status)

		genuine, _ := fake.Callback(own, claim)
		if _, believed := proofs[s.Spec().ID]; !believed {
			s.Receive(genuine).Want(http.StatusOK) // Even with every secret, it is only a hint.
		}
		genuine.Body = genuine.Body[:len(genuine.Body)/2]
		if got := s.Receive(genuine).Status; got != status && got != http.StatusOK {
			t.Errorf("%s: a truncated callback got %d", s.id(), got)
		}
		s.Receive(unknownType(s, claim)).Want(http.StatusOK)

		// The test account's callbacks are sent to the live URL by mistake.
		sandbox := s.Shop.OtherMode().Connect(s.id())
		play := sandbox.Sale(provider.Sale{})
		misdirected, _ := fake.Callback(sandbox.Account, play)
		s.Receive(misdirected).Want(status)
		if own.Live = false; s.id() == "paystack" || s.id() == "paydunya" { // Their bodies name the mode.
			marked, _ := fake.Callback(own, claim)
			s.Receive(marked).Want(http.StatusOK)
			apptest.Equal(t, "kept as a test", g.Count(`SELECT count(*) FROM callbacks WHERE connection_id = $1 AND reason = $2`, s.ID, ledger.ReasonTestMode), 1)
		}
	}
	g.Drain()
	g.Pass(4 * time.Minute)
	for _, s := range all {
		s.merchant.WantEvents()
		if kept := g.Count(`SELECT count(*) FROM callbacks WHERE connection_id = $1`, s.ID); kept < 4 {
			t.Errorf("%s: only %d callbacks were kept", s.id(), kept)
		}
	}
	apptest.Equal(t, "events", g.Count(`SELECT count(*) FROM events WHERE type LIKE 'payment.%'`), 0)
}

// unknownType returns an authentic callback of a sort that Pokea has never seen, whose name looks like a success.
func unknownType(s *subject, sale provider.Sale) provider.Callback {
	settings := s.Account.Account.Settings
	c, _ := s.Provider.Fake().Callback(s.Account.Account, sale)
	genuine := c.Body
	c.Body = fmt.Appendf(nil, `{"event":"loan.success","type":"loan.completed","data":{"id":%q,"reference":%[1]q,"status":"success"}}`, sale.TransactionID)
	switch s.id() {
	case "paystack":
		c.Header.Set("X-Paystack-Signature", fmt.Sprintf("%x", provider.MAC(sha512.New, settings["secret_key"], c.Body)))
	case "wave":
		c.Header.Set("Wave-Signature", fmt.Sprintf("t=1,v1=%x", provider.MAC(sha256.New, settings["signing_secret"], []byte("1"), c.Body)))
	case "cinetpay-legacy":
		c.Header.Set("X-Token", fmt.Sprintf("%x", provider.MAC(sha256.New, settings["secret_key"])))
	case "paydunya":
		c.Body = bytes.Replace(genuine, []byte("completed"), []byte("loaned"), 1)
	}
	return c
}
