package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/server"
)

// A laptop is a developer's receiver, on a port that it can leave and take again.
type laptop struct {
	t       *testing.T
	address string
	secret  string
	broken  atomic.Bool

	mu         sync.Mutex
	references []string
}

func (l *laptop) start() *httptest.Server {
	listener, err := net.Listen("tcp", l.address)
	apptest.Must(l.t, err)
	s := &httptest.Server{Listener: listener, Config: &http.Server{Handler: l}}
	s.Start()
	l.t.Cleanup(s.Close)
	return s
}

func (l *laptop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event payment.Event
	body, _ := io.ReadAll(r.Body) // A short body fails the signature.
	verifier, err := standardwebhooks.NewWebhook(l.secret)
	if err != nil || verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil || r.Header.Get("Webhook-Id") != event.ID.String() {
		l.t.Errorf("got something other than a signed event: %s", body)
		return
	}
	if l.broken.Load() {
		http.Error(w, "no such table", http.StatusInternalServerError)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.references = append(l.references, *event.Data.Reference)
}

// want waits for as many events as there are references, and forgets them.
func (l *laptop) want(references ...string) {
	l.t.Helper()
	var got []string
	apptest.Eventually(l.t, "the events", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		got, l.references = append(got, l.references...), nil
		return len(got) >= len(references)
	})
	if !slices.Equal(got, references) {
		l.t.Fatalf("got %v, want %v", got, references)
	}
}

func TestListenForwardsEveryEventInOrderWhateverGoesDown(t *testing.T) {
	t.Parallel()
	g := apptest.New(t, func(o *server.Options) { o.Addr = "127.0.0.1:" + sparePort() })
	shop := g.Shop("GH").OtherMode()
	account := shop.Connect("paystack")
	pay := func(references ...string) {
		for _, reference := range references {
			account.Notify(account.Sale(provider.Sale{Reference: reference})).Want(http.StatusOK)
		}
	}
	settings := []string{"POKEA_PUBLIC_URL=" + g.URL, "POKEA_API_KEY=" + shop.Key}
	secret, err := pokeaCommand(t, settings, "listen", "--print-secret").Output()
	apptest.Must(t, err)
	l := &laptop{t: t, address: "127.0.0.1:" + sparePort(), secret: strings.TrimSpace(string(secret))}
	listen := func(flags ...string) *job {
		j := startJob(t, pokeaCommand(t, settings, append([]string{"listen", "--forward-to", l.address + "/hook"}, flags...)...))
		j.awaitText(l.secret)
		return j
	}

	pay("old")
	first := listen()
	pay("a", "b")
	first.awaitText("connection refused")
	l.broken.Store(true)
	l.start()
	first.awaitText(`500 Internal Server Error "no such table"`)
	l.broken.Store(false)
	l.want("a", "b")

	g.Stop()
	first.awaitText("is Pokea running")
	g.Start()
	pay("c")
	l.want("c")

	apptest.Must(t, first.stop())
	pay("d")
	resumed := listen("--after", regexp.MustCompile(`--after (\S+)`).FindStringSubmatch(first.String())[1])
	resumed.await("the event after the cursor", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.Contains(l.references, "d")
	})
	apptest.Must(t, resumed.stop())
	l.references = slices.DeleteFunc(l.references, func(r string) bool { return r == "c" }) // if it was stopped before c's answer
	l.want("d")

	history := []string{"old", "a", "b", "c", "d"}
	for len(history) <= database.DefaultLimit {
		history = append(history, strings.Repeat("e", len(history)))
	}
	pay(history[5:]...)
	all := listen("--all")
	l.want(history...)

	g.Count(`WITH revoked AS (UPDATE api_keys SET revoked_at = now() RETURNING 1) SELECT count(*) FROM revoked`)
	apptest.Eventually(t, "listen to give up on a revoked key", func() bool { return !all.running() })
	if all.err == nil || !strings.Contains(all.String(), "API key") {
		t.Errorf("it ended with %v", all.err)
	}
}

func TestListenSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	settings := []string{"POKEA_PUBLIC_URL=http://127.0.0.1:" + sparePort(), "POKEA_API_KEY=pokea_test_example"}
	for flags, want := range map[string]string{
		"":                             "--forward-to",
		"--forward-to ftp://localhost": "--forward-to: Give a full address",
		"--forward-to localhost:1":     "is Pokea running",
	} {
		out, err := pokeaCommand(t, settings, strings.Fields("listen "+flags)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("with %q: got %q and %v, want a failure that says %q", flags, out, err, want)
		}
	}
}
