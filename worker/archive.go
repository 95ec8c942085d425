package worker

import (
	"context"
	"fmt"

	"github.com/hibiken/asynq"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/task"
)

// archive fails a dead delivery's task for good, which is how a task enters Asynq's archive. The archive only
// mirrors the rows, and keeps no more than its latest 10,000.
func (w *Worker) archive(ctx context.Context, t *asynq.Task) error {
	ids, err := task.IDs[delivery.ID](t)
	if err != nil || len(ids) == 0 {
		return err
	}
	why, dead, err := w.Deliveries.Obituary(ctx, ids[0])
	if err != nil || !dead {
		return err
	}
	return fmt.Errorf("%s: %w", why, asynq.SkipRetry)
}

// unarchive drops the tasks of replayed deliveries, unless they have died again meanwhile.
func (w *Worker) unarchive(ctx context.Context, t *asynq.Task) error {
	ids, err := task.IDs[delivery.ID](t)
	if err != nil {
		return err
	}
	alive, err := w.Deliveries.NotDead(ctx, ids)
	inspector := asynq.NewInspectorFromRedisClient(w.Redis)
	for _, id := range alive {
		_ = inspector.DeleteTask(task.DeadQueue, id.String()) // It may never have been there.
	}
	return err
}
