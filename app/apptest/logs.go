package apptest

import (
	"strings"
	"sync"
	"testing"
)

// Logs are all that a Gateway logged. At the end of a test they must hold no secret, and no error that the test
// did not allow.
type Logs struct {
	mu          sync.Mutex
	text        strings.Builder
	secrets     []string
	allowErrors bool
}

func newLogs(tb testing.TB) *Logs {
	l := &Logs{}
	tb.Cleanup(func() {
		text := l.String()
		for _, secret := range l.Secrets() {
			if strings.Contains(text, secret) {
				tb.Errorf("the logs hold the secret %q", secret)
			}
		}
		if !l.allowErrors && strings.Contains(text, `"level":"ERROR"`) {
			tb.Error("the logs hold an error")
		}
		if tb.Failed() {
			tb.Logf("logs:\n%.8000s", text)
		}
	})
	return l
}

func (l *Logs) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// AllowErrors is for a test that breaks something on purpose.
func (l *Logs) AllowErrors() { l.allowErrors = true }

// Forbid names values that must never be logged.
func (l *Logs) Forbid(secrets ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets = append(l.secrets, secrets...)
}

// Secrets returns the values given to Forbid.
func (l *Logs) Secrets() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.secrets
}
