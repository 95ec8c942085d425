package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"

	"github.com/pokea-gateway/pokea/app/payment"
)

// BasicGrant is the usual client-credentials request: the pair in a Basic header, the grant type in a form.
func BasicGrant(path, user, password string) Request {
	return Request{
		Path:   path,
		Header: map[string]string{"Authorization": BasicAuth(user, password)},
		Form:   url.Values{"grant_type": {"client_credentials"}},
	}
}

// FetchToken sends grant, by POST unless it names a method, and reads the access token in the reply.
func (c *Client) FetchToken(ctx context.Context, grant Request) (Token, error) {
	grant.Method = cmp.Or(grant.Method, http.MethodPost)
	reply, err := c.Do(ctx, grant)
	if err != nil {
		return Token{}, err
	}
	if words := reply.Words(); reply.Status == http.StatusBadRequest && words != "" {
		return Token{}, Fail(CauseCredentials, words) // OAuth refuses a client with 400 as well as with 401.
	} else if !reply.OK() {
		return Token{}, reply.Failure(words)
	}
	var body struct {
		AccessToken Text `json:"access_token"`
		ExpiresIn   Text `json:"expires_in"`
	}
	if err := reply.Decode(&body); err != nil {
		return Token{}, err
	}
	return NewToken(body.AccessToken, body.ExpiresIn)
}

// DoWithBearer is [Client.Do] with the connection's token, which grant fetches when needed. A reply of 401, or
// one whose error is invalid_token, is tried once more with a new token and is then [CauseCredentials].
func (c *Client) DoWithBearer(ctx context.Context, grant, call Request) (Reply, error) {
	header := map[string]string{}
	maps.Copy(header, call.Header)
	call.Header = header

	var reply Reply
	fetch := func(ctx context.Context) (Token, error) { return c.FetchToken(ctx, grant) }
	err := c.WithToken(ctx, fetch, func(token string) (err error) {
		header["Authorization"] = "Bearer " + token
		if reply, err = c.Do(ctx, call); err != nil || reply.OK() {
			return err
		}
		if reply.Status == http.StatusUnauthorized || reply.complaint().Error.Value == "invalid_token" {
			return Fail(CauseToken, cmp.Or(reply.Words(), "the access token was refused"))
		}
		return nil
	})
	return reply, err
}

// Admitted judges the reply to a probe that asks about a made-up id, where the provider's way of saying "not
// found" is not known: any JSON that finds no fault with the caller shows that the credentials were accepted.
func (r Reply) Admitted() error {
	if json.Valid(r.Body) && (r.OK() || r.Status == http.StatusBadRequest || r.Status == http.StatusNotFound) {
		return nil
	}
	return r.Failure(r.Words())
}

// A complaint has the members in which OAuth servers and API gateways explain an error.
type complaint struct {
	ErrorDescription Optional[string] `json:"error_description"`
	Description      Optional[string] `json:"description"`
	Detail           Optional[string] `json:"detail"`
	StatusMessage    Optional[string] `json:"status_message"`
	Message          Optional[string] `json:"message"`
	Error            Optional[string] `json:"error"`
}

func (r Reply) complaint() complaint {
	var body Optional[complaint]
	_ = json.Unmarshal(r.Body, &body) // A body that is not JSON explains nothing.
	return body.Value
}

// Words returns the provider's own explanation of an error reply, or nothing if the body has none.
func (r Reply) Words() string {
	c := r.complaint()
	return cmp.Or(c.ErrorDescription, c.Description, c.Detail, c.StatusMessage, c.Message, c.Error).Value
}

// FakeToken is the access token that a fake gives for a client's secret. Being derived, it needs no state.
func FakeToken(secret string) string { return "fake-" + payment.Digest("token:" + secret)[:32] }

// HasFakeToken reports whether a request to a fake bears the [FakeToken] of the secret.
func HasFakeToken(r *http.Request, secret string) bool {
	return MatchesSecret(r.Header.Get("Authorization"), "Bearer "+FakeToken(secret))
}

// FakeGrant answers a token request to a fake: with the secret's [FakeToken] if the client is known, else with
// OAuth's refusal. expiresIn is a string or a number, as the provider spells it.
func FakeGrant[T string | int](w http.ResponseWriter, known bool, secret string, expiresIn T) {
	if !known {
		FakeReply(w, http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": "Simulated: wrong client credentials"})
		return
	}
	FakeReply(w, http.StatusOK, struct {
		AccessToken string `json:"access_token"`
		TokenType   string `json:"token_type"`
		ExpiresIn   T      `json:"expires_in"`
	}{FakeToken(secret), "Bearer", expiresIn})
}
