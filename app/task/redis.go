package task

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// errorPause follows each failed command, because Asynq's dequeue loop has no pause of its own.
const errorPause = 250 * time.Millisecond

// The library would write a line that is not JSON for every failed dial. Its callers log those failures, sparingly.
func init() { logging.Disable() }

// Connect returns a client for a Redis or Sentinel URL. It dials when first used.
func Connect(url string) (redis.UniversalClient, error) {
	options, err := asynq.ParseRedisURI(url)
	if err != nil {
		return nil, errors.New("REDIS_URL is not a Redis URL: write it like redis://:password@host:6379/0")
	}
	client, ok := options.MakeRedisClient().(redis.UniversalClient)
	if !ok {
		return nil, fmt.Errorf("REDIS_URL gives a client of type %T", options)
	}
	client.AddHook(pauseOnError{})
	return client, nil
}

type pauseOnError struct{}

func (pauseOnError) DialHook(next redis.DialHook) redis.DialHook { return next }

func (pauseOnError) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (pauseOnError) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		// These answers are part of normal work: nothing to do, a script to load, a feature that the server lacks.
		routine := errors.Is(err, redis.Nil) || redis.HasErrorPrefix(err, "NOSCRIPT") || redis.HasErrorPrefix(err, "unknown")
		if err != nil && !routine {
			select {
			case <-time.After(errorPause):
			case <-ctx.Done():
			}
		}
		return err
	}
}
