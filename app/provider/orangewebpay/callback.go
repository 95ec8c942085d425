package orangewebpay

import (
	"encoding/json"
	"errors"
	"regexp"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

type notification struct {
	Status     string        `json:"status"`
	NotifToken provider.Text `json:"notif_token"`
}

// Verify implements provider.Receiver. Orange signs nothing.
func (Provider) Verify(provider.Account, *provider.Callback) (payment.Proof, error) {
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver. The hint leaves out txnid, so that only the right token finds a payment.
func (Provider) Read(_ provider.Account, callback *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	var body notification
	if json.Unmarshal(callback.Body, &body) != nil || body.NotifToken == "" {
		return provider.Reading{}, errors.New("the body is not a JSON notification with a notif_token")
	}
	return provider.Reading{Type: "notification", Observation: &payment.Observation{
		Aliases: []string{notifAlias(string(body.NotifToken))}, Status: statusOf(body.Status), Placement: payment.PlaceIfKnown,
	}}, nil
}

// notifAlias is the id by which a callback finds its registration. The token is a secret, so it is digested.
func notifAlias(token string) string { return "notif:" + payment.Digest(token) }

func statusOf(text string) payment.Status {
	switch text {
	case "SUCCESS":
		return payment.Succeeded
	case "FAILED":
		return payment.Failed
	case "EXPIRED":
		return payment.Expired
	default:
		return payment.Pending
	}
}

// tokens matches a token's value after its name, in JSON or in a form, and whatever has a token's shape anywhere.
var tokens = regexp.MustCompile(`(?is)((?:notif|pay)_token"\s*:\s*")(?:[^"\\]|\\.)*|((?:notif|pay)_token=)[^&\s"]*|[0-9a-f]{32,}`)

// Redact implements provider.Redactor.
func (Provider) Redact(body []byte) []byte {
	return tokens.ReplaceAll(body, []byte("${1}${2}"+provider.Redacted))
}
