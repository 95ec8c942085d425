package mtn

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	tokenPath         = "/collection/token/"
	statusPath        = "/collection/v1_0/requesttopay/"
	keyHeader         = "Ocp-Apim-Subscription-Key"
	environmentHeader = "X-Target-Environment"
	codeNotFound      = "RESOURCE_NOT_FOUND"
)

// A problem is the body of an error. Its code looks like a reason, but is never a payment's outcome.
type problem struct {
	Code    provider.Text `json:"code,omitzero"`
	Message string        `json:"message"`
}

// CanLookUp implements provider.Poller. The credentials are required settings.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	id := foldUUID(q.TransactionID)
	body, err := askStatus(ctx, client, id)
	if err != nil {
		return provider.Answer{}, err
	}
	o := body.observation(client.Account, cmp.Or(q.Price.Currency, client.Currency))
	switch {
	case body.isMoneyOut():
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is about a disbursement")
	case o.Status == payment.Succeeded && !o.Amount.Known():
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer has no readable amount")
	}
	o.TransactionID = id
	return provider.Answer{Observations: []payment.Observation{o}, Provisional: body.isProvisional()}, nil
}

// Probe implements provider.Poller. Asking about a made-up payment tests the environment as well as the keys.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	if _, err := askStatus(ctx, client, "00000000-0000-4000-8000-000000000000"); provider.CauseOf(err) != provider.CauseNotFound {
		return err
	}
	return nil
}

func askStatus(ctx context.Context, client *provider.Client, id payment.TransactionID) (result, error) {
	key := client.Settings[subscriptionKey]
	grant := provider.Request{Path: tokenPath, Header: map[string]string{ // MTN refuses a token request that has a body.
		"Authorization": provider.BasicAuth(client.Settings[apiUser], client.Settings[apiKey]), keyHeader: key,
	}}
	reply, err := client.DoWithBearer(ctx, grant, provider.Request{
		Path: statusPath + provider.Segment(id), Header: map[string]string{keyHeader: key, environmentHeader: environment(client.Account)},
	})
	if err != nil {
		return result{}, err
	}
	var body result
	if reply.Status != http.StatusOK || reply.Decode(&body) != nil || body.Status == "" {
		return result{}, failure(reply)
	}
	return body, nil
}

func failure(reply provider.Reply) error {
	var body problem
	if err := reply.Decode(&body); err != nil {
		return err
	}
	words := strings.TrimSpace(string(body.Code) + " " + body.Message)
	switch body.Code {
	case codeNotFound:
		return provider.Fail(provider.CauseNotFound, words)
	case "NOT_ALLOWED", "NOT_ALLOWED_TARGET_ENVIRONMENT": // MTN reports these set-up errors with HTTP 500.
		return provider.Fail(provider.CauseCredentials, words)
	default:
		return reply.Failure(words)
	}
}
