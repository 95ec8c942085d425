package moovsahel

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
	"github.com/pokea-gateway/pokea/app/provider/internal/moov"
)

const (
	codePaid    = "0"
	codeFailed  = "12"
	codeUnknown = "15" // still open, or not found
)

type request struct {
	ID provider.Text `json:"request-id"`
}

// A result also has a trans-id. It is left unread: it names the query, and is new at every poll.
type result struct {
	request
	Status   provider.Text               `json:"status"`
	Message  provider.Text               `json:"message"`
	Extended provider.Optional[extended] `json:"extended-data,omitzero"`
}

type extended struct {
	Data struct {
		Receipt provider.Text `json:"reference-id"`
	} `json:"data"`
}

func (r result) words() string { return strings.TrimSpace(string(r.Status + " " + r.Message)) }

func headers(s provider.Settings) map[string]string {
	credentials := strings.TrimPrefix(provider.BasicAuth(s[moov.Username], s[moov.Password]), "Basic")
	return map[string]string{
		"Authorization": cmp.Or(s[authScheme], schemes[0]) + credentials,
		"command-id":    cmp.Or(s[commandID], commands[0]),
	}
}

func ask(ctx context.Context, c *provider.Client, id payment.TransactionID) (result, error) {
	reply, err := c.Do(ctx, provider.Request{Method: http.MethodPost, Header: headers(c.Settings), JSON: request{provider.Text(id)}})
	if err != nil {
		return result{}, err
	}
	var r result
	if reply.Decode(&r) != nil || !reply.OK() || r.Status == "" {
		return result{}, reply.Failure(r.words())
	}
	return r, nil
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller. A failure is provisional, as its code may also mean a refused query.
func (Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" || !lookup.IsPayment(q) {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	r, err := ask(ctx, c, q.TransactionID)
	if err != nil {
		return provider.Answer{}, err
	}
	o := payment.Observation{TransactionID: q.TransactionID, Status: payment.Pending, Reason: r.words()}
	switch r.Status {
	case codePaid:
		o.Status, o.Reason, o.Receipt = payment.Succeeded, "", payment.Receipt(r.Extended.Value.Data.Receipt)
	case codeFailed:
		o.Status = payment.Failed
	}
	if err := moov.CheckID(o, string(r.ID)); err != nil {
		return provider.Answer{}, err
	}
	return lookup.One(o, o.Status == payment.Failed), nil
}

// Probe implements provider.Poller. A payment that does not exist can only be unknown: any other code is about
// the query.
func (Provider) Probe(ctx context.Context, c *provider.Client) error {
	r, err := ask(ctx, c, lookup.ProbeID)
	if err == nil && r.Status != codeUnknown {
		return provider.Fail(provider.CauseCredentials, r.words())
	}
	return err
}
