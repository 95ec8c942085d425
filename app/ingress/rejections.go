package ingress

import (
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/pokea-gateway/pokea/app/payment"
)

// Anyone who has seen a URL can send forgeries to it, so they are stored only up to a rate, in bytes. The burst is
// enough for every rejected callback that a connection keeps, at a real callback's size.
const (
	rejectedPerSecond = 32 << 10
	rejectedBurst     = 4 << 20
	rejectedOverhead  = 1 << 10 // what a callback costs besides its body
	maxRejectedBody   = 32 << 10
	maxLimiters       = 10_000
)

type rejections struct {
	mu       sync.Mutex
	limiters map[payment.ConnectionID]*rate.Limiter
}

// keep reports whether a rejected callback of this size is to be stored.
func (r *rejections) keep(connection payment.ConnectionID, size int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.limiters == nil || len(r.limiters) >= maxLimiters {
		r.limiters = map[payment.ConnectionID]*rate.Limiter{}
	}
	if r.limiters[connection] == nil {
		r.limiters[connection] = rate.NewLimiter(rejectedPerSecond, rejectedBurst)
	}
	return size <= maxRejectedBody && r.limiters[connection].AllowN(time.Now(), size+rejectedOverhead)
}
