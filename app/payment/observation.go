package payment

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The limits on what a payment can hold.
const (
	MaxText     = 255      // characters in an id, a reference, a name or a reason
	MaxMetadata = 16 << 10 // bytes of JSON
	MaxNesting  = 32       // levels of JSON
)

// An Observation is one thing learned about one payment, from any source.
type Observation struct {
	Kind Kind `json:"kind,omitzero"` // KindPayment if empty
	Facts
	// Aliases are further ids, spelt like transaction ids, that find the payment but are not shown.
	Aliases []string `json:"aliases,omitzero"`
	Status  Status   `json:"status"`
	Reason  string   `json:"reason,omitzero"` // the provider's words for a failure

	Source Source `json:"source,omitzero"`
	// Proof is why the observation is believed. Without one it is a hint: it changes neither the status nor
	// the facts, merges nothing, and only prompts a look-up.
	Proof Proof `json:"proof,omitzero"`
	// StatusIsHint limits the proof to the facts. It serves M-Pesa's push, whose look-up confirms the outcome
	// but gives no amount or receipt.
	StatusIsHint bool `json:"status_is_hint,omitzero"`

	Placement Placement `json:"placement,omitzero"`
	// Echo is a per-payment value that a callback repeats. If the merchant registered another, the callback
	// is not placed. Make it with [Digest].
	Echo string `json:"echo,omitzero"`
	// Label names the sort of callback, such as "charge.success". A second callback with the same label and
	// status is a duplicate.
	Label string `json:"label,omitzero"`
}

// A Placement says what to do with an observation whose ids find no payment.
type Placement string

// The placements.
const (
	// PlaceAnywhere makes a new payment.
	PlaceAnywhere Placement = ""
	// PlaceIfKnown leaves the observation unplaced until the merchant registers one of its ids.
	PlaceIfKnown Placement = "known"
	// PlaceByReference is PlaceIfKnown for a hint that may carry nothing but the reference: it prompts a
	// look-up of every payment registered under it.
	PlaceByReference Placement = "reference"
)

// IsHint reports whether the status still needs the provider's confirmation.
func (o *Observation) IsHint() bool { return o.Proof == Unproven || o.StatusIsHint }

// Clean makes what a provider sent safe to store. Placeholder ids are dropped and free text is cut to size.
// It fails if nothing is left that could find a payment, or if an id or the reference would have to change.
func (o *Observation) Clean() error {
	o.Kind = cmp.Or(o.Kind, KindPayment)
	o.Status = cmp.Or(o.Status, Unknown)
	o.Aliases = slices.Clone(o.Aliases)
	ids := []*string{(*string)(&o.TransactionID), (*string)(&o.Receipt), (*string)(&o.RefundOf)}
	for i := range o.Aliases {
		ids = append(ids, &o.Aliases[i])
	}
	for _, text := range append(ids, &o.Reference) {
		*text = strings.TrimSpace(*text)
		if !utf8.ValidString(*text) || strings.ContainsRune(*text, 0) || utf8.RuneCountInString(*text) > MaxText {
			return fmt.Errorf("an id or reference is not text of at most %d characters", MaxText)
		}
	}
	for _, text := range ids {
		if isPlaceholder(*text) {
			*text = ""
		}
	}
	o.Aliases = slices.DeleteFunc(o.Aliases, func(alias string) bool { return alias == "" })
	byReference := o.Placement == PlaceByReference && o.Reference != ""
	if o.TransactionID == "" && o.Receipt == "" && len(o.Aliases) == 0 && !byReference {
		return errors.New("it names no transaction")
	}

	o.Reason, o.Label, o.Payer.Name = CleanText(o.Reason), CleanText(o.Label), CleanText(o.Payer.Name)
	o.Metadata, _ = CleanMetadata(o.Metadata) // Providers also send "", 0 and [], which say nothing.
	if o.Fee.Currency != o.Amount.Currency {
		o.Fee = Money{}
	}
	if o.PaidAt = o.PaidAt.UTC().Truncate(time.Microsecond); o.PaidAt.Year() < 2000 || o.PaidAt.Year() > 2200 {
		o.PaidAt = time.Time{}
	}
	return nil
}

// isPlaceholder knows the fillers that any provider may put in an id field. Those of a single provider, such
// as M-Pesa's MBN0000000, are for its own package to drop.
func isPlaceholder(text string) bool {
	return strings.EqualFold(text, "N/A") || strings.EqualFold(text, "null") || text == "0" || text == "-"
}

// CleanText makes one line of at most MaxText characters out of any bytes.
func CleanText(text string) string {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
	if utf8.RuneCountInString(text) > MaxText {
		return string([]rune(text)[:MaxText])
	}
	return text
}

// CleanMetadata compacts a JSON object, and returns nil for one with no members or for null. It reports
// false for anything else, and for an object past the limits.
func CleanMetadata(raw json.RawMessage) (clean json.RawMessage, ok bool) {
	var compact bytes.Buffer
	if len(raw) > 0 && (!utf8.Valid(raw) || json.Compact(&compact, raw) != nil) {
		return nil, false
	}
	switch object := compact.Bytes(); {
	case len(object) == 0 || string(object) == "null" || string(object) == "{}":
		return nil, true
	case object[0] == '{' && len(object) <= MaxMetadata && !TooDeep(object):
		return object, true
	}
	return nil, false
}

// TooDeep reports whether JSON text nests objects and lists more than MaxNesting levels deep.
func TooDeep(text []byte) bool {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxNesting {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= MaxNesting; i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return depth > MaxNesting
}
