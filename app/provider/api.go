package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A Poller can ask its provider about one payment.
type Poller interface {
	// CanLookUp reports whether the account has the credentials for it.
	CanLookUp(Account) bool
	// LookUp asks. It returns [ErrCannotLookUp], without a request, if the query lacks what the provider needs.
	// No error, [CauseNotFound] included, says anything about the payment.
	LookUp(context.Context, *Client, Query) (Answer, error)
	// Probe tests the credentials with a request that changes nothing.
	Probe(context.Context, *Client) error
}

// ErrCannotLookUp reports a query that this provider has no call for.
var ErrCannotLookUp = errors.New("the provider has no look-up for this payment")

// ErrLacksCredentials is an [ErrCannotLookUp] that further settings would cure, so the payment keeps its schedule.
var ErrLacksCredentials = fmt.Errorf("%w without further credentials", ErrCannotLookUp)

// A Query is what is known of the payment to look up. With no transaction id and no receipt it is an
// expectation, and asks for every attempt under the reference.
type Query struct {
	Kind          payment.Kind
	TransactionID payment.TransactionID
	Receipt       payment.Receipt
	Reference     string
	Price         payment.Money // as registered
	Details       Settings      // as registered
	Since         time.Time     // when Pokea first heard of it
}

// An Answer is what a look-up learned.
type Answer struct {
	// Observations need no Source or Proof. Each carries the id of the payment that it is about, which is the
	// query's where the provider does not repeat it. There are none if the answer will come as a callback.
	Observations []payment.Observation
	// Provisional says that a failure in this answer may yet turn into a success, so polling goes on.
	Provisional bool
}

// A Lister can list an account's transactions.
type Lister interface {
	// CanList reports whether the account has the credentials for it.
	CanList(Account) bool
	// List yields, page by page, at least every transaction made between from and to, as observations with
	// gross amounts that need no Source or Proof. Fees, sweeps and lines of unknown meaning are left out. It
	// returns nil only if the listing is complete: a page or a line that cannot be read is an error.
	List(ctx context.Context, client *Client, from, to time.Time, yield func([]payment.Observation) error) error
}

// A Cause is why a call to a provider failed, in terms that a merchant can act on.
type Cause string

// The causes.
const (
	CauseCredentials Cause = "credentials"  // a key, a permission or the environment is wrong
	CauseToken       Cause = "token"        // the access token was refused; see [Client.WithToken]
	CauseAddress     Cause = "address"      // Pokea's address is not on the account's allow-list
	CauseRateLimited Cause = "rate_limited" // HTTP 429 or the provider's equivalent
	CauseNotFound    Cause = "not_found"    // the provider does not know the payment, perhaps only not yet
	CauseUnavailable Cause = "unavailable"  // no answer, or an error of the provider's own
	CauseUnreadable  Cause = "unreadable"   // an answer that is not in the protocol, or is too large
)

// An Error is a failed call to a provider.
type Error struct {
	Cause Cause
	// Words are the provider's own, and are shown to the merchant.
	Words      string
	RetryAfter time.Duration // for CauseRateLimited, if the provider said
}

func (e *Error) Error() string { return string(e.Cause) + ": " + e.Words }

// Fail returns an [Error].
func Fail(cause Cause, words string) error {
	return &Error{Cause: cause, Words: payment.CleanText(words)}
}

// CauseOf returns the cause in err's chain, or nothing.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return ""
}
