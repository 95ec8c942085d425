package wave

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const sessionsPath = "/v1/checkout/sessions"

// sign returns a Wave-Signature header.
func sign(secret string, at time.Time, body []byte) string {
	stamp := strconv.FormatInt(at.Unix(), 10)
	return "t=" + stamp + ",v1=" + hex.EncodeToString(provider.MAC(sha256.New, secret, []byte(stamp), body))
}

func get(ctx context.Context, client *provider.Client, path string, query url.Values, into any) error {
	header := map[string]string{"Authorization": "Bearer " + client.Settings[apiKey]}
	if secret := client.Settings[apiSigningSecret]; secret != "" {
		header[signatureHeader] = sign(secret, client.Now(), nil)
	}
	reply, err := client.Do(ctx, provider.Request{Path: path, Query: query, Header: header})
	if err != nil {
		return err
	}
	if reply.OK() {
		return reply.Decode(into)
	}
	var refusal struct { // Wave has two shapes of error.
		problem
		Error provider.Optional[problem] `json:"error"`
	}
	if err := reply.Decode(&refusal); err != nil {
		return err
	}
	p := cmp.Or(refusal.Error.Value, refusal.problem)
	words := strings.Trim(p.Code+": "+p.Message, ": ")
	switch {
	case p.Code == "ip-not-allowed":
		return provider.Fail(provider.CauseAddress, words)
	case reply.Status == http.StatusNotFound && p.Code != "":
		return provider.Fail(provider.CauseNotFound, words)
	default:
		return reply.Failure(words)
	}
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(account provider.Account) bool { return account.Settings[apiKey] != "" }

// LookUp asks about a checkout by its session id or its receipt, or about every checkout under a reference.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	if strings.HasPrefix(string(q.TransactionID), "T") { // A merchant may register a payment under its receipt.
		q.TransactionID, q.Receipt = "", payment.Receipt(q.TransactionID)
	}
	sessions := make([]session, 1)
	var isAsked func(session) bool
	var err error
	switch {
	case q.Kind == payment.KindRefund || q.Kind == payment.KindPayout:
		err = provider.ErrCannotLookUp
	case q.TransactionID != "":
		isAsked = func(s session) bool { return s.ID == q.TransactionID }
		err = get(ctx, client, sessionsPath+"/"+provider.Segment(q.TransactionID), nil, &sessions[0])
	case q.Receipt != "":
		isAsked = func(s session) bool { return string(s.TransactionID) == string(q.Receipt) }
		err = get(ctx, client, sessionsPath, url.Values{"transaction_id": {string(q.Receipt)}}, &sessions[0])
	case q.Reference != "":
		isAsked = func(s session) bool { return string(s.ClientReference) == q.Reference }
		sessions, err = search(ctx, client, q.Reference)
	default:
		err = provider.ErrCannotLookUp
	}
	if err != nil {
		return provider.Answer{}, err
	}
	if len(sessions) == 0 {
		return provider.Answer{}, provider.Fail(provider.CauseNotFound, "no checkout session has this reference")
	}
	var answer provider.Answer
	for _, s := range sessions {
		if !isAsked(s) {
			return provider.Answer{}, provider.Fail(provider.CauseUnreadable, "the answer is about another checkout session")
		}
		o, err := s.observe(client.Account)
		if err != nil {
			return provider.Answer{}, provider.Fail(provider.CauseUnreadable, err.Error())
		}
		answer.Observations = append(answer.Observations, o)
	}
	return answer, nil
}

type searchResult struct {
	Result []session `json:"result"`
}

func search(ctx context.Context, client *provider.Client, reference string) ([]session, error) {
	var found searchResult
	err := get(ctx, client, sessionsPath+"/search", url.Values{"client_reference": {reference}}, &found)
	if err == nil && found.Result == nil {
		err = provider.Fail(provider.CauseUnreadable, "the answer has no list of checkout sessions")
	}
	return found.Result, err
}

// Probe searches for a reference that no order has.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	_, err := search(ctx, client, "pokea-credentials-test")
	return err
}
