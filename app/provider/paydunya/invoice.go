package paydunya

import (
	"cmp"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A message is a status answer, or the data of a notification.
type message struct {
	Code       provider.Text               `json:"response_code"`
	Text       provider.Text               `json:"response_text"`
	Hash       provider.Text               `json:"hash,omitzero"`
	Invoice    provider.Optional[invoice]  `json:"invoice,omitzero"`
	CustomData json.RawMessage             `json:"custom_data,omitzero"`
	Actions    provider.Optional[actions]  `json:"actions,omitzero"`
	Mode       provider.Text               `json:"mode,omitzero"`
	Status     provider.Text               `json:"status,omitzero"`
	FailReason provider.Optional[string]   `json:"fail_reason,omitzero"`
	Customer   provider.Optional[customer] `json:"customer,omitzero"`
}

type invoice struct {
	Token provider.Text `json:"token"`
	Total provider.Text `json:"total_amount"`
}

type actions struct {
	CallbackURL string `json:"callback_url"`
}

type customer struct {
	Name  provider.Text `json:"name"`
	Phone provider.Text `json:"phone"`
}

var statuses = map[string]payment.Status{
	"completed": payment.Succeeded, "pending": payment.Pending,
	"cancelled": payment.Cancelled, "canceled": payment.Cancelled,
	"failed": payment.Failed, "fail": payment.Failed,
}

var usualReferenceKeys = []string{"order_id", "reference", "order_reference", "order_ref"}

func hashOf(a provider.Account) string {
	sum := sha512.Sum512([]byte(a.Settings[masterKey]))
	return hex.EncodeToString(sum[:])
}

func (m *message) bearsHashOf(a provider.Account) bool {
	return a.Settings[masterKey] != "" && provider.MatchesSecret(strings.ToLower(string(m.Hash)), hashOf(a))
}

func modeOf(a provider.Account) string {
	if a.Live {
		return "live"
	}
	return "test"
}

// observation leaves the amount unknown if it cannot be read. PayDunya names no currency and no time.
func (m *message) observation(a provider.Account) payment.Observation {
	status, known := statuses[strings.ToLower(string(m.Status))]
	o := payment.Observation{Status: cmp.Or(status, payment.Pending), Reason: m.scrub(a, m.FailReason.Value)}
	if !known {
		o.Reason = m.scrub(a, string(m.Status))
	}
	o.TransactionID = payment.TransactionID(m.Invoice.Value.Token)
	o.Amount, _ = payment.ParseMoney(string(m.Invoice.Value.Total), a.Currency)
	if payer := m.Customer.Value; status == payment.Succeeded {
		o.Payer = payment.Payer{Name: string(payer.Name), Phone: payment.ParsePhone(string(payer.Phone), a.Country)}
	}

	data := json.RawMessage(m.scrub(a, string(m.CustomData)))
	var custom map[string]provider.Optional[provider.Text]
	if json.Unmarshal(data, &custom) == nil && len(custom) > 0 {
		o.Metadata = data
	}
	keys := usualReferenceKeys
	if key := a.Settings[referenceKey]; key != "" {
		keys = []string{key}
	}
	for _, key := range keys {
		o.Reference = cmp.Or(o.Reference, string(custom[key].Value))
	}
	return o
}

// urlSecret finds the secret part of a callback URL, however its slashes are escaped.
var urlSecret = regexp.MustCompile(`(?i)((?:/|%2F)c(?:\\|%5C)?(?:/|%2F))[0-9a-f]{32}`)

func hideURLSecret(text []byte) []byte {
	return urlSecret.ReplaceAll(text, []byte("${1}"+provider.Redacted))
}

// scrub takes the hash and the callback URL out of text that will be shown or sent on.
func (m *message) scrub(a provider.Account, text string) string {
	return string(hideURLSecret(provider.Hide([]byte(text), hashOf(a), string(m.Hash), m.Actions.Value.CallbackURL)))
}
