package orangesonatel

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

const (
	searchPath = "/api/eWallet/v1/transactions"
	keyHeader  = "X-Api-Key"
	pageSize   = 500 // the most that Sonatel allows
)

// CanLookUp implements provider.Poller. The credentials are required settings.
func (Provider) CanLookUp(provider.Account) bool { return true }

// LookUp implements provider.Poller. It does not trust the search to have applied its filter. A payment can reach
// the search after its callback, so an empty result is [provider.CauseNotFound] and never a failure.
func (Provider) LookUp(ctx context.Context, client *provider.Client, q provider.Query) (provider.Answer, error) {
	id := cmp.Or(q.TransactionID, payment.TransactionID(q.Receipt))
	filter, asked := url.Values{"transactionId": {string(id)}}, func(t transaction) bool { return t.ID == id }
	if id == "" && q.Reference == "" {
		return provider.Answer{}, provider.ErrCannotLookUp
	} else if id == "" {
		filter, asked = url.Values{"reference": {q.Reference}}, func(t transaction) bool { return string(t.Reference) == q.Reference }
	}
	items, err := search(ctx, client, filter, 0, pageSize)
	if err != nil {
		return provider.Answer{}, err
	}
	kind := cmp.Or(q.Kind, payment.KindPayment)
	items = slices.DeleteFunc(items, func(t transaction) bool { return !asked(t) || kinds[t.Type] != kind })
	observations, err := confirmed(client.Account, items)
	if err == nil && len(observations) == 0 {
		err = provider.Fail(provider.CauseNotFound, "the search lists no such "+string(kind)+" under this merchant code")
	}
	return provider.Answer{Observations: observations}, err
}

// Probe implements provider.Poller. It uses the search, which Sonatel approves separately from the token.
func (Provider) Probe(ctx context.Context, client *provider.Client) error {
	_, err := search(ctx, client, url.Values{"reference": {"pokea-probe"}}, 0, 1)
	return err
}

// confirmed translates the items that are this merchant's and of a known type. An item that might be one of
// them but lacks what proves it is an error.
func confirmed(account provider.Account, items []transaction) ([]payment.Observation, error) {
	var observations []payment.Observation
	for _, t := range items {
		if t.isForeign(account) || t.Type != "" && kinds[t.Type] == "" {
			continue
		}
		o := t.observation()
		if t.ID == "" || t.Type == "" || t.Status == "" || t.Partner.ID == "" || o.Status == payment.Succeeded && !o.Amount.Known() {
			return nil, provider.Fail(provider.CauseUnreadable, "a transaction has no readable transactionId, type, status, partner or amount")
		}
		observations = append(observations, o)
	}
	return observations, nil
}

func search(ctx context.Context, client *provider.Client, filter url.Values, page, size int) ([]transaction, error) {
	grant := provider.Request{
		Path: cmp.Or(client.Settings[tokenPath], currentTokenPath),
		Form: url.Values{clientID: {client.Settings[clientID]}, clientSecret: {client.Settings[clientSecret]}, "grant_type": {"client_credentials"}},
	}
	header := map[string]string{"Content-Type": "application/json"} // The sandbox answers 415 without it, even to a GET.
	if key := client.Settings[apiKey]; key != "" {
		header[keyHeader] = key
	}
	filter.Set("page", strconv.Itoa(page))
	filter.Set("size", strconv.Itoa(size))
	reply, err := client.DoWithBearer(ctx, grant, provider.Request{Path: searchPath, Query: filter, Header: header})
	if err != nil {
		return nil, err
	}
	var items []transaction
	if reply.Status == http.StatusNotFound {
		return nil, provider.Fail(provider.CauseNotFound, cmp.Or(reply.Words(), "the search answered HTTP 404"))
	} else if !reply.OK() || reply.Decode(&items) != nil || items == nil {
		return nil, reply.Failure(reply.Words())
	}
	return items, nil
}
