package cinetpaylegacy

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

const checkPath = "/v2/payment/check"

type check struct {
	APIKey        string                `json:"apikey"`
	SiteID        string                `json:"site_id"`
	TransactionID payment.TransactionID `json:"transaction_id"`
}

func checkOf(s provider.Settings, id payment.TransactionID) check {
	return check{APIKey: s[apiKey], SiteID: s[siteID], TransactionID: id}
}

// A verdict does not repeat the transaction id.
type verdict struct {
	Code    provider.Text              `json:"code"`
	Message provider.Text              `json:"message"`
	Data    provider.Optional[details] `json:"data,omitzero"`
}

type details struct {
	Amount     provider.Text                    `json:"amount"`
	Currency   provider.Text                    `json:"currency"`
	Status     provider.Text                    `json:"status"`
	Metadata   provider.Optional[provider.Text] `json:"metadata"`
	OperatorID provider.Text                    `json:"operator_id"`
	Date       provider.Text                    `json:"payment_date"`
}

var statuses = map[provider.Text]payment.Status{
	"600": payment.Failed, "602": payment.Failed, "627": payment.Cancelled,
	"623": payment.Pending, "662": payment.Pending, "663": payment.Pending, "664": payment.Pending,
}

// status is empty if the verdict is about the call and not the payment.
func (v verdict) status() payment.Status {
	switch state := strings.ToUpper(string(v.Data.Value.Status)); {
	case v.Code == "00" && state == "ACCEPTED":
		return payment.Succeeded
	case statuses[v.Code] != "" || state == "":
		return statuses[v.Code]
	case state == "REFUSED":
		return payment.Failed
	}
	return payment.Pending
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller. Which HTTP status goes with which outcome is not published, so the body
// decides unless the server itself has failed.
func (Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" || !lookup.IsPayment(q) {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	reply, err := c.Do(ctx, provider.Request{Method: http.MethodPost, Path: checkPath, JSON: checkOf(c.Settings, q.TransactionID)})
	if err != nil {
		return provider.Answer{}, err
	}
	var v verdict
	if err := reply.Decode(&v); err != nil {
		return provider.Answer{}, err
	}
	o := payment.Observation{TransactionID: q.TransactionID, Reference: string(q.TransactionID), Status: v.status()}
	words := strings.TrimSpace(string(v.Code + " " + v.Message))
	switch {
	case o.Status == "" && v.Code != "" && reply.Status == http.StatusNotFound:
		return provider.Answer{}, provider.Fail(provider.CauseNotFound, words)
	case o.Status == "" || reply.Status >= http.StatusInternalServerError:
		return provider.Answer{}, reply.Failure(words)
	}

	data := v.Data.Value
	o.Amount, err = payment.ParseMoney(string(data.Amount), cmp.Or(payment.Currency(data.Currency), c.Currency))
	o.Metadata = json.RawMessage(data.Metadata.Value)
	if !json.Valid(o.Metadata) {
		o.Metadata = nil
	}
	switch {
	case o.Status != payment.Succeeded:
		o.Reason = string(v.Message) // A failure can have a date and an operator_id too, but nothing was paid.
	case err != nil:
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, err.Error())
	default:
		o.Receipt, o.PaidAt = payment.Receipt(data.OperatorID), provider.ParseTime(time.DateTime, data.Date, time.UTC)
	}
	return lookup.One(o, false), nil
}

// Probe implements provider.Poller.
func (p Provider) Probe(ctx context.Context, c *provider.Client) error {
	return lookup.Probed(p.LookUp(ctx, c, provider.Query{TransactionID: lookup.ProbeID}))
}
