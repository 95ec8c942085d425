package flutterwave

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/provider/internal/lookup"
)

const (
	v3Host     = "https://api.flutterwave.com"
	v4TestHost = "https://developersandbox-api.flutterwave.com"
	v4LiveHost = "https://f4bexperience.flutterwave.com"
	tokenHost  = "https://idp.flutterwave.com"

	transactionsPath = "/v3/transactions"
	chargesPath      = "/charges"
	tokenPath        = "/realms/flutterwave/protocol/openid-connect/token"

	v4Prefix = "chg_"
)

// under returns the address of a path on its usual host or, if there is one, below base_url.
func under(a provider.Account, host, path string) string {
	return cmp.Or(strings.TrimSuffix(strings.TrimRight(a.Settings[provider.BaseURL], "/"), "/v3"), host) + path
}

func getV3(ctx context.Context, c *provider.Client, path string, query url.Values) (provider.Reply, error) {
	return c.Do(ctx, provider.Request{
		URL: under(c.Account, v3Host, transactionsPath+path), Query: query,
		Header: map[string]string{"Authorization": "Bearer " + c.Settings[secretKey]},
	})
}

func getV4(ctx context.Context, c *provider.Client, path string, query url.Values) (provider.Reply, error) {
	host := v4TestHost
	if c.Live {
		host = v4LiveHost
	}
	grant := provider.Request{
		URL:  cmp.Or(c.Settings[tokenURL], under(c.Account, tokenHost, tokenPath)),
		Form: url.Values{"grant_type": {"client_credentials"}, clientID: {c.Settings[clientID]}, clientSecret: {c.Settings[clientSecret]}},
	}
	return c.DoWithBearer(ctx, grant, provider.Request{URL: under(c.Account, host, chargesPath+path), Query: query})
}

// A response's own status describes the call, not the payment.
type response struct {
	Status  provider.Text              `json:"status"`
	Message loose                      `json:"message"`
	Data    provider.OneOrMany[charge] `json:"data"`
	Meta    provider.Optional[paging]  `json:"meta,omitzero"`
}

// read takes the result of getV3 or getV4. The HTTP status of "not found" varies, so its words count too.
func read(reply provider.Reply, err error) (response, error) {
	if err != nil {
		return response{}, err
	}
	var r response
	if err := reply.Decode(&r); err != nil {
		return response{}, err
	}
	words := reply.Words()
	switch {
	case reply.OK() && r.Status == "success":
		return r, nil
	case reply.Status == http.StatusNotFound && r.Status != "", strings.Contains(strings.ToLower(words), "no transaction"):
		return response{}, provider.Fail(provider.CauseNotFound, cmp.Or(words, "HTTP 404"))
	}
	return response{}, reply.Failure(words)
}

// observations translates those of a response's charges that are wanted.
func (r response) observations(a provider.Account, wanted func(*charge) bool) ([]payment.Observation, error) {
	var found []payment.Observation
	for i := range r.Data {
		if !wanted(&r.Data[i]) {
			continue
		}
		o, err := r.Data[i].observation(a)
		if err != nil {
			return nil, provider.Fail(provider.CauseUnreadable, err.Error())
		}
		found = append(found, o)
	}
	return found, nil
}

// CanLookUp implements provider.Poller.
func (Provider) CanLookUp(a provider.Account) bool { return hasV3(a) || hasV4(a) }

// LookUp implements provider.Poller.
func (p Provider) LookUp(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	var r response
	var err error
	switch id, isV4 := "/"+provider.Segment(q.TransactionID), strings.HasPrefix(string(q.TransactionID), v4Prefix); {
	case !lookup.IsPayment(q), !p.CanLookUp(c.Account), q.TransactionID == "" && q.Reference == "":
		return provider.Answer{}, provider.ErrCannotLookUp
	case isV4 && !hasV4(c.Account):
		return provider.Answer{}, provider.ErrLacksCredentials
	case q.TransactionID == "":
		return attempts(ctx, c, q)
	case isV4 || !hasV3(c.Account):
		r, err = read(getV4(ctx, c, id, nil))
	default:
		r, err = read(getV3(ctx, c, id+"/verify", nil))
	}
	if err != nil {
		return provider.Answer{}, err
	}
	found, err := r.observations(c.Account, func(one *charge) bool { return one.ID == provider.Text(q.TransactionID) })
	if err == nil && len(found) == 0 {
		err = lookup.OtherPayment()
	}
	return provider.Answer{Observations: found}, err
}

// attempts answers an expectation, provisionally: the payer can always try again. It asks v4 only if v3 knows
// of no attempt, in case one payment has an id in each.
func attempts(ctx context.Context, c *provider.Client, q provider.Query) (provider.Answer, error) {
	var found []payment.Observation
	var err error
	if hasV3(c.Account) {
		found, err = attemptsV3(ctx, c, q)
	}
	if !hasV3(c.Account) || hasV4(c.Account) && provider.CauseOf(err) == provider.CauseNotFound {
		found, err = attemptsV4(ctx, c, q.Reference)
	}
	return provider.Answer{Observations: found, Provisional: err == nil}, err
}

func withReference(reference string) func(*charge) bool {
	return func(c *charge) bool { return c.reference() == reference }
}

// attemptsV3 also lists, because nothing says which attempt verify_by_reference picks.
func attemptsV3(ctx context.Context, c *provider.Client, q provider.Query) ([]payment.Observation, error) {
	r, err := read(getV3(ctx, c, "/verify_by_reference", url.Values{"tx_ref": {q.Reference}}))
	if err != nil {
		return nil, err
	}
	found, err := r.observations(c.Account, withReference(q.Reference))
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, lookup.OtherPayment()
	}
	first, currency := found[0], cmp.Or(q.Price.Currency, c.Currency)
	l := newListing(c, cmp.Or(q.Since, c.Now()), c.Now())
	l.reference = q.Reference
	l.seen[mark{first.TransactionID, first.Status}] = true
	err = l.run(ctx, []filter{{"successful", currency}, {"failed", currency}}, func(page []payment.Observation) error {
		found = append(found, page...)
		return nil
	})
	if err != nil && first.Status != payment.Succeeded {
		return nil, err
	}
	return found, nil // A listing that fails must not hold back a success.
}

func attemptsV4(ctx context.Context, c *provider.Client, reference string) ([]payment.Observation, error) {
	r, err := read(getV4(ctx, c, "", url.Values{"reference": {reference}}))
	if err != nil {
		return nil, err
	}
	found, err := r.observations(c.Account, withReference(reference))
	if err == nil && len(found) == 0 {
		err = provider.Fail(provider.CauseNotFound, "no charge has this reference")
	}
	return found, err
}

// Probe implements provider.Poller. It tests each set of credentials that the account has.
func (p Provider) Probe(ctx context.Context, c *provider.Client) error {
	var err error
	if hasV3(c.Account) {
		err = lookup.Probed(p.LookUp(ctx, c, provider.Query{TransactionID: lookup.ProbeID}))
	}
	if err == nil && hasV4(c.Account) {
		_, err = attemptsV4(ctx, c, lookup.ProbeID)
	}
	return lookup.Probed(provider.Answer{}, err)
}
