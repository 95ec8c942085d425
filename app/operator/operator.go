// Package operator runs the installation as a whole.
package operator

// A Service does the operator's work.
type Service struct{}
