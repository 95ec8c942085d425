// Package redistest is for the few tests that look inside Redis. The others are spared compiling against go-redis.
package redistest

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pokea-gateway/pokea/app/task"
)

// Client connects to a Redis or Sentinel URL until the test ends.
func Client(tb testing.TB, url string) redis.UniversalClient {
	tb.Helper()
	client, err := task.Connect(url)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = client.Close() })
	return client
}
