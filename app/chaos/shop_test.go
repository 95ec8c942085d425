package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/providertest"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/tenants"
)

// A shop is a tenant with one provider account, a flaky backend and a reader of its feed.
type shop struct {
	key        string
	connection api.Connection
	path       string // of its callback URLs, less any route
	provider   provider.Provider
	account    provider.Account
	sales      providertest.Sales
	polls      bool

	mu       sync.Mutex
	verifier *standardwebhooks.Webhook
	dice     *rand.Rand
	arrivals []arrival
	feed     []payment.Event
	cursor   string
}

// An arrival is a request that reached the merchant's backend.
type arrival struct {
	event payment.Event
	at    time.Time
	taken bool
}

// call reports whether a request got a 2xx, and decodes the answer if there is somewhere to put it.
func call(method, url string, header http.Header, body []byte, into any) bool {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header = header
	response, err := apptest.HTTP.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response.StatusCode/100 == 2 && (into == nil || err == nil && json.Unmarshal(answer, into) == nil)
}

func bearing(key string) http.Header { return http.Header{"Authorization": {"Bearer " + key}} }

func get(url, key string, into any) bool { return call(http.MethodGet, url, bearing(key), nil, into) }

// anyIngress is what a load balancer with no health checks would pick.
func (c *cluster) anyIngress() string { return "http://" + c.ingress[rand.N(len(c.ingress))].address }

func (c *cluster) newShop(providerID, country string, polls bool, seed uint64) *shop {
	t := c.t
	created, err := c.admin.Tenants.CreateTenant(t.Context(), tenants.NewTenant{
		Name: providerID, Country: country, OwnerEmail: fmt.Sprint(simulate.NewSerial(), "@example.com"),
	})
	apptest.Must(t, err)
	s := &shop{key: created.LiveKey, polls: polls, dice: rand.New(rand.NewPCG(seed, 1))}
	s.provider, err = c.admin.Connections.Provider(providerID)
	apptest.Must(t, err)
	fake, backend := httptest.NewUnstartedServer(nil), httptest.NewServer(s)
	t.Cleanup(fake.Close)
	t.Cleanup(backend.Close)
	settings := s.provider.Fake().Settings(true, simulate.NewSerial())
	if !polls {
		settings = provider.Settings{"shortcode": settings["shortcode"]}
	}
	settings[provider.BaseURL] = "http://" + fake.Listener.Addr().String()
	create := func(path string, body apptest.Object) apptest.Response {
		return apptest.Send(t, http.MethodPost, c.anyIngress()+path, bearing(s.key), body)
	}
	s.connection = apptest.JSON[api.Connection](create("/v1/connections", apptest.Object{"provider": providerID, "settings": settings}))
	s.account = provider.Account{Live: true, Currency: s.connection.Currency, Country: country, Settings: settings}
	fake.Config.Handler = s.provider.Fake().API(s.account, &s.sales)
	fake.Start()
	for _, address := range s.connection.CallbackURLs {
		parsed, err := url.Parse(address)
		apptest.Must(t, err)
		s.path = "/c/" + strings.Split(parsed.Path, "/")[2]
	}
	endpoint := apptest.JSON[api.EndpointWithSecret](create("/v1/endpoints", apptest.Object{"url": backend.URL, "retry_delays": slices.Repeat([]int{1}, 30)}))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verifier, err = standardwebhooks.NewWebhook(endpoint.SigningSecret)
	apptest.Must(t, err)
	return s
}

// ServeHTTP is the backend. Now and then it fails, is slow, or takes an event and hangs up before saying so.
func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // Its sender was killed.
	}
	a := arrival{at: time.Now()}
	s.mu.Lock()
	roll := s.dice.IntN(100)
	a.taken = roll >= 4
	if s.verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &a.event) != nil || r.Header.Get("Webhook-Id") != a.event.ID.String() {
		a.event = payment.Event{} // which the checker reports
	}
	s.arrivals = append(s.arrivals, a)
	s.mu.Unlock()
	switch {
	case !a.taken:
		w.WriteHeader(http.StatusInternalServerError)
	case roll == 4:
		panic(http.ErrAbortHandler)
	case roll == 5:
		time.Sleep(200 * time.Millisecond)
	}
}

// readFeed follows the feed from a cursor to its present end, or to an error.
func (c *cluster) readFeed(s *shop, cursor string) (events []payment.Event, next string, whole bool) {
	for {
		var page database.Page[payment.Event]
		if !get(c.anyIngress()+"/v1/events?limit=500&after="+cursor, s.key, &page) {
			return events, cursor, false
		}
		if events, cursor = append(events, page.Data...), page.Next; !page.HasMore {
			return events, cursor, true
		}
	}
}

// follow has the shop's reader catch up.
func (c *cluster) follow(s *shop) (whole bool) {
	var events []payment.Event
	events, s.cursor, whole = c.readFeed(s, s.cursor)
	s.feed = append(s.feed, events...)
	return whole
}
