// Package mail sends plain-text mail through the operator's SMTP server. A message is first stored, sealed since
// it may hold a link that signs someone in, and a chore then sends it at least once.
package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/mail"
	"strings"
	"time"
	"unicode"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/secret"
)

// A subject is cut at MaxSubject characters. A body of more than MaxBody bytes is refused.
const (
	MaxSubject = 150
	MaxBody    = 256 << 10
)

// ErrOff reports that no SMTP server is set.
var ErrOff = fault.Conflict("", lang.T("This Pokea does not send mail.", "Ce Pokea n’envoie pas d’e-mails."))

// A Kind of mail has limits of its own, so that a flood of invitations cannot keep an alert from its reader.
type Kind struct{ perRecipient, perSource limit.Rule }

func kind(name string, perRecipient, perSource int, per time.Duration) Kind {
	return Kind{
		perRecipient: limit.Rule{Name: name + " mail to", Count: perRecipient, Per: per},
		perSource:    limit.Rule{Name: name + " mail from", Count: perSource, Per: per},
	}
}

// The kinds.
var (
	// Invitation goes to any address that a user types.
	Invitation = kind("invitation", 10, 50, 24*time.Hour)
	// Alert goes to members whose address is verified: alerts and summaries. They come in bursts, so other
	// mail, which someone is waiting for, goes first.
	Alert = kind("alert", 200, 2000, 24*time.Hour)
	// Verification asks a new user to prove an address.
	Verification = kind("verification", 4, 4, 24*time.Hour)
	// Reset can be asked for by anyone. A use comes back before the last link expires, so a stranger who spends
	// them all leaves the owner with a link that works.
	Reset = kind("reset", 3, 3, 2*time.Hour)
	// Notice tells a user of a change to the account.
	Notice = kind("notice", 20, 20, 24*time.Hour)
)

// A Message is one mail to one person.
type Message struct {
	Kind              Kind
	To, Subject, Body string
	// Tenant is the tenant that the mail is about, if there is one. Erasing it erases the unsent mail.
	Tenant payment.TenantID
	// Source is who caused the mail, by default the tenant. Where a user can add tenants, name the organisation.
	Source limit.Key
}

// letter is what is sealed of a Message.
type letter struct{ To, Subject, Body string }

// A Sender keeps the outbox.
type Sender struct {
	Server *Server // nil if mail is not set up
	DB     *database.DB
	Box    *secret.Box
	Limits *limit.Limiter
	Log    *slog.Logger
	Now    func() time.Time
}

// Enabled reports whether mail is set up. If it is not, show the link instead.
func (s *Sender) Enabled() bool { return s != nil && s.Server != nil }

// Send puts a message in the outbox. It returns [ErrOff] if mail is not set up, and a fault of kind KindLimited
// past the limits of the message's kind.
func (s *Sender) Send(ctx context.Context, m Message) error { return s.SendIn(s.DB.In(ctx), m) }

// SendIn is Send as part of a transaction, which a fault leaves usable.
func (s *Sender) SendIn(tx *gorm.DB, m Message) error {
	if !s.Enabled() {
		return ErrOff
	}
	if to, err := mail.ParseAddress(m.To); err != nil || to.Address != m.To {
		return fault.Invalid("email", lang.T("Mail cannot be sent to this address.", "Impossible d’écrire à cette adresse."))
	}
	if len(m.Body) > MaxBody {
		return fault.TooLong("body", MaxBody)
	}
	uses := []limit.Use{m.Kind.perRecipient.For(limit.Email(m.To))}
	if m.Source != "" || !m.Tenant.IsZero() {
		uses = append(uses, m.Kind.perSource.For(cmp.Or(m.Source, limit.ID(m.Tenant))))
	}
	if err := s.Limits.TakeIn(tx, uses...); err != nil {
		return err
	}
	plain, err := json.Marshal(letter{To: m.To, Subject: headline(m.Subject), Body: m.Body})
	if err != nil {
		return err
	}
	key, now := id.New[mailID](), s.Now()
	err = tx.Exec(`INSERT INTO outbox (id, tenant_id, sealed, can_wait, created_at, due_at) VALUES (?, ?, ?, ?, ?, ?)`,
		key, m.Tenant, s.Box.Seal(plain, key), m.Kind == Alert, now, now).Error
	if err != nil {
		return fmt.Errorf("queue a mail: %w", err)
	}
	return nil
}

// headline makes one short line of a subject, which may hold a user's text. It also breaks up "=?", which a mail
// program would decode into other text.
func headline(subject string) string {
	words := strings.FieldsFunc(subject, func(r rune) bool {
		return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	})
	line := []rune(strings.ReplaceAll(strings.Join(words, " "), "=?", "= ?"))
	if len(line) > MaxSubject {
		line = append(line[:MaxSubject-1], '…')
	}
	return string(line)
}
