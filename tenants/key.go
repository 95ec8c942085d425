package tenants

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// MaxKeys is the most API keys that a tenant can have in each mode, revoked ones aside.
const MaxKeys = 100

// useInterval spares a busy key a write on every request.
const useInterval = time.Minute

// ErrBadKey reports an API key that is unknown or revoked.
var ErrBadKey = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T(
	"This API key is wrong or has been revoked.", "Cette clé d’API est incorrecte ou a été révoquée.")}

// A Key is what can be known of an API key after it was made.
type Key struct {
	ID         KeyID
	Name       string
	Scope      payment.Scope
	Ending     string // the last four characters
	CreatedAt  time.Time
	LastUsedAt *time.Time // to within a minute; nil if it was never used
}

type keyRow struct {
	ID         KeyID
	TenantID   payment.TenantID
	Live       bool
	Name       string
	Hash       []byte
	Ending     string
	CreatedAt  time.Time
	LastUsedAt *time.Time
}

func (keyRow) TableName() string { return "api_keys" }

func (r *keyRow) key() Key {
	return Key{
		ID: r.ID, Name: r.Name, Scope: payment.Scope{Tenant: r.TenantID, Live: r.Live},
		Ending: r.Ending, CreatedAt: r.CreatedAt, LastUsedAt: r.LastUsedAt,
	}
}

// Authenticate returns the key that a caller presents, or [ErrBadKey].
func (s *Store) Authenticate(ctx context.Context, key string) (Key, error) {
	var row keyRow
	err := s.db.In(ctx).Take(&row, "hash = ? AND revoked_at IS NULL", digest(strings.TrimSpace(key))).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return Key{}, ErrBadKey
	}
	if err != nil {
		return Key{}, fmt.Errorf("look up an API key: %w", err)
	}
	if now := s.now(); row.LastUsedAt == nil || now.Sub(*row.LastUsedAt) >= useInterval {
		err := s.db.In(ctx).Exec(`UPDATE api_keys SET last_used_at = ? WHERE id = ? AND (last_used_at IS NULL OR last_used_at <= ?)`,
			now, row.ID, now.Add(-useInterval)).Error
		if err != nil {
			return Key{}, fmt.Errorf("note the use of %s: %w", row.ID, err)
		}
		row.LastUsedAt = &now
	}
	return row.key(), nil
}

// CreateKey makes an API key. Its text is returned this once: only a hash is kept.
func (s *Store) CreateKey(ctx context.Context, scope payment.Scope, name string) (key Key, text string, err error) {
	if name, err = cleanName(name); err != nil {
		return Key{}, "", err
	}
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		// The lock makes the count exact, and does not hold up rows that only refer to the tenant.
		if err := database.Changed(tx.Exec(`SELECT FROM tenants WHERE id = ? FOR NO KEY UPDATE`, scope.Tenant)); err != nil {
			return err
		}
		var count int64
		if err := keysOf(tx, scope).Count(&count).Error; err != nil {
			return err
		}
		if count >= MaxKeys {
			return fault.Conflict("", lang.T(
				"There are already %d keys: revoke one first.", "Il y a déjà %d clés : révoquez-en une d’abord.").With(MaxKeys))
		}
		key, text, err = s.insertKey(tx, scope, name)
		return err
	})
	if err != nil {
		return Key{}, "", fmt.Errorf("create an API key: %w", err)
	}
	return key, text, nil
}

func (s *Store) insertKey(tx *gorm.DB, scope payment.Scope, name string) (Key, string, error) {
	prefix := "pokea_test_"
	if scope.Live {
		prefix = "pokea_live_"
	}
	text := prefix + strings.ToLower(rand.Text())
	row := keyRow{
		ID: id.New[KeyID](), TenantID: scope.Tenant, Live: scope.Live, Name: name,
		Hash: digest(text), Ending: text[len(text)-4:], CreatedAt: s.now(),
	}
	return row.key(), text, tx.Create(&row).Error
}

// Keys lists a scope's keys that still work, oldest first.
func (s *Store) Keys(ctx context.Context, scope payment.Scope) ([]Key, error) {
	var rows []keyRow
	if err := keysOf(s.db.In(ctx), scope).Order("id").Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("list API keys: %w", err)
	}
	keys := make([]Key, len(rows))
	for i := range rows {
		keys[i] = rows[i].key()
	}
	return keys, nil
}

// RevokeKey ends a key at once. Revoking it again changes nothing.
func (s *Store) RevokeKey(ctx context.Context, scope payment.Scope, key KeyID) error {
	err := database.Changed(s.db.In(ctx).Exec(
		`UPDATE api_keys SET revoked_at = coalesce(revoked_at, ?) WHERE tenant_id = ? AND live = ? AND id = ?`,
		s.now(), scope.Tenant, scope.Live, key))
	if err != nil {
		return fmt.Errorf("revoke %s: %w", key, err)
	}
	return nil
}

func keysOf(db *gorm.DB, scope payment.Scope) *gorm.DB {
	return db.Model(&keyRow{}).Where("tenant_id = ? AND live = ? AND revoked_at IS NULL", scope.Tenant, scope.Live)
}
