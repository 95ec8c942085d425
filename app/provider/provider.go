// Package provider is the contract between Pokea and a payment provider's protocol.
//
// A provider is one folder and one line in package all. It only translates: it never touches the database,
// and it reaches the network only through the [Client] that it is given. Every provider implements
// [Provider]; what it can do beyond that is told by which of [Receiver], [Poller] and [Lister] it implements.
package provider

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Provider is one protocol.
type Provider interface {
	// Spec describes the provider. Callers must not change it.
	Spec() *Spec
	// Accounts returns the values that each identify the merchant's account, such as a shortcode or a key.
	// An organisation cannot have two connections that share one. Empty values are ignored.
	Accounts(Settings) []string
	// Fake returns the provider's stand-in, for tests and the simulator.
	Fake() Fake
}

// A Checker has rules for its settings beyond those that its fields state.
type Checker interface {
	// Check returns a fault.Invalid that names the setting at fault, as "settings.<name>".
	Check(Account) error
}

// An Account is one connection as its provider sees it.
type Account struct {
	Live     bool
	Currency payment.Currency // for bodies that name none
	Country  string           // the tenant's, for phone numbers that name none
	Settings Settings
}

// A Spec is what forms, validation and the manual know of a provider.
type Spec struct {
	ID   payment.ProviderID
	Name string
	// Countries are the ISO 3166 codes of where it is known to run; they only order the list of providers.
	Countries []string
	// Currencies, if any, are the only ones that a connection may have.
	Currencies []payment.Currency
	// Experimental marks a protocol whose public evidence is thin.
	Experimental bool
	// Evidence says in a sentence how well established the protocol is, and ProofNote how its payments are proven.
	Evidence, ProofNote lang.Text
	// NoAmount says that neither a callback nor a look-up tells what was paid, so an underpayment cannot be seen.
	NoAmount bool
	// NoExpiry says that the provider never tells that a payer gave up, so only the deadline ends such a payment.
	NoExpiry bool

	// Fields are its settings, [BaseURLField] among them.
	Fields []Field
	// Steps tell a merchant what to do before the connection exists, and StepsWithURL what to do once it has its
	// callback URL.
	Steps, StepsWithURL []lang.Text
	Rules               payment.Rules

	Callbacks    CallbackSpec
	Registration RegistrationSpec
	API          APISpec
}

// A CallbackSpec describes how a provider's callbacks arrive.
type CallbackSpec struct {
	// Routes name its callback URLs, and are their suffixes. If there are none, it has one URL, "default".
	Routes []string
	// FreePath lets the merchant add one path segment to the URL, which arrives as [Callback.Route].
	FreePath bool
	// AnswersGET has a GET answered with 200: the provider uses one to see that the URL is reachable.
	AnswersGET bool
	// Headers are those that Verify and Read use, besides Content-Type. No other is passed on or stored.
	Headers []string
}

// A RegistrationSpec describes what a merchant's backend has to register.
type RegistrationSpec struct {
	// Needed says that an unregistered payment cannot be polled, priced or tied to an order.
	Needed bool
	// IDName is the provider's own name for the transaction id, such as "X-Reference-Id".
	IDName string
	// NeedsID says that a reference alone is of no use.
	NeedsID bool
	// Details are the further values that a registration takes.
	Details []Field
}

// An APISpec describes the provider's API, for those that have one.
type APISpec struct {
	// TestURL and LiveURL are the defaults of base_url. Where one is empty, the merchant must give it.
	TestURL, LiveURL string
	// Sandboxes are how the names of its other test hosts start.
	Sandboxes []string
	// TestRate and LiveRate are the requests a minute allowed to one account. Zero means that none is published.
	TestRate, LiveRate int
	// ResetHeader, on a 429, tells when the minute of that limit ends.
	ResetHeader string
	// Delay is how long after a payment starts the provider allows it to be looked up.
	Delay time.Duration
	// IPv4Only is for providers whose allow-lists take IPv4 addresses alone.
	IPv4Only bool
	// ListingDepth is how far back a listing reaches. Zero means that no limit is published.
	ListingDepth time.Duration
}

// URL is the default base_url of a mode.
func (api *APISpec) URL(live bool) string {
	if live {
		return api.LiveURL
	}
	return api.TestURL
}

// IsSandbox reports whether an address is on a host that is known to take only play money.
func (api *APISpec) IsSandbox(address string) bool {
	host := hostOf(address)
	return host != "" && host != hostOf(api.LiveURL) &&
		(host == hostOf(api.TestURL) || slices.ContainsFunc(api.Sandboxes, func(start string) bool { return strings.HasPrefix(host, start) }))
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(strings.TrimSuffix(parsed.Hostname(), "."))
}

// RetryAfter returns the wait that a 429 asks for, or zero if it names none. The unit of a ResetHeader is not
// published, so a value that is not a number of seconds within a minute costs the whole minute.
func (api *APISpec) RetryAfter(header http.Header, now time.Time) time.Duration {
	wait, reset := outbound.RetryAfter(header, now), header.Get(api.ResetHeader)
	if wait > 0 || reset == "" {
		return wait
	}
	if seconds, err := strconv.Atoi(reset); err == nil && seconds >= 0 && seconds < 60 {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	return time.Minute
}

// A Registration is a merchant's request to register a payment, as far as a provider may shape it.
type Registration struct {
	TransactionID payment.TransactionID
	Reference     string
	Details       Settings
	// Aliases and Echo start empty; see [payment.Observation].
	Aliases []string
	Echo    string
}

// A Registrar derives ids from a registration whose required details are present.
type Registrar interface {
	// Register returns a fault.Invalid if the registration cannot work.
	Register(Account, *Registration) error
}
