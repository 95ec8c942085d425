package simulate

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// The fakes' books are in PostgreSQL, so that any worker can answer a look-up of a sale that another process played.
type saleRow struct {
	ConnectionID  payment.ConnectionID
	TransactionID payment.TransactionID
	Receipt       payment.Receipt
	Reference     string
	At            time.Time
	Sale          provider.Sale `gorm:"serializer:json"`
}

func (saleRow) TableName() string { return "simulated_sales" }

func (s *Simulator) record(ctx context.Context, c *connection.Connection, sale provider.Sale) error {
	row := saleRow{ConnectionID: c.ID, TransactionID: sale.TransactionID, Receipt: sale.Receipt, Reference: sale.Reference, At: sale.At, Sale: sale}
	result := s.DB.In(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&row)
	if result.Error != nil {
		return fmt.Errorf("record a simulated sale: %w", result.Error)
	} else if result.RowsAffected == 0 {
		return errReferenceTaken
	}
	return nil
}

// StandIn returns the provider's fake if the connection is simulated, or if the payment, which may be nil, was.
// It returns nil for everything that the real provider has to answer, and always on a live connection.
func (s *Simulator) StandIn(ctx context.Context, c *connection.Connection, p *payment.Payment) (fake http.Handler, err error) {
	var played int64
	if !c.Scope.Live && !c.Simulated && p != nil {
		err = s.DB.In(ctx).Model(&saleRow{}).Where("connection_id = ? AND transaction_id = ?", c.ID, p.TransactionID).Count(&played).Error
	}
	if !c.Scope.Live && (c.Simulated || played > 0) {
		fake = c.Provider.Fake().API(c.Account, sales{s, c.ID})
	}
	return fake, err
}

type sales struct {
	simulator  *Simulator
	connection payment.ConnectionID
}

func (b sales) Find(ctx context.Context, key string) []provider.Sale {
	return b.read(b.simulator.DB.In(ctx).Where("? IN (transaction_id, receipt, reference)", key))
}

func (b sales) Between(ctx context.Context, from, to time.Time) []provider.Sale {
	return b.read(b.simulator.DB.In(ctx).Where("at >= ? AND at < ?", from, to))
}

// read ends the request if the books cannot be read: a fake that answered "none" would open false gaps.
func (b sales) read(query *gorm.DB) []provider.Sale {
	var rows []saleRow
	if err := query.Where("connection_id = ?", b.connection).Order("at, transaction_id").Find(&rows).Error; err != nil {
		panic(http.ErrAbortHandler)
	}
	found := make([]provider.Sale, len(rows))
	for i, row := range rows {
		found[i] = row.Sale
	}
	return found
}
