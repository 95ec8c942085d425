package airtel

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	tokenPath   = "/auth/oauth2/token"
	enquiryPath = "/standard/v1/payments/"

	codeNotFound   = "DP00800001025"
	resultNotFound = "ESB000045"
)

var (
	// askAgain are the codes for ambiguous, in process and timed out.
	askAgain = []provider.Text{"DP00800001000", "DP00800001006", "DP00800001024"}
	// outages are the results that report trouble at Airtel, whatever the transaction beside them says.
	outages = []provider.Text{"ESB000001", "ESB000014"}
)

type credentials struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	GrantType    string `json:"grant_type"`
}

func credentialsOf(s provider.Settings) credentials {
	return credentials{s[clientID], s[clientSecret], "client_credentials"}
}

// An answer is the shape of every reply but the gateway's own errors.
type answer[Data any] struct {
	Data   Data                       `json:"data,omitzero"`
	Status provider.Optional[verdict] `json:"status"`
}

// A verdict comes with each answer. It can contradict a success, so it only ever explains the lack of one.
type verdict struct {
	Message      provider.Text `json:"message"`
	ResultCode   provider.Text `json:"result_code,omitzero"`
	ResponseCode provider.Text `json:"response_code,omitzero"`
}

func (v verdict) isNotFound() bool {
	return v.ResponseCode == codeNotFound || v.ResultCode == resultNotFound
}

func (v verdict) isOutage() bool { return slices.Contains(outages, v.ResultCode) }

// failure is the error for a reply that gives no usable data.
func (v verdict) failure(reply provider.Reply) error {
	words := cmp.Or(string(v.Message), reply.Words())
	switch {
	case v.isNotFound() && (reply.OK() || reply.Status == http.StatusNotFound):
		return provider.Fail(provider.CauseNotFound, words)
	case v.isOutage():
		return provider.Fail(provider.CauseUnavailable, words)
	default:
		return reply.Failure(words)
	}
}

type enquiry struct {
	Transaction struct {
		AirtelMoneyID provider.Text `json:"airtel_money_id,omitzero"`
		ID            provider.Text `json:"id"`
		Status        string        `json:"status"`
	} `json:"transaction"`
}

// CanLookUp implements provider.Poller. The credentials are required settings.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if q.TransactionID == "" {
		return provider.Answer{}, provider.ErrCannotLookUp
	}
	var body answer[enquiry]
	reply, err := get(ctx, client, enquiryPath+provider.Segment(q.TransactionID), nil, &body)
	if err != nil {
		return provider.Answer{}, err
	}
	t, v := body.Data.Transaction, body.Status.Value
	o := result{t.Status, provider.Optional[provider.Text]{Value: v.ResponseCode}, t.AirtelMoneyID, t.ID}.observation()
	switch {
	case !reply.OK() || t.Status == "" || o.Status != payment.Succeeded && (v.isNotFound() || v.isOutage()):
		return provider.Answer{}, v.failure(reply)
	case o.TransactionID != q.TransactionID:
		return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is not about this transaction id")
	}
	provisional := o.Status == payment.Failed && slices.Contains(askAgain, v.ResponseCode)
	return provider.Answer{Observations: []payment.Observation{o}, Provisional: provisional}, nil
}

// Probe implements provider.Poller. Asking about a made-up payment tests the country and the allow-list too.
func (p Provider) Probe(ctx context.Context, client *provider.Client) error {
	if _, err := p.LookUp(ctx, client, provider.Query{TransactionID: "POKEAPROBE"}); provider.CauseOf(err) != provider.CauseNotFound {
		return err
	}
	return nil
}

// get decodes the reply into body, whatever its HTTP status.
func get(ctx context.Context, client *provider.Client, path string, query url.Values, body any) (provider.Reply, error) {
	grant := provider.Request{Path: tokenPath, Header: map[string]string{"Accept": "*/*"}, JSON: credentialsOf(client.Settings)}
	reply, err := client.DoWithBearer(ctx, grant, provider.Request{Path: path, Query: query, Header: map[string]string{
		"Accept": "*/*", "X-Country": countryOf(client.Account), "X-Currency": string(client.Currency),
	}})
	if err != nil {
		return reply, err
	}
	return reply, reply.Decode(body)
}
