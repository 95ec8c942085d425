package paystack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// An envelope wraps every answer. Its status is the call's, never the payment's.
type envelope struct {
	Status  bool            `json:"status"`
	Message string          `json:"message"`
	Code    string          `json:"code,omitzero"`
	Data    json.RawMessage `json:"data,omitzero"`
	Meta    json.RawMessage `json:"meta,omitzero"`
}

// get makes a call and decodes its data.
func get(ctx context.Context, client *provider.Client, path string, query url.Values, data any) (envelope, error) {
	var answer envelope
	reply, err := client.Do(ctx, provider.Request{
		Path: path, Query: query, Header: map[string]string{"Authorization": "Bearer " + client.Settings[secretKey]},
	})
	if err != nil {
		return answer, err
	}
	if err := reply.Decode(&answer); err != nil {
		return answer, err
	}
	refused := !answer.Status && reply.Status < http.StatusInternalServerError
	switch words := strings.ToLower(answer.Message); {
	case refused && strings.Contains(words, "invalid key"):
		return answer, provider.Fail(provider.CauseCredentials, answer.Message)
	case refused && (reply.Status == http.StatusNotFound || strings.Contains(words, "not found")):
		return answer, provider.Fail(provider.CauseNotFound, answer.Message)
	case !answer.Status || !reply.OK():
		return answer, reply.Failure(answer.Message)
	case string(answer.Data) == "null" || json.Unmarshal(answer.Data, data) != nil:
		return answer, reply.Failure("")
	}
	return answer, nil
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(account provider.Account) bool { return account.Settings[secretKey] != "" }

// LookUp asks about a charge or a transfer by its reference, or about a charge by its numeric id.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	var t transaction
	reference := cmp.Or(string(q.TransactionID), q.Reference)
	path, read, asked, answered := "/transaction/verify/", t.charge, reference, &t.Reference
	switch {
	case q.Kind == payment.KindPayout:
		path, read = "/transfer/verify/", t.transfer
	case q.TransactionID == "" && q.Receipt != "":
		path, asked, answered = "/transaction/", string(q.Receipt), &t.ID
	}
	if asked == "" || q.Kind == payment.KindRefund {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	if _, err := get(ctx, client, path+provider.Segment(asked), nil, &t); err != nil {
		return provider.Answer{}, err
	}
	if string(*answered) != asked {
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is about another transaction")
	}
	o, err := read(client.Account)
	if err != nil {
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, err.Error())
	}
	refunds := refunds{client: client, since: cmp.Or(o.PaidAt, q.Since)}
	if err := refunds.explain(ctx, o); err != nil {
		return provider.Answer{}, err
	}
	// A payer can try again under the same reference.
	provisional := o.Kind == payment.KindPayment && o.Status == payment.Failed
	return provider.Answer{Observations: []payment.Observation{*o}, Provisional: provisional}, nil
}

// Probe lists one transaction.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	_, err := get(ctx, client, "/transaction", url.Values{"perPage": {"1"}}, new([]struct{}))
	return err
}
