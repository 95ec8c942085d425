package paydunya

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
)

// decode reads the nested fields under data, or one field data that holds them as JSON.
func decode(body []byte) (*message, error) {
	var ipn struct {
		Data json.RawMessage `json:"data"`
	}
	if err := formbody.Decode(body, &ipn); err != nil {
		return nil, err
	}
	var text string
	if json.Unmarshal(ipn.Data, &text) == nil {
		ipn.Data = json.RawMessage(text)
	}
	var m message
	if json.Unmarshal(ipn.Data, &m) != nil {
		return nil, formbody.ErrUnreadable
	}
	return &m, nil
}

// Verify implements provider.Receiver.
func (Provider) Verify(a provider.Account, c *provider.Callback) (payment.Proof, error) {
	m, err := decode(c.Body)
	if err != nil || !m.bearsHashOf(a) {
		return payment.Unproven, provider.ErrForged
	}
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver. Whoever has seen one notification can imitate any, so each is a hint.
func (Provider) Read(a provider.Account, c *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	m, err := decode(c.Body)
	if err != nil {
		return provider.Reading{}, err
	}
	hint := m.observation(a)
	if hint.TransactionID == "" {
		return provider.Reading{}, errors.New("the notification has no data[invoice][token]")
	}
	return provider.Reading{Type: "ipn", Observation: &hint, TestMode: strings.EqualFold(string(m.Mode), "test")}, nil
}

var (
	redactFields = formbody.Redactor("hash", "callback_url")
	// anyHash finds a SHA-512 whose field name is lost, sparing the percent-escape before it.
	anyHash = regexp.MustCompile(`(?i)(%[0-9a-f]{2})?[0-9a-f]{128,}`)
)

// Redact implements provider.Redactor.
func (Provider) Redact(body []byte) []byte {
	return hideURLSecret(anyHash.ReplaceAll(redactFields(body), []byte("${1}"+provider.Redacted)))
}
