package database_test

import (
	"context"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/database"
)

func TestAShutdownAtAnyMomentLeavesTheTurnToOthers(t *testing.T) {
	t.Parallel()
	db := services.DB(t)
	turn := database.Turn{Name: "sweeping", Every: time.Minute}
	now := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	for n := range 200 {
		now = now.Add(turn.Every)
		stopping, cancel := context.WithTimeout(t.Context(), time.Duration(n)*5*time.Microsecond)
		_ = turn.Take(stopping, db, now, func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		})
		cancel()

		taken := false
		err := turn.Take(t.Context(), db, now, func(context.Context) error {
			taken = true
			return nil
		})
		if err != nil || !taken {
			t.Fatalf("after shutdown %d, the next process did not get the turn (%v)", n, err)
		}
	}
}
