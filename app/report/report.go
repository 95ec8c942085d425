// Package report keeps the dashboards' figures.
package report

// A Store reads and writes figures.
type Store struct{}
