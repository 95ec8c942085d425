package cinetpaylegacy

import (
	"crypto/sha256"
	"errors"
	"net/url"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
)

const tokenHeader = "X-Token"

// signedFields are in the order in which their values are signed.
var signedFields = []string{
	"cpm_site_id", "cpm_trans_id", "cpm_trans_date", "cpm_amount", "cpm_currency", "signature", "payment_method",
	"cel_phone_num", "cpm_phone_prefixe", "cpm_language", "cpm_version", "cpm_payment_config", "cpm_page_action",
	"cpm_custom", "cpm_designation", "cpm_error_message",
}

func sign(a provider.Account, form url.Values) []byte {
	values := make([][]byte, len(signedFields))
	for i, name := range signedFields {
		values[i] = []byte(form.Get(name))
	}
	return provider.MAC(sha256.New, a.Settings[secretKey], values...)
}

// Verify implements provider.Receiver. The token does not cover where one value ends and the next begins, so
// a digit can move from the date into the amount: it vouches for the sender, not for the body.
func (Provider) Verify(a provider.Account, c *provider.Callback) (payment.Proof, error) {
	if a.Settings[secretKey] == "" || !provider.MatchesHex(c.Header.Get(tokenHeader), sign(a, formbody.Values(c.Body))) {
		return payment.Unproven, provider.ErrForged
	}
	return payment.BySecretURL, nil
}

// Read implements provider.Receiver. The same bytes come for each change of status, so they tell no outcome.
func (Provider) Read(a provider.Account, c *provider.Callback, _ payment.Proof) (provider.Reading, error) {
	form := formbody.Values(c.Body)
	id := form.Get("cpm_trans_id")
	if id == "" {
		return provider.Reading{}, errors.New("the notification has no cpm_trans_id")
	}
	hint := payment.Observation{TransactionID: payment.TransactionID(id), Reference: id, Status: payment.Unknown}
	reading := provider.Reading{Type: "notification", Observation: &hint}
	if form.Get("cpm_site_id") != a.Settings[siteID] {
		reading.Doubt, hint.Placement = provider.DoubtAccount, payment.PlaceIfKnown
	}
	return reading, nil
}
