package provider

import (
	"errors"
	"net/http"
	"net/netip"

	"github.com/pokea-gateway/pokea/app/payment"
)

// ErrForged reports a callback whose signature or secret is missing or wrong. It gets 401.
var ErrForged = errors.New("the signature or secret is missing or wrong")

// A Refusal is an [ErrForged] that is not down to a wrong signature.
type Refusal string

// The refusals.
const (
	RefusalNoSecret Refusal = "no_secret"       // the account has no secret yet to check any callback with
	RefusalAddress  Refusal = "refused_address" // it is authentic, and from an address that the account does not list
)

func (r Refusal) Error() string { return "the callback is refused: " + string(r) }

func (Refusal) Unwrap() error { return ErrForged }

// A Callback is one request from a provider.
type Callback struct {
	Route  string      `json:"route,omitzero"` // what follows the token in the URL, if anything
	Header http.Header `json:"header,omitzero"`
	From   netip.Addr  `json:"from,omitzero"`
	Body   []byte      `json:"-"`
}

// A Receiver takes callbacks. Its methods are pure, and must cope with any bytes.
type Receiver interface {
	// Verify says how far a callback's origin is proven: [payment.BySignature] if a signature covers the body,
	// [payment.BySecretURL] if only the URL or a static secret vouches for it, [payment.Unproven] if even that
	// is in doubt. It returns [ErrForged] if a check that the account is set up for fails, and
	// [RefusalNoSecret], whatever the callback, if the account is not yet set up for one that it needs.
	Verify(Account, *Callback) (payment.Proof, error)
	// Read translates a callback, given what Verify said. It sets the observation's Proof itself, and leaves it
	// empty wherever a look-up should decide. An error means that the body cannot be read; it is stored, and must
	// not quote a secret or a phone number.
	Read(Account, *Callback, payment.Proof) (Reading, error)
}

// A Reading is what a callback says. One with no observation is kept as ignored.
type Reading struct {
	// Type is the provider's own name for this sort of callback, such as "charge.success".
	Type        string
	Observation *payment.Observation
	// Notice passes the body, which must be JSON, to the endpoints that ask for provider.notice. Set it for
	// whatever the merchant used to receive that no event tells in full.
	Notice bool
	// TestMode says that the body marks itself as a test. A live connection then keeps it and does nothing.
	TestMode bool
	// Doubt holds the callback for a look-up, a listing or a person. Until then its observation is a hint.
	Doubt Doubt
	// Question is set if the provider waits to hear whether to let a payment through.
	Question *Question
}

// A Doubt is a reason to hold a callback.
type Doubt string

// The doubts.
const (
	DoubtAddress Doubt = "unknown_address" // it did not come from the provider's addresses
	DoubtAccount Doubt = "other_account"   // it names another merchant's account
)

// A Question is answered yes only if the reference has been registered and is still unpaid.
type Question struct{ Reference string }

// A Replier is a Receiver whose provider expects a JSON body with its 200. Others get an empty one.
type Replier interface {
	// Reply returns that body. accept is false only if the callback's [Question] is answered no.
	Reply(callback *Callback, accept bool) []byte
}

// A Redactor is a Receiver whose bodies hold secrets other than the account's own settings.
type Redactor interface {
	// Redact returns a body as pages and notices may show it. It must hide the secrets of malformed bodies too.
	Redact(body []byte) []byte
}

// Redacted replaces a secret in what is shown.
const Redacted = "REDACTED"
