package all_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
)

func TestDroppedCallbackIsDeliveredWithin35Seconds(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	sales := map[*subject]provider.Sale{}
	for _, s := range subjects[provider.Poller](g) {
		sales[s] = s.Sale(provider.Sale{Status: payment.Pending})
		s.Register(sales[s])
	}
	g.Pass(30 * time.Second)
	for s, sale := range sales { // The worst moment to pay is just after a look-up.
		s.wantOutcomes(t, sale)
		sale.Status = payment.Succeeded
		s.Sales.Put(sale)
	}
	for _, elapsed := range []time.Duration{time.Minute, 3*time.Minute - time.Second, 3 * time.Minute} {
		g.Pass(apptest.Epoch.Add(elapsed).Sub(g.Clock.Now()))
		for s, sale := range sales {
			if elapsed < s.Spec().API.Delay {
				apptest.Equal(t, s.id()+": calls before it allows them", s.Calls.Load(), 0)
				continue
			}
			got := s.wantOutcomes(t, sale, payment.PaymentSucceeded)
			if *got.LearnedFrom != payment.FromPoll || *got.VerifiedBy != payment.ByProviderAPI || *got.Amount != sale.Price.Minor || *got.Reference != sale.Reference {
				t.Errorf("%s: got %s", s.id(), provider.FakeJSON(got))
			}
		}
	}
	apptest.Equal(t, "payments still polled", g.Count(`SELECT count(*) FROM polls`), 0)
}

func TestBrokenAnswersChangeNothingAndEndNoPolling(t *testing.T) {
	t.Parallel()
	padding := bytes.Repeat([]byte(" "), provider.MaxReply)
	// Each is given what the provider would have said, which is "paid".
	breakages := []func(w http.ResponseWriter, paid []byte){
		func(w http.ResponseWriter, paid []byte) {
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = w.Write(paid)
		},
		func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusGatewayTimeout) },
		func(w http.ResponseWriter, _ []byte) { _, _ = io.WriteString(w, "<html><body>SUCCESS</body></html>") },
		func(w http.ResponseWriter, _ []byte) { http.Error(w, "<html>Not Found</html>", http.StatusNotFound) },
		func(w http.ResponseWriter, paid []byte) { _, _ = w.Write(paid[:len(paid)/2]) },
		func(w http.ResponseWriter, paid []byte) {
			_, _ = w.Write(paid)
			_, _ = w.Write(padding)
		},
		func(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) },
	}
	g := apptest.New(t)
	sales := map[*subject]provider.Sale{}
	for _, s := range subjects[provider.Poller](g) {
		sales[s] = s.Sale(provider.Sale{})
		s.Register(sales[s])
	}
	g.Stop()
	g.Clock.Advance(3 * time.Minute)
	for round, breakage := range breakages {
		for s := range sales {
			s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				honest := httptest.NewRecorder()
				if s.FakeAPI.ServeHTTP(honest, r); round > 0 && bytes.Contains(honest.Body.Bytes(), []byte("access_token")) {
					_, _ = w.Write(honest.Body.Bytes()) // Only the first round breaks the token too.
				} else {
					breakage(w, honest.Body.Bytes())
				}
			}))
		}
		if round == 0 {
			g.Start()
			g.Drain()
		} else {
			g.Pass(30 * time.Second)
		}
		apptest.Equal(t, "failed look-ups", g.Count(`SELECT sum(count) FROM look_ups WHERE cause <> ''`), (round+1)*len(sales))
		apptest.Equal(t, "payments changed", g.Count(`SELECT count(*) FROM payments WHERE status <> 'pending' OR receipt <> '' OR reason <> ''`), 0)
	}
	for s := range sales {
		s.Serve(s.FakeAPI)
	}
	g.Pass(30 * time.Second)
	for s, sale := range sales {
		s.wantOutcomes(t, sale, payment.PaymentSucceeded)
	}
}

func TestCalls(t *testing.T) {
	t.Parallel()
	g := apptest.New(t)
	all := subjects[provider.Poller](g)

	// A fake finds a sale only if its id arrives whole, so a success shows that it was escaped.
	sales := map[*subject][]provider.Sale{}
	for _, s := range all {
		for _, id := range []payment.TransactionID{`../a b/?c=d&e#f%2F`, `</transid><x y="&amp;">]]>`, `..`} {
			sale := s.Sale(provider.Sale{Status: payment.Pending})
			sale.TransactionID, sale.Status = id, payment.Succeeded
			s.Sales.Put(sale)
			s.Register(sale)
			sales[s] = append(sales[s], sale)
		}
	}
	g.Pass(3 * time.Minute)

	for _, s := range all {
		t.Run(s.id(), func(t *testing.T) {
			for _, sale := range sales[s] {
				s.wantOutcomes(t, sale, payment.PaymentSucceeded)
			}

			apptest.Equal(t, "good credentials", apptest.JSON[poll.Verdict](s.Shop.Post(s.Path()+"/test", nil)), poll.Verdict{OK: true})
			other := s.Account.Account
			other.Settings = s.Provider.Fake().Settings(true, "999999999999")
			s.Serve(s.Provider.Fake().API(other, &s.Sales))
			if got := apptest.JSON[poll.Verdict](s.Shop.Post(s.Path()+"/test", nil)); got.OK || got.Cause != provider.CauseCredentials || got.Words == "" {
				t.Errorf("wrong credentials: got %+v", got)
			}

			// A provider that never answers: the call ends when its time is up.
			ctx, timeUp := context.WithCancel(t.Context())
			s.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
				timeUp()
				<-t.Context().Done()
			}))
			client, err := g.Polls.Client(ctx, s.Connection)
			apptest.Must(t, err)
			sale := sales[s][0]
			_, err = s.Provider.(provider.Poller).LookUp(ctx, client, provider.Query{TransactionID: sale.TransactionID, Price: sale.Price, Details: sale.Details})
			apptest.Equal(t, "no answer", provider.CauseOf(err), provider.CauseUnavailable)
		})
	}
}
