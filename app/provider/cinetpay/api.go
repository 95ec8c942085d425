package cinetpay

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

const (
	loginPath   = "/v1/oauth/login"
	paymentPath = "/v1/payment/"
)

// One table of codes serves both for payments and for the calls about them.
var (
	outcomes = map[provider.Text]payment.Status{
		"100": payment.Succeeded, "2010": payment.Failed, "2005": payment.Failed, "2003": payment.Expired,
	}
	refusals = map[provider.Text]provider.Cause{
		"-1": provider.CauseUnavailable, "200": provider.CauseUnreadable, "404": provider.CauseNotFound,
		"1002": provider.CauseToken, "1003": provider.CauseToken,
		"1004": provider.CauseCredentials, "1005": provider.CauseCredentials, "2011": provider.CauseAddress,
	}
)

type credentials struct {
	Key      string `json:"api_key"`
	Password string `json:"api_password"`
}

func credentialsOf(s provider.Settings) credentials { return credentials{s[apiKey], s[apiPassword]} }

// A result opens every answer.
type result struct {
	Code        provider.Text `json:"code"`
	Status      provider.Text `json:"status"`
	Description provider.Text `json:"description"`
}

func (r result) words() string { return strings.TrimSpace(string(r.Status + " " + r.Description)) }

type user struct {
	Name  provider.Text `json:"name"`
	Phone provider.Text `json:"phone_number"`
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller.
func (Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (answer provider.Answer, err error) {
	id := cmp.Or(string(q.TransactionID), string(q.Receipt))
	if id == "" || !lookup.IsPayment(q) {
		return answer, provider.ErrCannotLookUp
	}
	err = c.WithToken(ctx, login(c), func(token string) error {
		reply, err := c.Do(ctx, provider.Request{
			Path: paymentPath + provider.Segment(id), Header: map[string]string{"Authorization": "Bearer " + token},
		})
		if err == nil {
			answer, err = readStatus(c.Account, q, reply)
		}
		return err
	})
	return answer, err
}

// Probe implements provider.Poller.
func (p Provider) Probe(ctx context.Context, c *provider.Client) error {
	return lookup.Probed(p.LookUp(ctx, c, provider.Query{TransactionID: lookup.ProbeID}))
}

func readStatus(a provider.Account, q provider.Query, reply provider.Reply) (provider.Answer, error) {
	var body struct {
		result
		ids
		User provider.Optional[user] `json:"user"`
	}
	err := reply.Decode(&body)
	switch {
	case refusals[body.Code] != "":
		return provider.Answer{}, provider.Fail(refusals[body.Code], body.words())
	case reply.Status == http.StatusUnauthorized:
		return provider.Answer{}, provider.Fail(provider.CauseToken, cmp.Or(body.words(), "HTTP 401"))
	case err != nil || !reply.OK() || body.Code == "":
		return provider.Answer{}, reply.Failure(body.words())
	}

	o := payment.Observation{Facts: body.facts(), Status: cmp.Or(outcomes[body.Code], payment.Pending)}
	switch {
	case q.TransactionID == "" && q.Receipt == o.Receipt, q.TransactionID != "" && q.TransactionID == o.TransactionID:
	case q.TransactionID != "" && string(q.TransactionID) == string(o.Receipt):
		o.Aliases = []string{string(q.TransactionID)} // It was registered under CinetPay's id.
	default:
		return provider.Answer{}, lookup.OtherPayment()
	}
	if o.Status != payment.Succeeded {
		o.Reason = body.words()
	} else if !strings.EqualFold(string(body.Status), "SUCCESS") {
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "code 100 came with the status "+body.words())
	}
	payer := body.User.Value
	o.Payer = payment.Payer{Name: string(payer.Name), Phone: payment.ParsePhone(string(payer.Phone), a.Country)}
	return lookup.One(o, o.Status == payment.Expired), nil
}

func login(c *provider.Client) func(context.Context) (provider.Token, error) {
	return func(ctx context.Context) (provider.Token, error) {
		reply, err := c.Do(ctx, provider.Request{Method: http.MethodPost, Path: loginPath, JSON: credentialsOf(c.Settings)})
		if err != nil {
			return provider.Token{}, err
		}
		var body struct {
			result
			Token     provider.Text `json:"access_token"`
			ExpiresIn provider.Text `json:"expires_in"`
		}
		err = reply.Decode(&body)
		switch cause := refusals[body.Code]; {
		case err == nil && reply.OK() && body.Token != "":
			return provider.NewToken(body.Token, body.ExpiresIn)
		case cause == provider.CauseAddress, cause == provider.CauseUnavailable, cause == provider.CauseUnreadable:
			return provider.Token{}, provider.Fail(cause, body.words())
		case body.Code != "" && reply.Status < http.StatusInternalServerError:
			return provider.Token{}, provider.Fail(provider.CauseCredentials, body.words())
		}
		return provider.Token{}, reply.Failure(body.words())
	}
}
