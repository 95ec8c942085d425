package payment_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pokea-gateway/pokea/app/payment"
)

// TestMain seeds the property tests. Flags on the command line still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20270106", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A happening is a step with a name, so that a failure reads as a story.
type happening struct {
	name string
	step step
}

func (h happening) GoString() string { return h.name }

// playShuffled plays the happenings in any order, some of them again, cut anyhow into transactions, with any
// amount of time between.
func playShuffled(t *rapid.T, b *books, happenings []happening, pauses ...time.Duration) {
	happenings = append(slices.Clip(happenings), rapid.SliceOfN(rapid.SampledFrom(happenings), 0, 8).Draw(t, "repeats")...)
	for rest := rapid.Permutation(happenings).Draw(t, "order"); len(rest) > 0; {
		size := rapid.IntRange(1, min(3, len(rest))).Draw(t, "batch")
		b.commit(func(book *payment.Book) {
			for _, h := range rest[:size] {
				h.step(book)
			}
		})
		rest = rest[size:]
		b.pass(rapid.SampledFrom(append(pauses, 0)).Draw(t, "pause"))
	}
	b.pass(2 * time.Hour)
}

func TestAnyOrderAndRepetitionMakesAtMostOneSuccessAndMissesNone(t *testing.T) {
	t.Parallel()
	statuses := []payment.Status{payment.Pending, payment.Failed, payment.Cancelled, payment.Expired, payment.Succeeded, payment.Reversed}
	rapid.Check(t, func(t *rapid.T) {
		var happenings []happening
		proven := map[payment.Status]bool{}
		for range rapid.IntRange(1, 6).Draw(t, "observations") {
			o := payment.Observation{
				TransactionID: "T1",
				Status:        rapid.SampledFrom(statuses).Draw(t, "status"),
				Proof:         rapid.SampledFrom([]payment.Proof{payment.Unproven, payment.BySignature, payment.ByProviderAPI}).Draw(t, "proof"),
				Source:        rapid.SampledFrom([]payment.Source{payment.FromCallback, payment.FromPoll, payment.FromListing}).Draw(t, "source"),
			}
			if rapid.Bool().Draw(t, "has a receipt") {
				o.Receipt = "R1"
			}
			if rapid.Bool().Draw(t, "has an amount") {
				o.Amount = francs(5000)
			}
			if rapid.Bool().Draw(t, "has a reference") {
				o.Reference = "order-1"
			}
			proven[o.Status] = proven[o.Status] || !o.IsHint()
			happenings = append(happenings, happening{fmt.Sprintf("%s by %q %q %q", o.Status, o.Proof, o.Receipt, o.Reference), observe(o)})
		}
		for _, id := range []payment.TransactionID{"T1", ""} {
			if rapid.Bool().Draw(t, "registered") {
				happenings = append(happenings, happening{"register " + string(id), register(id, "order-1", francs(5000))})
			}
		}
		b := newBooks(payment.Rules{})
		playShuffled(t, b, happenings, 2*time.Hour)

		successes := b.count(payment.PaymentSucceeded)
		switch {
		case successes > 1:
			t.Fatalf("two successes: %v", b.types())
		case successes == 1 && !proven[payment.Succeeded]:
			t.Fatalf("a success that nothing proved: %v", b.types())
		case successes == 0 && proven[payment.Succeeded] && !proven[payment.Reversed]:
			t.Fatalf("the success was missed: %v", b.types())
		case proven[payment.Reversed] != (b.count(payment.PaymentReversed) == 1):
			t.Fatalf("a reversal must be told once if and only if it is proven: %v", b.types())
		}
		checkForwardOnly(t, b)
	})
}

func checkForwardOnly(t *rapid.T, b *books) {
	last := map[payment.ID]payment.View{}
	for _, event := range b.events {
		before, now := last[event.Data.ID], event.Data
		moved := before.Status.Before(now.Status) || event.Type == payment.PaymentUpdated && before.Status == payment.Succeeded
		if !moved || now.Sequence <= before.Sequence {
			t.Fatalf("%s #%d follows %s #%d: %v", event.Type, now.Sequence, before.Status, before.Sequence, b.types())
		}
		last[now.ID] = now
	}
}

// Several pushes of one amount are each heard of through any of the three ways that M-Pesa has.
func TestTwinsNeverMakeMoreSuccessesThanPaymentsNorLoseOneSilently(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var happenings []happening
		pushes, everyCallback := rapid.IntRange(1, 3).Draw(t, "pushes"), true
		for i := range pushes {
			push, receipt := payment.TransactionID(fmt.Sprint("ws_CO_", i)), payment.Receipt(fmt.Sprint("UCE", i))
			reference := rapid.SampledFrom([]string{"INV", fmt.Sprint("INV-", i)}).Draw(t, "reference")
			ways := rapid.IntRange(1, 7).Draw(t, "ways")
			everyCallback = everyCallback && ways&4 != 0
			happenings = append(happenings, happening{fmt.Sprint("register ", i), register(push, reference, francs(5000))})
			for bit, way := range []happening{
				{fmt.Sprint("query ", i), observe(queried(push))},
				{fmt.Sprint("confirmation ", i), observe(confirmed(receipt, reference))},
				{fmt.Sprint("callback ", i), observe(paid(push, receipt))},
			} {
				if ways&(1<<bit) != 0 {
					happenings = append(happenings, way)
				}
			}
		}
		b := newBooks(payment.Rules{Twins: true, TypedReferences: true})
		playShuffled(t, b, happenings, 10*time.Second)

		successes, flagged := b.count(payment.PaymentSucceeded), len(b.gaps())
		switch {
		case successes > pushes && (pushes == 1 || flagged == 0):
			t.Fatalf("%d successes for %d payments, with %d gaps", successes, pushes, flagged)
		case successes == 0, everyCallback && successes < pushes:
			t.Fatalf("%d successes for %d payments, with %d gaps", successes, pushes, flagged)
		}
		checkForwardOnly(t, b)
	})
}
