package mpesa

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	tokenPath  = "/oauth/v1/generate"
	queryPath  = "/mpesa/stkpushquery/v1/query"
	statusPath = "/mpesa/transactionstatus/v1/query"
	pullPath   = "/pulltransactions/v1/query"
)

func hasApp(account provider.Account) bool {
	return account.Settings[consumerKey] != "" && account.Settings[consumerSecret] != ""
}

func canQueryPush(account provider.Account) bool {
	return hasApp(account) && account.Settings[passkey] != ""
}

func canAskStatus(account provider.Account) bool {
	return hasApp(account) && account.Settings[initiatorName] != "" && account.Settings[securityCredential] != ""
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(account provider.Account) bool {
	return canQueryPush(account) || canAskStatus(account)
}

// LookUp asks STK Query about a push. Given only a receipt it asks for a Transaction Status, whose answer comes
// later, to the result URL.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if receiptShape.MatchString(string(q.TransactionID)) { // A merchant may register a payment under its receipt.
		q.TransactionID, q.Receipt = "", payment.Receipt(q.TransactionID)
	}
	switch {
	case q.Kind == payment.KindRefund || q.Kind == payment.KindPayout:
	case q.TransactionID != "" && canQueryPush(client.Account):
		o, err := queryPush(ctx, client, q.TransactionID)
		if err != nil {
			return provider.Answer{}, err
		}
		return provider.Answer{Observations: []payment.Observation{o}}, nil
	case q.Receipt != "" && canAskStatus(client.Account):
		return provider.Answer{}, askStatus(ctx, client, q.Receipt)
	case q.TransactionID != "" || q.Receipt != "":
		return provider.Answer{}, provider.ErrLacksCredentials
	}
	return provider.Answer{}, provider.ErrCannotLookUp
}

// Probe asks about a push that does not exist, which tests the passkey too. Without one it only gets a token.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	if !canQueryPush(client.Account) {
		return client.WithToken(ctx, fetchToken(client), func(string) error { return nil })
	}
	_, err := queryPush(ctx, client, "ws_CO_01012020000000000000000000")
	if provider.CauseOf(err) == provider.CauseNotFound {
		return nil
	}
	return err
}

type pushQuery struct {
	BusinessShortCode, Password, Timestamp string
	CheckoutRequestID                      payment.TransactionID
}

func password(settings provider.Settings, timestamp string) string {
	return base64.StdEncoding.EncodeToString([]byte(settings[shortcode] + settings[passkey] + timestamp))
}

func queryPush(ctx context.Context, client *provider.Client, id payment.TransactionID) (payment.Observation, error) {
	timestamp := client.Now().In(nairobi).Format(stampLayout)
	var answer push
	err := post(ctx, client, queryPath, pushQuery{client.Settings[shortcode], password(client.Settings, timestamp), timestamp, id}, &answer)
	switch {
	case errors.Is(err, errProcessing):
		return payment.Observation{Kind: payment.KindPayment, Status: payment.Pending, TransactionID: id}, nil
	case err != nil:
		return payment.Observation{}, err
	case answer.CheckoutRequestID != id:
		return payment.Observation{}, provider.Fail(provider.CauseUnreadable, "the answer is about another push")
	}
	o, err := answer.outcome(payment.Pending)
	if err != nil {
		return o, provider.Fail(provider.CauseUnreadable, err.Error())
	}
	return o, nil
}

type statusRequest struct {
	Initiator, SecurityCredential, CommandID      string
	TransactionID                                 payment.Receipt
	PartyA, IdentifierType                        string
	ResultURL, QueueTimeOutURL, Remarks, Occasion string
}

type acceptance struct{ ResponseCode, ResponseDescription provider.Text }

func askStatus(ctx context.Context, client *provider.Client, receipt payment.Receipt) error {
	var answer acceptance
	err := post(ctx, client, statusPath, statusRequest{
		Initiator: client.Settings[initiatorName], SecurityCredential: client.Settings[securityCredential],
		CommandID: "TransactionStatusQuery", TransactionID: receipt, PartyA: client.Settings[shortcode], IdentifierType: "4",
		ResultURL: client.CallbackURLs[routeResult], QueueTimeOutURL: client.CallbackURLs[routeTimeout],
		Remarks: "Pokea", Occasion: "Pokea",
	}, &answer)
	if err == nil && answer.ResponseCode != "0" {
		return provider.Fail(provider.CauseUnreadable, "the status request was not accepted. "+string(answer.ResponseDescription))
	}
	return err
}

type tokenReply struct {
	AccessToken provider.Text `json:"access_token"`
	ExpiresIn   provider.Text `json:"expires_in"`
}

// fetchToken is not [provider.Client.FetchToken] because Daraja words its errors in its own way.
func fetchToken(client *provider.Client) func(context.Context) (provider.Token, error) {
	return func(ctx context.Context) (provider.Token, error) {
		reply, err := client.Do(ctx, provider.Request{
			Path: tokenPath, Query: url.Values{"grant_type": {"client_credentials"}},
			Header: map[string]string{"Authorization": provider.BasicAuth(client.Settings[consumerKey], client.Settings[consumerSecret])},
		})
		if err != nil {
			return provider.Token{}, err
		}
		if reply.Status == http.StatusBadRequest || reply.Status == http.StatusUnauthorized {
			return provider.Token{}, provider.Fail(provider.CauseCredentials, "The consumer key or secret was refused. "+refusalIn(reply).Message)
		}
		var token tokenReply
		if err := decode(reply, &token); err != nil {
			return provider.Token{}, err
		}
		return provider.NewToken(token.AccessToken, token.ExpiresIn)
	}
}

func post(ctx context.Context, client *provider.Client, path string, body, into any) error {
	return client.WithToken(ctx, fetchToken(client), func(token string) error {
		reply, err := client.Do(ctx, provider.Request{
			Method: http.MethodPost, Path: path, JSON: body, Header: map[string]string{"Authorization": "Bearer " + token},
		})
		if err != nil {
			return err
		}
		return decode(reply, into)
	})
}

// A refusal is Daraja's error body.
type refusal struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

func refusalIn(reply provider.Reply) refusal {
	var r refusal
	_ = json.Unmarshal(reply.Body, &r) // A body of another shape is no refusal.
	return r
}

// errProcessing is how STK Query sometimes says "pending".
var errProcessing = provider.Fail(provider.CauseUnavailable, "The transaction is being processed")

// decode reads an answer. The code 500.001.1001 has several meanings, which only its words tell apart.
func decode(reply provider.Reply, into any) error {
	r := refusalIn(reply)
	says := func(words string) bool { return strings.Contains(strings.ToLower(r.Message), words) }
	switch {
	case r.Code == "" && reply.OK():
		return reply.Decode(into)
	case r.Code == "404.001.03" || r.Code == "400.003.01" || reply.Status == http.StatusUnauthorized:
		return provider.Fail(provider.CauseToken, "The access token was refused. "+r.Message)
	case r.Code == "500.003.02" || r.Code == "500.003.03":
		return provider.Fail(provider.CauseRateLimited, r.Message)
	case r.Code == "500.001.1001" && says("being processed"):
		return errProcessing
	case says("transaction does not exist"), r.Code == "400.002.02" && says("checkoutrequestid"):
		return provider.Fail(provider.CauseNotFound, r.Message)
	case says("wrong credentials"), says("merchant does not exist"):
		return provider.Fail(provider.CauseCredentials, r.Message)
	default:
		return reply.Failure(r.Message)
	}
}
