// Package reconcile compares Pokea's books with providers' listings and statements.
package reconcile

import "github.com/pokea-gateway/pokea/app/database"

// A Service reconciles.
type Service struct {
	DB *database.DB
}
