package connection

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/pokea-gateway/pokea/app/payment"
)

const (
	// cacheLifetime is how long a change made by another process may go unseen. One made by this process shows at once.
	cacheLifetime = 2 * time.Second
	cacheSize     = 20_000
	loadTimeout   = 2 * time.Second
)

// cache spares each callback and each look-up a query and a decryption. Its keys are tokens and connection ids.
type cache struct {
	mu         sync.RWMutex
	entries    map[string]cached
	generation int // counts changes, so that a load which began before one is not kept
	loads      singleflight.Group
}

type cached struct {
	connection *Connection
	expires    time.Time
}

// ByToken returns the connection that a callback URL belongs to.
func (s *Store) ByToken(ctx context.Context, token string) (*Connection, error) {
	return s.cache.get(ctx, token, func(ctx context.Context) (*Connection, error) {
		return s.one(ctx, s.DB.In(ctx).Where(
			"deleted_at IS NULL AND id = (SELECT connection_id FROM callback_urls WHERE token_hash = ?)", payment.Digest(token)))
	})
}

// ByID returns a connection of any tenant, even a deleted one. It is for background work.
func (s *Store) ByID(ctx context.Context, id payment.ConnectionID) (*Connection, error) {
	return s.cache.get(ctx, id.String(), func(ctx context.Context) (*Connection, error) {
		return s.one(ctx, s.DB.In(ctx).Where("id = ?", id))
	})
}

func (c *cache) get(ctx context.Context, key string, load func(context.Context) (*Connection, error)) (*Connection, error) {
	c.mu.RLock()
	entry, generation := c.entries[key], c.generation
	c.mu.RUnlock()
	if time.Now().Before(entry.expires) {
		return entry.connection, nil
	}
	loaded, err, _ := c.loads.Do(key, func() (any, error) {
		// Others wait for this load too, so it does not end with the caller's context.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()
		connection, err := load(ctx)
		if err == nil {
			c.keep(key, connection, generation)
		}
		return connection, err
	})
	connection, _ := loaded.(*Connection)
	return connection, err
}

func (c *cache) keep(key string, connection *Connection, generation int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= cacheSize {
		c.entries = map[string]cached{}
	}
	if generation == c.generation {
		c.entries[key] = cached{connection: connection, expires: time.Now().Add(cacheLifetime)}
	}
}

func (c *cache) forget(id payment.ConnectionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generation++
	maps.DeleteFunc(c.entries, func(_ string, entry cached) bool { return entry.connection.ID == id })
}
