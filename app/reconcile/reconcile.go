// Package reconcile compares Pokea's books with providers' listings and statements.
package reconcile

// A Service reconciles.
type Service struct{}
