package ledger

import (
	"context"
	"time"
)

// GiveWay is for bulk work to call between its batches. It waits while callbacks are queueing, but for a second at
// most, so that the work always moves on.
func (in *Intake) GiveWay(ctx context.Context) {
	const step, longest = 20 * time.Millisecond, time.Second
	for waited := time.Duration(0); waited < longest && ctx.Err() == nil && in.Bursting(); waited += step {
		time.Sleep(step)
	}
}
