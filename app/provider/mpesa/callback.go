package mpesa

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// safaricom is the published list of the addresses that callbacks come from.
const safaricom = "196.201.214.200,196.201.214.206,196.201.214.207,196.201.214.208,196.201.213.114,196.201.213.44," +
	"196.201.212.127,196.201.212.129,196.201.212.136,196.201.212.138,196.201.212.74,196.201.212.69"

func sources(account provider.Account) []netip.Prefix {
	networks, _ := provider.ParseNetworks(cmp.Or(account.Settings[sourceNetworks], safaricom)) // An unreadable list admits no one.
	return networks
}

// Verify never refuses: Daraja does not retry, so a callback from a new address of Safaricom's must be kept.
func (Provider) Verify(account provider.Account, callback *provider.Callback) (payment.Proof, error) {
	from := callback.From.Unmap()
	if account.Live && !slices.ContainsFunc(sources(account), func(network netip.Prefix) bool { return network.Contains(from) }) {
		return payment.Unproven, nil
	}
	return payment.BySecretURL, nil
}

// Read goes by a body's shape where that is unmistakable, since merchants mix up their five URLs. Only the URL
// tells a confirmation from a validation.
func (Provider) Read(account provider.Account, callback *provider.Callback, proof payment.Proof) (provider.Reading, error) {
	var body struct {
		Body struct {
			Push *push `json:"stkCallback"`
		}
		Result *result
		c2b
	}
	var reading provider.Reading
	err := json.Unmarshal(callback.Body, &body)
	switch {
	case err == nil && body.Body.Push != nil:
		reading, err = body.Body.Push.read(account, proof)
		if proof != payment.ByPerson && namesAnotherShortcode(account, callback) {
			reading.Doubt = provider.DoubtAccount
		}
	case callback.Route == routeTimeout: // Its body is undocumented, and the request may yet go through.
		reading, err = provider.Reading{Type: "timeout", Notice: json.Valid(callback.Body)}, nil
	case err == nil && body.Result != nil:
		reading, err = body.Result.read(account)
	case callback.Route == routeValidation:
		return body.question(account), nil
	case err != nil:
		err = fmt.Errorf("the body is not a Daraja callback: %w", err)
	case body.TransID == "":
		err = errors.New("the body is not a Daraja callback")
	case callback.Route != routeConfirmation:
		err = errors.New("a C2B body counts as a payment only at the confirmation URL")
	default:
		reading, err = body.confirmation(account, proof)
	}
	if err != nil {
		return provider.Reading{}, err
	}
	if proof == payment.Unproven {
		reading.Doubt, reading.Notice = cmp.Or(reading.Doubt, provider.DoubtAddress), false
	}
	if reading.Observation != nil && reading.Doubt == "" {
		reading.Observation.Proof = proof
	}
	return reading, nil
}

// shortcodeHeader comes with the sandbox's push results, whose body names no shortcode.
const shortcodeHeader = "BusinessShortCode"

// namesAnotherShortcode finds a sandbox push that was given a live URL: the sandbox calls from a listed address too.
func namesAnotherShortcode(account provider.Account, callback *provider.Callback) bool {
	named := strings.TrimSpace(callback.Header.Get(shortcodeHeader))
	return account.Live && named != "" && !slices.Contains(shortcodes(account.Settings), named)
}

// Reply implements provider.Replier. A validation's code is text, and any other's a number.
func (Provider) Reply(callback *provider.Callback, accept bool) []byte {
	switch {
	case callback.Route != routeValidation:
		return []byte(`{"ResultCode":0,"ResultDesc":"Accepted"}`)
	case accept:
		return []byte(`{"ResultCode":"0","ResultDesc":"Accepted"}`)
	default:
		return []byte(`{"ResultCode":"C2B00012","ResultDesc":"Rejected"}`) // invalid account number
	}
}

// A c2b is a payment to a paybill or a till, before (validation) or after (confirmation) it is made.
type c2b struct {
	TransID, TransTime, TransAmount         provider.Text
	BusinessShortCode, BillRefNumber        provider.Text
	MSISDN, FirstName, MiddleName, LastName provider.Optional[provider.Text]
}

func (c *c2b) question(account provider.Account) provider.Reading {
	reading := provider.Reading{Type: "c2b.validation"}
	if account.Settings[validation] == onlyRegistered {
		reading.Question = &provider.Question{Reference: strings.TrimSpace(string(c.BillRefNumber))}
	}
	return reading
}

func (c *c2b) confirmation(account provider.Account, proof payment.Proof) (provider.Reading, error) {
	amount, err := payment.ParseMoney(string(c.TransAmount), kes)
	name := strings.Fields(string(c.FirstName.Value + " " + c.MiddleName.Value + " " + c.LastName.Value))
	o := &payment.Observation{Kind: payment.KindPayment, Status: payment.Succeeded,
		Receipt: receiptOf(c.TransID), Reference: string(c.BillRefNumber), Amount: amount,
		Payer:  payment.Payer{Phone: phoneOf(c.MSISDN.Value), Name: strings.Join(name, " ")},
		PaidAt: provider.ParseTime(stampLayout, c.TransTime, nairobi)}
	reading := provider.Reading{Type: "c2b.confirmation", Observation: o}
	// Any Daraja user can name any URL, so Safaricom's address does not show whose money it is.
	if proof != payment.ByPerson && !slices.Contains(shortcodes(account.Settings), strings.TrimSpace(string(c.BusinessShortCode))) {
		reading.Doubt, o.Placement = provider.DoubtAccount, payment.PlaceIfKnown
	}
	return reading, err
}
