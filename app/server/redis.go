package server

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"

	"github.com/pokea-gateway/pokea/app/task"
	"github.com/pokea-gateway/pokea/worker"
)

var errRedisPassword = errors.New("REDIS_URL: Redis refuses the password; write it like redis://:password@host:6379")

// redisUses is all that a Server does with Redis. Like [task.Reminders], it names no type of go-redis.
type redisUses struct {
	reminders  task.Reminders
	enqueue    func(context.Context)
	ping, work func(context.Context) error
	close      func() error
}

func (s *Server) connectRedis() error {
	client, err := task.Connect(s.options.RedisURL)
	if err != nil {
		return err
	}
	queue := task.NewQueue(client, s.options.Log)
	s.redis = &redisUses{reminders: queue, enqueue: queue.Run, close: client.Close}
	s.redis.ping = func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := client.Ping(ctx).Err()
		if redis.HasErrorPrefix(err, "WRONGPASS") || redis.HasErrorPrefix(err, "NOAUTH") {
			return errRedisPassword
		}
		return err
	}
	s.redis.work = func(ctx context.Context) error {
		w := &worker.Worker{Services: s.Services, Redis: client, Sweep: s.options.Sweep, Chores: s.chores, Busy: s.intake.Bursting}
		return w.Run(ctx)
	}
	return nil
}
