package orangecameroon

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	tokenPath  = "/token"
	statusPath = "/omcoreapis/1.0.2/mp/paymentstatus/"
	authHeader = "X-AUTH-TOKEN"
)

type statusReply struct {
	Data transaction `json:"data"`
}

// A transaction is nearly all nulls unless the payer acted.
type transaction struct {
	PayToken   payment.TransactionID            `json:"payToken"`
	Status     string                           `json:"status"`
	TxnID      provider.Text                    `json:"txnid,omitzero"`
	Amount     provider.Text                    `json:"amount,omitzero"`
	Subscriber provider.Optional[provider.Text] `json:"subscriberMsisdn"`
	CreateTime provider.Optional[provider.Text] `json:"createtime"`
}

// CanLookUp implements provider.Poller. The credentials are required settings.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	reply, err := askStatus(ctx, client, q.TransactionID)
	if err != nil {
		return provider.Answer{}, err
	}
	var body statusReply
	if err := reply.Decode(&body); err != nil {
		return provider.Answer{}, err
	}
	switch {
	case reply.Status == http.StatusNotFound:
		return provider.Answer{}, provider.Fail(provider.CauseNotFound, "Orange has no payment with this payToken")
	case !reply.OK() || body.Data.Status == "":
		return provider.Answer{}, reply.Failure(reply.Words())
	case body.Data.PayToken != q.TransactionID:
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is not about this payToken")
	}
	o, err := body.Data.observation()
	if err != nil {
		return provider.Answer{}, err
	}
	return provider.Answer{Observations: []payment.Observation{o}}, nil
}

func (t *transaction) observation() (payment.Observation, error) {
	status := statusOf(t.Status)
	amount, err := payment.ParseMoney(string(t.Amount), franc)
	if err != nil && status == payment.Succeeded {
		return payment.Observation{}, provider.Fail(provider.CauseUnreadable, err.Error())
	}
	o := payment.Observation{Status: status,
		TransactionID: t.PayToken, Receipt: payment.Receipt(t.TxnID), Amount: amount,
		Payer: payment.Payer{Phone: payment.ParsePhone(string(t.Subscriber.Value), cameroon)}}
	if seconds, err := strconv.ParseInt(string(t.CreateTime.Value), 10, 64); err == nil && status == payment.Succeeded {
		o.PaidAt = time.Unix(seconds, 0).UTC()
	}
	if status == payment.Failed || status == payment.Expired {
		o.Reason = t.Status
	}
	return o, nil
}

// Probe implements provider.Poller. Asking about a made-up payment tests X-AUTH-TOKEN as well as the password.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	reply, err := askStatus(ctx, client, "MP00000000000000000000000000")
	if err != nil {
		return err
	}
	return reply.Admitted()
}

func askStatus(ctx context.Context, client *provider.Client, payToken payment.TransactionID) (provider.Reply, error) {
	grant := provider.BasicGrant(tokenPath, client.Settings[username], client.Settings[password])
	return client.DoWithBearer(ctx, grant, provider.Request{
		Path: statusPath + provider.Segment(payToken), Header: map[string]string{authHeader: client.Settings[authToken]},
	})
}
