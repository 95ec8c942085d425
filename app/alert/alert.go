// Package alert tells people about trouble.
package alert

// A Service raises and sends alerts.
type Service struct{}
