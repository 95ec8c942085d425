package apptest

import (
	"sync/atomic"
	"time"
)

// Epoch is where every Clock starts: a Wednesday morning, far from any midnight in Africa.
var Epoch = time.Date(2027, time.January, 6, 10, 0, 0, 0, time.UTC)

// A Clock stands still until it is moved, so that what is due never depends on the machine's speed. Leases and
// the pace of calls to a provider go by the database's clock, which is real.
type Clock struct{ elapsed atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return Epoch.Add(time.Duration(c.elapsed.Load())) }

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// Set moves the clock to a time.
func (c *Clock) Set(t time.Time) { c.elapsed.Store(int64(t.Sub(Epoch))) }
