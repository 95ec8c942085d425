// Package mail sends mail.
package mail

// A Sender sends mail.
type Sender struct{}
