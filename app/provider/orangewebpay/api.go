package orangewebpay

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	tokenPath = "/oauth/v3/token"
	notFound  = "NOT FOUND"
)

// A statusRequest finds a payment only if all three values are those that it was created with.
type statusRequest struct {
	OrderID  payment.TransactionID `json:"order_id"`
	Amount   json.Number           `json:"amount"`
	PayToken string                `json:"pay_token"`
}

type statusReply struct {
	Status  provider.Text `json:"status"`
	OrderID provider.Text `json:"order_id"`
	TxnID   provider.Text `json:"txnid,omitzero"`
}

// CanLookUp implements provider.Poller. The credentials are required settings.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller. The reply has no amount or currency, so the registered price stands.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" || q.Details[payToken] == "" || !q.Price.Known() {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	reply, err := askStatus(ctx, client, statusRequest{q.TransactionID, majorUnits(q.Price), q.Details[payToken]})
	if err != nil {
		return provider.Answer{}, err
	}
	var body statusReply
	if err := reply.Decode(&body); err != nil {
		return provider.Answer{}, err
	}
	switch {
	case reply.Status == http.StatusNotFound || strings.EqualFold(string(body.Status), notFound) || strings.EqualFold(reply.Words(), notFound):
		return provider.Answer{}, provider.Fail(provider.CauseNotFound, "Orange has no payment with this order_id, amount and pay_token")
	case !reply.OK() || body.Status == "":
		return provider.Answer{}, reply.Failure(string(provider.Hide([]byte(reply.Words()), q.Details[payToken])))
	case payment.TransactionID(body.OrderID) != q.TransactionID:
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is not about this order_id")
	}
	o := payment.Observation{
		TransactionID: q.TransactionID, Receipt: payment.Receipt(body.TxnID),
		Status: statusOf(string(body.Status)),
	}
	if o.Status == payment.Failed || o.Status == payment.Expired {
		o.Reason = string(body.Status)
	}
	return provider.Answer{Observations: []payment.Observation{o}}, nil
}

// Probe implements provider.Poller. Asking about a made-up order tests the country as well as the client.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	reply, err := askStatus(ctx, client, statusRequest{"pokea-probe", "1", strings.Repeat("0", 64)})
	if err != nil {
		return err
	}
	return reply.Admitted()
}

func askStatus(ctx context.Context, client *provider.Client, request statusRequest) (provider.Reply, error) {
	grant := provider.BasicGrant(tokenPath, client.Settings[clientID], client.Settings[clientSecret])
	return client.DoWithBearer(ctx, grant, provider.Request{
		Method: http.MethodPost, Path: "/orange-money-webpay/" + provider.Segment(countryPath(client.Account)) + "/v1/transactionstatus",
		Header: map[string]string{"Accept": "application/json"}, JSON: request,
	})
}

// majorUnits writes a whole amount with no decimals, as Orange expects, even in a currency that has them.
func majorUnits(m payment.Money) json.Number {
	return json.Number(strings.TrimSuffix(m.Decimal(), "."+strings.Repeat("0", m.Currency.Digits())))
}
