package mail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/id"
)

// A failed mail is tried again after 30 s, then twice as late each time up to an hour, for three days.
const (
	firstRetry  = 30 * time.Second
	latestRetry = time.Hour
	giveUpAfter = 72 * time.Hour
	lease       = 2 * time.Minute
)

type mailID = id.ID[mailType]

type mailType struct{}

func (mailType) Prefix() string { return "mail" }

type queued struct {
	ID        mailID
	Sealed    []byte
	Attempts  int
	CreatedAt time.Time
}

// SendDue is the chore that empties the outbox. It stops at the first failure, so a server that is down is
// tried once a sweep however much mail waits.
func (s *Sender) SendDue(ctx context.Context) error {
	for ctx.Err() == nil {
		var next queued
		claiming, cancel := database.Uninterrupted(ctx)
		claim := s.DB.In(claiming).Raw(`UPDATE outbox SET attempts = attempts + 1, leased_until = now() + ? * interval '1 second'
			WHERE id = (SELECT id FROM outbox WHERE can_wait IN (false, true) AND due_at <= ? AND leased_until < now()
				ORDER BY can_wait, due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING id, sealed, attempts, created_at`, lease.Seconds(), s.Now()).Scan(&next)
		cancel()
		if claim.Error != nil || claim.RowsAffected == 0 {
			return claim.Error
		}
		// A mail under way is finished at shutdown, or it would be sent again.
		ctx := context.WithoutCancel(ctx)
		failure := s.transmit(ctx, next)
		if err := s.settle(ctx, next, failure); err != nil || failure != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) transmit(ctx context.Context, q queued) error {
	plain, err := s.Box.Open(q.Sealed, q.ID)
	if err != nil {
		return err
	}
	var l letter
	if err := json.Unmarshal(plain, &l); err != nil {
		return err
	}
	message, err := s.Server.compose(l, q.ID.String(), q.CreatedAt)
	if err != nil {
		return err
	}
	client, err := s.Server.client()
	if err != nil {
		return err
	}
	if err := client.DialAndSendWithContext(ctx, message); !message.IsDelivered() {
		return err
	}
	return nil
}

// settle deletes a mail that was sent or never will be, and otherwise sets its next attempt.
func (s *Sender) settle(ctx context.Context, q queued, failure error) error {
	if failure != nil {
		final := s.Now().Sub(q.CreatedAt) >= giveUpAfter
		if refusal, ok := errors.AsType[*gomail.SendError](failure); ok {
			// The server's own words are left out: they can quote the recipient, or a link.
			failure = fmt.Errorf("%s: SMTP code %d %s", refusal.Reason, refusal.ErrorCode(), refusal.EnhancedStatusCode())
			// A refused sender is the operator's to fix, and the mail waits for that.
			final = final || refusal.ErrorCode() >= 500 && refusal.Reason != gomail.ErrSMTPMailFrom
		}
		s.Log.Warn("POKEA_SMTP_URL: a mail was not sent", "mail", q.ID, "attempt", q.Attempts, "given_up", final, "error", failure)
		if !final {
			delay := min(firstRetry<<min(q.Attempts-1, 10), latestRetry)
			return s.DB.In(ctx).Exec(`UPDATE outbox SET due_at = ?, leased_until = DEFAULT WHERE id = ?`, s.Now().Add(delay), q.ID).Error
		}
	}
	return s.DB.In(ctx).Exec(`DELETE FROM outbox WHERE id = ?`, q.ID).Error
}
