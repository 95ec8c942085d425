// Package report keeps the dashboards' figures: money collected, duplicate, late and lost callbacks, and the
// reconciliation gap.
//
// Each ledger transaction appends one row that says what it did to the figures, and those rows are folded into
// daily sums. Both steps are atomic, so the sums are exact whenever a process dies. A reader first folds whatever
// is waiting, so the sums are never behind.
package report

import (
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile"
)

// A Store reads and writes figures.
type Store struct {
	DB        *database.DB
	Reconcile *reconcile.Service
}

// A key names one row of daily sums.
type key struct {
	connection payment.ConnectionID
	day        Day
	currency   payment.Currency
}
