// Package retention purges what has been kept long enough.
package retention

// A Service purges.
type Service struct{}
