package local

import (
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// redisTick is how late a key can expire.
const redisTick = 250 * time.Millisecond

// StartRedis runs a Redis inside this process, on a loopback port with a random password. It keeps nothing.
func StartRedis() (url string, stop func(), err error) {
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return "", nil, fmt.Errorf("start the built-in Redis: %w", err)
	}
	done := make(chan struct{})
	var clock sync.WaitGroup
	clock.Go(func() { // The library's keys expire only when its clock is moved.
		ticker := time.NewTicker(redisTick)
		defer ticker.Stop()
		for last := time.Now(); ; {
			select {
			case now := <-ticker.C:
				server.FastForward(now.Sub(last))
				last = now
			case <-done:
				return
			}
		}
	})
	return "redis://:" + password + "@" + server.Addr(), func() { close(done); clock.Wait(); server.Close() }, nil
}
