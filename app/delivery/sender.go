package delivery

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
)

// The most requests that one process has in flight. Endpoints that hang use up only their own share.
const (
	MaxPerEndpoint = 16
	MaxPerTenant   = 64
	maxInFlight    = 8192
)

const (
	// gather is how long results wait for others, so that they are written together.
	gather = 2 * time.Millisecond
	// A provider gives up after two seconds and a merchant's event can wait, so in a burst of callbacks rounds are
	// giveWay apart. That lasts for maxGiveWay at most, or a load that never ends would build a backlog.
	giveWay    = time.Second
	maxGiveWay = 10 * time.Second
	errorPause = 500 * time.Millisecond
)

// A Sender makes the attempts of one process.
//
// It works in rounds. A round is one transaction that records the attempts that have ended and leases as many
// due deliveries as the awake endpoints have room for. An endpoint stays awake until it has none left.
type Sender struct {
	store *Store
	log   *slog.Logger
	warn  rate.Sometimes
	// busy reports whether callbacks are queueing for their commit, which comes first.
	busy func() bool

	mu     sync.Mutex
	woken  []EndpointID
	ended  []*claim
	signal chan struct{}

	// The rest belongs to Run.
	awake       map[EndpointID]bool
	perEndpoint map[EndpointID]int
	perTenant   map[payment.TenantID]int
	inFlight    int
	givenWay    time.Duration // to the present burst
	lastBusy    time.Time
}

// NewSender returns a Sender, which sends while [Sender.Run] runs.
func NewSender(store *Store, busy func() bool, log *slog.Logger) *Sender {
	return &Sender{
		store: store, busy: busy, log: log, warn: rate.Sometimes{Interval: 10 * time.Second}, signal: make(chan struct{}, 1),
		awake: map[EndpointID]bool{}, perEndpoint: map[EndpointID]int{}, perTenant: map[payment.TenantID]int{},
	}
}

// Wake has the Sender look for the due deliveries of some endpoints.
func (s *Sender) Wake(endpoints ...EndpointID) {
	if len(endpoints) > 0 {
		s.tell(func() { s.woken = append(s.woken, endpoints...) })
	}
}

func (s *Sender) tell(note func()) {
	s.mu.Lock()
	note()
	s.mu.Unlock()
	select {
	case s.signal <- struct{}{}:
	default:
	}
}

// Run sends until ctx ends, then lets the requests in flight finish and records them.
func (s *Sender) Run(ctx context.Context) {
	stopping := ctx.Done()
	for stopping != nil || s.inFlight > 0 {
		select {
		case <-stopping:
			stopping = nil
			continue
		case <-s.signal:
		}
		s.linger()
		ended := s.collect()
		if ctx.Err() != nil {
			clear(s.awake)
		}
		if err := s.round(context.WithoutCancel(ctx), ended); err != nil {
			s.warn.Do(func() { s.log.Error("deliveries could not be recorded or leased", "error", err) })
			time.Sleep(errorPause)
			s.retry(ctx, ended)
		}
	}
}

func (s *Sender) linger() {
	if s.inFlight > 1 {
		time.Sleep(gather)
	}
	const step = 5 * time.Millisecond
	for waited := time.Duration(0); waited < giveWay && s.givenWay < maxGiveWay && s.busy(); waited += step {
		time.Sleep(step)
		s.givenWay += step
	}
	if s.busy() {
		s.lastBusy = time.Now()
	} else if time.Since(s.lastBusy) > maxGiveWay {
		s.givenWay = 0
	}
}

// collect takes in the news, and returns the attempts that have ended.
func (s *Sender) collect() []*claim {
	s.mu.Lock()
	woken, ended := s.woken, s.ended
	s.woken, s.ended = nil, nil
	s.mu.Unlock()
	for _, endpoint := range woken {
		s.awake[endpoint] = true
	}
	for _, c := range ended {
		s.count(c.endpoint, -1)
	}
	return ended
}

// retry puts back the results that a round failed to record. Those past their lease, and all of them when the
// process is stopping, are given up: the sweep has them sent again.
func (s *Sender) retry(ctx context.Context, ended []*claim) {
	s.tell(func() {
		for _, c := range ended {
			if ctx.Err() == nil && time.Since(c.began) < 3*lease {
				s.count(c.endpoint, 1)
				s.ended = append(s.ended, c)
			}
		}
	})
}

func (s *Sender) count(e *Endpoint, delta int) {
	s.inFlight += delta
	if s.perEndpoint[e.ID] += delta; s.perEndpoint[e.ID] == 0 {
		delete(s.perEndpoint, e.ID)
	}
	if s.perTenant[e.TenantID] += delta; s.perTenant[e.TenantID] == 0 {
		delete(s.perTenant, e.TenantID)
	}
}

func (s *Sender) round(ctx context.Context, ended []*claim) error {
	var candidates []EndpointID
	for endpoint := range s.awake {
		if s.perEndpoint[endpoint] < MaxPerEndpoint {
			candidates = append(candidates, endpoint)
		}
	}
	if len(ended) == 0 && len(candidates) == 0 {
		return nil
	}
	r, err := s.store.round(ctx, ended, candidates, s.share)
	if err != nil {
		return err
	}
	for _, endpoint := range candidates {
		if o, active := r.offers[endpoint]; !active || o.taken < o.room {
			delete(s.awake, endpoint)
		}
	}
	for _, c := range r.claims {
		s.count(c.endpoint, 1)
		go s.send(ctx, c)
	}
	s.Wake(r.due...)
	return nil
}

// share gives each endpoint its room for a round. A tenant's is divided evenly, so that its endpoints that hang
// leave some for the others.
func (s *Sender) share(endpoints []Endpoint) []*offer {
	siblings, granted, total := map[payment.TenantID]int{}, map[payment.TenantID]int{}, s.inFlight
	for _, e := range endpoints {
		siblings[e.TenantID]++
	}
	offers := make([]*offer, len(endpoints))
	for i := range endpoints {
		e := &endpoints[i]
		mine := s.perEndpoint[e.ID]
		room := min(MaxPerEndpoint-mine, (MaxPerTenant-s.perTenant[e.TenantID]-granted[e.TenantID])/siblings[e.TenantID], maxInFlight-total)
		if room <= 0 && mine == 0 {
			room = 1 // However full the tenant or the process is, an idle endpoint may make one request.
		}
		room = max(room, 0)
		siblings[e.TenantID]--
		granted[e.TenantID] += room
		total += room
		offers[i] = &offer{endpoint: e, room: room}
	}
	return offers
}

func (s *Sender) send(ctx context.Context, c *claim) {
	if c.sends() {
		// Counted from before the lease was taken, so that the request ends while the lease holds.
		ctx, cancel := context.WithDeadline(ctx, c.began.Add(outbound.Timeout))
		c.attempt = new(s.store.post(ctx, c.endpoint, c.event, c.body))
		cancel()
	}
	c.body = nil
	s.tell(func() { s.ended = append(s.ended, c) })
}
