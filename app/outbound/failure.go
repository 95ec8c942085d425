package outbound

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Failure is why a request got no answer.
type Failure string

// The failures.
const (
	FailureBlocked    Failure = "blocked"
	FailureDNS        Failure = "dns"
	FailureRefused    Failure = "refused"
	FailureTLS        Failure = "tls"
	FailureTimeout    Failure = "timeout"
	FailureConnection Failure = "connection"
)

// Classify names the failure behind a client's error.
func Classify(err error) Failure {
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ErrPrivateAddress), errors.Is(err, ErrPlainHTTP):
		return FailureBlocked
	case holds[*net.DNSError](err):
		return FailureDNS
	case errors.Is(err, syscall.ECONNREFUSED):
		return FailureRefused
	case holds[*tls.CertificateVerificationError](err), holds[tls.RecordHeaderError](err),
		errors.Is(err, http.ErrSchemeMismatch), strings.Contains(Describe(err), "tls: "):
		return FailureTLS
	case isNetwork && network.Timeout():
		return FailureTimeout
	}
	return FailureConnection
}

func holds[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Describe words a client's error for a user. It leaves out the URL, which may hold a secret or a phone
// number, and the addresses of Pokea's own network.
func Describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "lookup " + dns.Name + ": " + dns.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err.Error()
	}
	return err.Error()
}

// maxRetryAfter keeps a mistaken header from parking work for good.
const maxRetryAfter = 24 * time.Hour

// RetryAfter reads the header of that name, in seconds or as a date. It is zero if there is none.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	var wait time.Duration
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
