// Package worker runs the background role: Asynq's handlers, which only wake whoever does the work, and the
// sweeps that find in PostgreSQL whatever no task reminded of.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/task"
)

// DefaultSweep is how often PostgreSQL is searched for work that is due.
const DefaultSweep = time.Second

// taskCheck is how often Asynq looks in an empty queue. Half of it is added to the median delivery's time, and
// each look costs idle CPU.
const taskCheck = 20 * time.Millisecond

// asynqPatience covers Asynq's longest sleep on an empty queue, which is a second and a half.
const asynqPatience = 2 * time.Second

// A Worker is the background role of one process.
type Worker struct {
	*app.Services
	Redis redis.UniversalClient
	// Sweep is how often the sweeps run.
	Sweep time.Duration
	// Busy reports whether callbacks are queueing, so that deliveries give way.
	Busy func() bool
	// Chores are run as often as the sweeps. Each finds its own due work in PostgreSQL, and claims it there.
	Chores map[string]func(context.Context) error
}

// Run works until ctx ends, then finishes what is in flight.
func (w *Worker) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	sender, runner := delivery.NewSender(w.Deliveries, w.Busy, w.Log), poll.NewRunner(ctx, w.Polls)
	running.Go(func() { sender.Run(ctx) })
	running.Go(runner.Wait)
	running.Go(func() { w.repeat(ctx, "deliveries", sender.Sweep) })
	running.Go(func() { w.repeat(ctx, "look-ups", runner.Sweep) })
	for name, chore := range w.Chores {
		running.Go(func() { w.repeat(ctx, name, chore) })
	}

	mux := asynq.NewServeMux()
	mux.HandleFunc(string(task.Deliver), wake(sender.Wake))
	mux.HandleFunc(string(task.Poll), wake(runner.Wake))
	mux.HandleFunc(string(task.Dead), w.archive)
	mux.HandleFunc(string(task.Revived), w.unarchive)
	for queue, check := range map[string]time.Duration{task.DefaultQueue: taskCheck, task.DeadQueue: min(w.Sweep, DefaultSweep)} {
		server := asynq.NewServerFromRedisClient(w.Redis, asynq.Config{
			Queues: map[string]int{queue: 1}, Concurrency: 4, TaskCheckInterval: check, DelayedTaskCheckInterval: time.Second,
			Logger: &asynqLog{log: w.Log, rarely: rate.Sometimes{Interval: time.Minute}}, LogLevel: asynq.WarnLevel, ShutdownTimeout: time.Second,
		})
		if err := server.Start(mux); err != nil {
			return fmt.Errorf("start Asynq: %w", err)
		}
		running.Go(func() {
			<-ctx.Done()
			shutDown(server)
		})
	}
	<-ctx.Done()
	return nil
}

// shutDown does not wait for an Asynq that is still calling a Redis that is down: it holds only reminders.
func shutDown(server *asynq.Server) {
	stopped := make(chan struct{})
	go func() {
		server.Shutdown()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(asynqPatience):
	}
}

func (w *Worker) repeat(ctx context.Context, name string, sweep func(context.Context) error) {
	ticker := time.NewTicker(w.Sweep)
	defer ticker.Stop()
	rarely := rate.Sometimes{Interval: 30 * time.Second}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := sweep(ctx); err != nil && ctx.Err() == nil {
			rarely.Do(func() { w.Log.Error("a sweep failed", "sweep", name, "error", err) })
		}
	}
}

func wake[ID any](wake func(...ID)) func(context.Context, *asynq.Task) error {
	return func(_ context.Context, t *asynq.Task) error {
		ids, err := task.IDs[ID](t)
		wake(ids...)
		return err
	}
}

// asynqLog passes on a sample of Asynq's complaints, which repeat for as long as Redis is down.
type asynqLog struct {
	log    *slog.Logger
	rarely rate.Sometimes
}

func (l *asynqLog) Debug(...any)      {}
func (l *asynqLog) Info(...any)       {}
func (l *asynqLog) Warn(args ...any)  { l.log.Debug("asynq", "message", fmt.Sprint(args...)) }
func (l *asynqLog) Fatal(args ...any) { l.Error(args...) }
func (l *asynqLog) Error(args ...any) {
	l.rarely.Do(func() { l.log.Warn("asynq", "message", fmt.Sprint(args...)) })
}
