// Package limit counts uses across processes.
package limit

// A Limiter refuses what comes too often.
type Limiter struct{}
