package tenants

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// MaxKeys is the most API keys that a tenant can have in each mode, or an organisation, revoked ones aside.
const MaxKeys = 100

const keyPrefix = "pokea_"

// useInterval spares a busy key a write on every request.
const useInterval = time.Minute

// ErrBadKey reports an API key that is unknown or revoked.
var ErrBadKey = &fault.Error{Kind: fault.KindUnauthorized, Message: lang.T(
	"This API key is wrong or has been revoked.", "Cette clé d’API est incorrecte ou a été révoquée.")}

// A Key is what can be known of an API key after it was made. It has either a Scope or an Organisation.
type Key struct {
	ID           KeyID
	Name         string
	Scope        payment.Scope
	Organisation OrganisationID
	Ending       string // the last four characters
	CreatedAt    time.Time
	LastUsedAt   *time.Time // to within a minute; nil if it was never used
}

// Label tells the key from others without giving it away.
func (k Key) Label() string { return k.Name + " …" + k.Ending }

type keyRow struct {
	ID             KeyID
	TenantID       payment.TenantID
	Live           bool
	OrganisationID OrganisationID
	Name           string
	Hash           []byte
	Ending         string
	CreatedAt      time.Time
	LastUsedAt     *time.Time
}

func (keyRow) TableName() string { return "api_keys" }

func (r *keyRow) key() Key {
	return Key{
		ID: r.ID, Name: r.Name, Scope: payment.Scope{Tenant: r.TenantID, Live: r.Live}, Organisation: r.OrganisationID,
		Ending: r.Ending, CreatedAt: r.CreatedAt, LastUsedAt: r.LastUsedAt,
	}
}

// Authenticate returns the key that a caller presents, or [ErrBadKey]. It is one statement and is never cached, so
// a revoked key is refused at once by every process.
func (s *Store) Authenticate(ctx context.Context, text string) (Key, error) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, keyPrefix) {
		return Key{}, ErrBadKey
	}
	var k Key
	now := s.now()
	err := s.db.Pool.QueryRow(ctx, `WITH found AS (SELECT * FROM api_keys WHERE hash = $1 AND revoked_at IS NULL),
		noted AS (UPDATE api_keys SET last_used_at = $2
			WHERE id = (SELECT id FROM found) AND (last_used_at IS NULL OR last_used_at <= $3))
		SELECT id, name, tenant_id, live, organisation_id, ending, created_at, last_used_at FROM found`,
		digest(text), now, now.Add(-useInterval)).
		Scan(&k.ID, &k.Name, &k.Scope.Tenant, &k.Scope.Live, &k.Organisation, &k.Ending, &k.CreatedAt, &k.LastUsedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return Key{}, ErrBadKey
	}
	if err != nil {
		return Key{}, fmt.Errorf("look up an API key: %w", err)
	}
	return k, nil
}

// CreateKey makes an API key. Its text is returned this once: only a hash is kept.
func (s *Store) CreateKey(ctx context.Context, scope payment.Scope, name string) (key Key, text string, err error) {
	err = s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		key, text, err = s.addTenantKey(tx, scope, name)
		return err
	})
	if err != nil {
		return Key{}, "", fmt.Errorf("create an API key: %w", err)
	}
	return key, text, nil
}

func (s *Store) addTenantKey(tx *gorm.DB, scope payment.Scope, name string) (Key, string, error) {
	// The lock makes the count exact, and does not hold up rows that only refer to the tenant.
	if err := database.Changed(tx.Exec(`SELECT FROM tenants WHERE id = ? FOR NO KEY UPDATE`, scope.Tenant)); err != nil {
		return Key{}, "", err
	}
	kind := "test_"
	if scope.Live {
		kind = "live_"
	}
	return s.addKey(tx, keysOf(tx, scope), kind, keyRow{TenantID: scope.Tenant, Live: scope.Live, Name: name})
}

// addKey completes and stores a row, unless it has too many siblings.
func (s *Store) addKey(tx, siblings *gorm.DB, kind string, row keyRow) (_ Key, text string, err error) {
	if row.Name, err = cleanName(row.Name); err != nil {
		return Key{}, "", err
	}
	err = roomFor(siblings, MaxKeys, lang.T("There are already %d keys: revoke one first.", "Il y a déjà %d clés : révoquez-en une d’abord."))
	if err != nil {
		return Key{}, "", err
	}
	text = keyPrefix + kind + strings.ToLower(rand.Text())
	row.ID, row.Hash, row.Ending, row.CreatedAt = id.New[KeyID](), digest(text), text[len(text)-4:], s.now()
	return row.key(), text, tx.Create(&row).Error
}

// roomFor refuses one more row if a query already finds the most allowed.
func roomFor(rows *gorm.DB, most int64, full lang.Text) error {
	var count int64
	if err := rows.Count(&count).Error; err != nil || count < most {
		return err
	}
	return fault.Conflict("", full.With(most))
}

// Keys lists a scope's keys that still work, oldest first.
func (s *Store) Keys(ctx context.Context, scope payment.Scope) ([]Key, error) {
	return listKeys(keysOf(s.db.In(ctx), scope))
}

// KeysInBothModes is Keys for a whole tenant.
func (s *Store) KeysInBothModes(ctx context.Context, tenant payment.TenantID) ([]Key, error) {
	return listKeys(s.db.In(ctx).Where("tenant_id = ? AND revoked_at IS NULL", tenant))
}

func listKeys(query *gorm.DB) ([]Key, error) {
	var rows []keyRow
	if err := query.Order("id").Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("list API keys: %w", err)
	}
	keys := make([]Key, len(rows))
	for i := range rows {
		keys[i] = rows[i].key()
	}
	return keys, nil
}

// RenameKey changes the name of a key that still works.
func (s *Store) RenameKey(ctx context.Context, scope payment.Scope, key KeyID, name string) error {
	name, err := cleanName(name)
	if err != nil {
		return err
	}
	if err := database.Changed(keysOf(s.db.In(ctx), scope).Where("id = ?", key).Update("name", name)); err != nil {
		return fmt.Errorf("rename %s: %w", key, err)
	}
	return nil
}

// RevokeKey ends a key at once. Revoking it again changes nothing.
func (s *Store) RevokeKey(ctx context.Context, scope payment.Scope, key KeyID) error {
	_, _, err := s.revoke(s.db.In(ctx), key, "tenant_id = ? AND live = ?", scope.Tenant, scope.Live)
	return err
}

// revoke ends a key that has the given owner, and reports whether it worked until now.
func (s *Store) revoke(db *gorm.DB, key KeyID, owner string, args ...any) (row keyRow, revoked bool, err error) {
	if err := db.Where(owner, args...).Take(&row, "id = ?", key).Error; err != nil {
		return row, false, fmt.Errorf("revoke %s: %w", key, database.Found(err))
	}
	result := db.Exec(`UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL`, s.now(), key)
	return row, result.RowsAffected > 0, result.Error
}

func keysOf(db *gorm.DB, scope payment.Scope) *gorm.DB {
	return db.Model(&keyRow{}).Where("tenant_id = ? AND live = ? AND revoked_at IS NULL", scope.Tenant, scope.Live)
}
