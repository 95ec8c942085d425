package connection

import (
	"context"
	"encoding/hex"
	"fmt"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/secret"
)

// TokenLength is the number of hex digits in a callback URL. Hex cannot spell any word that Daraja bans.
const TokenLength = 32

const maxURLs = 10

type urlRow struct {
	TokenHash    string
	ConnectionID payment.ConnectionID
	Token        []byte
}

func (urlRow) TableName() string { return "callback_urls" }

func (s *Store) addURL(tx *gorm.DB, id payment.ConnectionID) error {
	random := secret.NewKey()
	token := hex.EncodeToString(random[:TokenLength/2])
	return tx.Create(&urlRow{TokenHash: payment.Digest(token), ConnectionID: id, Token: s.Box.Seal([]byte(token), id)}).Error
}

func (s *Store) loadTokens(ctx context.Context, connections []*Connection) error {
	if len(connections) == 0 {
		return nil
	}
	byID := map[payment.ConnectionID]*Connection{}
	var ids []payment.ConnectionID
	for _, c := range connections {
		byID[c.ID], ids = c, append(ids, c.ID)
	}
	var rows []urlRow
	if err := s.DB.In(ctx).Order("position DESC").Find(&rows, "connection_id IN ?", ids).Error; err != nil {
		return fmt.Errorf("load callback URLs: %w", err)
	}
	for _, row := range rows {
		token, err := s.Box.Open(row.Token, row.ConnectionID)
		if err != nil {
			return fmt.Errorf("open a callback URL of %s: %w", row.ConnectionID, err)
		}
		byID[row.ConnectionID].tokens = append(byID[row.ConnectionID].tokens, string(token))
	}
	return nil
}

// RotateURL gives a connection new callback URLs. The old ones work until [Store.RetireURLs], since payments
// already started still name them.
func (s *Store) RotateURL(ctx context.Context, scope payment.Scope, id payment.ConnectionID) (*Connection, error) {
	return s.changeURLs(ctx, scope, id, func(c *Connection) error {
		if len(c.tokens) >= maxURLs {
			return fault.Conflict("", lang.T("Retire the old URLs first.", "Retirez d’abord les anciennes URL."))
		}
		return s.addURL(s.DB.In(ctx), id)
	})
}

// RetireURLs closes all of a connection's callback URLs but the newest.
func (s *Store) RetireURLs(ctx context.Context, scope payment.Scope, id payment.ConnectionID) (*Connection, error) {
	return s.changeURLs(ctx, scope, id, func(*Connection) error {
		return s.DB.In(ctx).Exec(`DELETE FROM callback_urls WHERE connection_id = ?
			AND position < (SELECT max(position) FROM callback_urls WHERE connection_id = ?)`, id, id).Error
	})
}

func (s *Store) changeURLs(ctx context.Context, scope payment.Scope, id payment.ConnectionID, change func(*Connection) error) (*Connection, error) {
	c, err := s.Get(ctx, scope, id)
	if err != nil {
		return nil, err
	}
	if err := change(c); err != nil {
		return nil, err
	}
	s.cache.forget(id)
	return s.Get(ctx, scope, id)
}
