package payment

// A Status only moves forward. Among statuses of equal rank, the first stands.
type Status string

// The statuses, in order.
const (
	// Unknown is the status of a hint that says only that something changed.
	Unknown    Status = "unknown"
	Pending    Status = "pending"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Expired    Status = "expired"
	Mismatched Status = "mismatched"
	Succeeded  Status = "succeeded"
	Reversed   Status = "reversed"
)

// Before reports whether a payment can move from s to next.
func (s Status) Before(next Status) bool { return s.rank() < next.rank() }

// Final reports whether s is an outcome.
func (s Status) Final() bool { return Pending.Before(s) }

func (s Status) rank() int {
	switch s {
	case Failed, Cancelled, Expired:
		return 1
	case Mismatched:
		return 2
	case Succeeded:
		return 3
	case Reversed:
		return 4
	default:
		return 0
	}
}

// A Kind separates payments from refunds and payouts, whose ids may be spelt alike.
type Kind string

// The kinds.
const (
	KindPayment Kind = "payment"
	KindRefund  Kind = "refund"
	KindPayout  Kind = "payout"
)

func (k Kind) letter() string {
	switch k {
	case KindRefund:
		return "r"
	case KindPayout:
		return "o"
	default:
		return "p"
	}
}

// A Source says how something was learned. It is an event's learned_from.
type Source string

// The sources.
const (
	FromCallback  Source = "callback"
	FromPoll      Source = "poll"
	FromListing   Source = "listing"
	FromStatement Source = "statement"
)

func (s Source) isBook() bool { return s == FromListing || s == FromStatement }

// A Proof says why something is believed. It is an event's verified_by.
type Proof string

// The proofs.
const (
	// Unproven marks a hint: nothing in it is believed, and it only prompts a look-up.
	Unproven      Proof = ""
	BySignature   Proof = "signature"
	ByProviderAPI Proof = "provider_api"
	BySecretURL   Proof = "secret_url"
	ByPerson      Proof = "manual"
)

// The reasons that Pokea gives itself. Every other reason is in the provider's words.
const (
	ReasonDeadline      = "Pokea stopped waiting at the deadline"
	ReasonUnderpaid     = "The amount paid is below the registered amount"
	ReasonOtherCurrency = "The currency paid is not the registered currency"
)
