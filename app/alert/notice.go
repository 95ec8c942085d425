package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/tenants"
)

// A person's notices go out together, once none has been added for Gathering or the first has waited maxGathering.
const (
	Gathering    = time.Minute
	maxGathering = 5 * time.Minute
)

// readers is SQL for who is to be mailed about the alert a: its tenant's members and, since only they can raise a
// quota, the operators. It is asked again at the moment of mailing.
const readers = `(SELECT u.id FROM users u WHERE u.verified AND u.id = ANY(ARRAY(
		SELECT m.user_id FROM tenants t JOIN memberships m ON m.organisation_id = t.organisation_id
			AND (m.tenant_id IS NULL OR m.tenant_id = t.id) WHERE t.id = a.tenant_id
		UNION SELECT user_id FROM operators WHERE a.kind IN ('quota_near', 'quota_full')))
	AND NOT EXISTS (SELECT FROM alert_preferences WHERE user_id = u.id AND NOT alerts))`

func queueNotices(sql *database.Pipeline, a *Alert, now time.Time) {
	sql.Queue(`INSERT INTO alert_notices (user_id, alert_id, created_at)
		SELECT reader.id, a.id, $2 FROM alerts a, LATERAL `+readers+` reader WHERE a.id = $1 ON CONFLICT DO NOTHING`, a.ID, now)
}

// A notice is an alert as it stands when its mail is written.
type notice struct {
	Alert
	Shop     string
	TimeZone string
}

func (s *Service) mailNotices(ctx context.Context, now time.Time) error {
	var ready []tenants.User
	err := s.DB.In(ctx).Find(&ready, `id IN (SELECT user_id FROM alert_notices GROUP BY user_id
		HAVING max(created_at) <= ? OR min(created_at) <= ?)`, now.Add(-Gathering), now.Add(-maxGathering)).Error
	for _, reader := range ready {
		err = errors.Join(err, s.mail(ctx, reader, func(tx *gorm.DB) (letter, error) {
			var notices []notice
			err := tx.Raw(`WITH taken AS (DELETE FROM alert_notices WHERE user_id = ? RETURNING *)
				SELECT a.*, t.name AS shop, t.time_zone FROM taken JOIN alerts a ON a.id = alert_id JOIN tenants t ON t.id = a.tenant_id
				WHERE user_id IN `+readers+` ORDER BY lower(t.name), t.id, a.id`, reader.ID).Scan(&notices).Error
			return s.alertLetter(reader.Language, notices), err
		}))
	}
	return err
}

// mail queues a letter in the transaction that claims the right to write it. Past the reader's limit the claim is
// undone, so the news goes out later, with whatever has joined it.
func (s *Service) mail(ctx context.Context, to tenants.User, write func(*gorm.DB) (letter, error)) error {
	err := s.DB.In(ctx).Transaction(func(tx *gorm.DB) error {
		l, err := write(tx)
		if err != nil || l.subject == "" {
			return err
		}
		err = s.Mail.SendIn(tx, mail.Message{Kind: mail.Alert, To: to.Email, Subject: l.subject, Body: l.body, Tenant: l.tenant})
		if errors.Is(err, mail.ErrOff) || fault.Is(err, fault.KindInvalid) {
			return nil // It can never be sent.
		}
		return err
	})
	if err != nil && !fault.Is(err, fault.KindLimited) {
		return fmt.Errorf("mail %s: %w", to.ID, err)
	}
	return nil
}

// Preferences say which mails a person wants, for every shop that they can see.
type Preferences struct{ Alerts, Summary bool }

// Preferences returns a user's choice. By default it is alerts and no summary.
func (s *Service) Preferences(ctx context.Context, user tenants.UserID) (Preferences, error) {
	p := Preferences{Alerts: true}
	err := s.DB.In(ctx).Raw(`SELECT alerts, summary FROM alert_preferences WHERE user_id = ?`, user).Scan(&p).Error
	return p, err
}

// SetPreferences stores a user's choice.
func (s *Service) SetPreferences(ctx context.Context, user tenants.UserID, p Preferences) error {
	return s.DB.In(ctx).Exec(`INSERT INTO alert_preferences (user_id, alerts, summary) VALUES (?, ?, ?)
		ON CONFLICT (user_id) DO UPDATE SET alerts = excluded.alerts, summary = excluded.summary`, user, p.Alerts, p.Summary).Error
}
