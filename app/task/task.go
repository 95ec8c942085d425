// Package task puts reminders on Asynq. A task carries only ids, and the work that it stands for is a row in
// PostgreSQL with a due time, so a task that is lost costs only the wait for the next sweep.
package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"
)

// A Type names what a task reminds of.
type Type string

// The types.
const (
	// Deliver names endpoints that have deliveries due.
	Deliver Type = "deliver"
	// Poll names connections that have look-ups due.
	Poll Type = "poll"
	// Dead names one dead delivery, and ends in Asynq's archive.
	Dead Type = "dead_letter"
	// Revived names deliveries that are no longer dead, and takes them out of the archive.
	Revived Type = "revived"
)

// Asynq's queues. Dead letters have their own, so that a flood of them delays no delivery.
const (
	DefaultQueue = "default"
	DeadQueue    = "dead"
)

const (
	backlog    = 20_000 // delayed tasks waiting to be enqueued; more are dropped
	idsPerTask = 1000
)

// A Queue enqueues in the background: no caller ever waits for Redis.
type Queue struct {
	redis redis.UniversalClient
	log   *slog.Logger
	warn  rate.Sometimes

	mu     sync.Mutex
	urgent map[Type]map[string]bool
	calls  int // behind urgent
	signal chan struct{}
	later  chan delayed
}

type delayed struct {
	task    *asynq.Task
	options []asynq.Option
}

// NewQueue returns a Queue, which enqueues while [Queue.Run] runs.
func NewQueue(client redis.UniversalClient, log *slog.Logger) *Queue {
	return &Queue{
		redis: client, log: log, warn: rate.Sometimes{Interval: time.Minute},
		urgent: map[Type]map[string]bool{}, signal: make(chan struct{}, 1), later: make(chan delayed, backlog),
	}
}

// Now asks for work on a record at once. Calls that come close together share one task.
func (q *Queue) Now(kind Type, id fmt.Stringer) {
	q.mu.Lock()
	if q.urgent[kind] == nil {
		q.urgent[kind] = map[string]bool{}
	}
	q.urgent[kind][id.String()] = true
	q.calls++
	q.mu.Unlock()
	select {
	case q.signal <- struct{}{}:
	default:
	}
}

// After asks for work on a record once a delay has passed. Calls for the same second share one task.
func (q *Queue) After(delay time.Duration, kind Type, id fmt.Stringer) {
	at := time.Now().Add(delay + time.Second).Truncate(time.Second) // Asynq keeps whole seconds.
	q.offer(newTask(kind, id.String()), asynq.ProcessAt(at), asynq.TaskID(fmt.Sprintf("%s@%d", id, at.Unix())))
}

// Bury puts a dead delivery in Asynq's archive, under its own id.
func (q *Queue) Bury(id fmt.Stringer) {
	q.offer(newTask(Dead, id.String()), asynq.Queue(DeadQueue), asynq.TaskID(id.String()))
}

// Revive undoes Bury.
func (q *Queue) Revive(ids []string) {
	for chunk := range slices.Chunk(ids, idsPerTask) {
		q.offer(newTask(Revived, chunk...), asynq.Queue(DeadQueue))
	}
}

func (q *Queue) offer(task *asynq.Task, options ...asynq.Option) {
	select {
	case q.later <- delayed{task, options}:
	default:
	}
}

func newTask(kind Type, ids ...string) *asynq.Task {
	payload, _ := json.Marshal(ids) // Strings always encode.
	return asynq.NewTask(string(kind), payload, asynq.MaxRetry(3))
}

// IDs reads the ids that a task carries.
func IDs[ID any](task *asynq.Task) ([]ID, error) {
	var ids []ID
	if err := json.Unmarshal(task.Payload(), &ids); err != nil {
		return nil, fmt.Errorf("%w: %w", asynq.SkipRetry, err)
	}
	return ids, nil
}

// Run enqueues until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	var both sync.WaitGroup
	defer both.Wait()
	both.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case d := <-q.later:
				// A client tells Redis of a queue only once, so a new one also does after Redis has been emptied.
				q.enqueue(ctx, asynq.NewClientFromRedisClient(q.redis), d.task, d.options...)
			}
		}
	})
	client := asynq.NewClientFromRedisClient(q.redis)
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.signal:
		}
		q.mu.Lock()
		urgent, calls := q.urgent, q.calls
		q.urgent, q.calls = map[Type]map[string]bool{}, 0
		q.mu.Unlock()
		for kind, ids := range urgent {
			for chunk := range slices.Chunk(slices.Collect(maps.Keys(ids)), idsPerTask) {
				q.enqueue(ctx, client, newTask(kind, chunk...))
			}
		}
		time.Sleep(min(max(leastGather, time.Duration(calls)*gatherPerCall), mostGather))
	}
}

// The pause after an urgent task grows with the calls that it stood for, so that a burst makes ten a second and not
// thousands. It stays at its least below 2,000 calls a second.
const (
	leastGather   = 10 * time.Millisecond
	mostGather    = 100 * time.Millisecond
	gatherPerCall = 500 * time.Microsecond
)

func (q *Queue) enqueue(ctx context.Context, client *asynq.Client, task *asynq.Task, options ...asynq.Option) {
	_, err := client.EnqueueContext(ctx, task, options...)
	if err != nil && !errors.Is(err, asynq.ErrTaskIDConflict) && ctx.Err() == nil {
		q.warn.Do(func() { q.log.Warn("Redis is not taking tasks; the sweep stands in", "error", err) })
	}
}
