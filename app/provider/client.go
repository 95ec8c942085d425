package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/outbound"
)

// MaxReply is the largest answer read from a provider: several times a listing's fullest page.
const MaxReply = 8 << 20

// A Client calls one account's API.
type Client struct {
	Account
	Spec *Spec
	// CallbackURLs are the connection's own, by route, for a look-up that is answered by callback.
	CallbackURLs map[string]string
	// HTTP applies the address guard and the account's rate limit.
	HTTP interface {
		Do(*http.Request) (*http.Response, error)
	}
	Tokens Tokens
	Now    func() time.Time
}

// A Token is an OAuth access token.
type Token struct {
	Value    string
	Lifetime time.Duration
}

// NewToken reads the access_token and expires_in of a token reply.
func NewToken(value, expiresIn Text) (Token, error) {
	if value == "" {
		return Token{}, Fail(CauseUnreadable, "the token reply has no access token")
	}
	seconds, err := strconv.ParseInt(string(expiresIn), 10, 32)
	if err != nil || seconds <= 0 {
		seconds = 60
	}
	return Token{Value: string(value), Lifetime: time.Duration(seconds) * time.Second}, nil
}

// Tokens keeps one connection's token for every process, since a new one can cancel the last.
type Tokens interface {
	// Token returns the kept token, unless it is about to expire or is the refused one: then it keeps and
	// returns what fetch gives.
	Token(ctx context.Context, refused string, fetch func(context.Context) (Token, error)) (string, error)
}

// WithToken runs call with the connection's token, and once more with a new one if call fails with [CauseToken].
func (c *Client) WithToken(ctx context.Context, fetch func(context.Context) (Token, error), call func(token string) error) error {
	var token string
	var err error
	for range 2 {
		if token, err = c.Tokens.Token(ctx, token, fetch); err != nil {
			return err
		}
		if err = call(token); CauseOf(err) != CauseToken {
			return err
		}
	}
	refusal, _ := errors.AsType[*Error](err)
	return Fail(CauseCredentials, refusal.Words)
}

// BaseURL is the account's base_url, else the provider's default for its mode, with no final slash.
func (c *Client) BaseURL() string {
	return strings.TrimRight(cmp.Or(c.Settings[BaseURL], c.Spec.API.URL(c.Live)), "/")
}

// Segment escapes an id from outside for use as one segment of a path.
func Segment[T ~string](id T) string {
	if id == "." || id == ".." {
		return strings.Repeat("%2E", len(id))
	}
	return url.PathEscape(string(id))
}

// A Request is one call. At most one of JSON, Form and Body is set.
type Request struct {
	Method string // GET if empty
	// Path is added to the base URL, and its ids are escaped with [Segment]. URL replaces both.
	Path, URL string
	Query     url.Values
	Header    map[string]string
	JSON      any
	Form      url.Values
	Body      []byte
}

// A Reply is a provider's answer, whatever its HTTP status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Do makes a call. It fails only if there is no answer, the answer is over [MaxReply], or its status is 429.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	request, err := c.build(ctx, r)
	if err != nil {
		return Reply{}, Fail(CauseCredentials, "the settings do not make a valid request")
	}
	response, err := c.HTTP.Do(request)
	if CauseOf(err) != "" {
		return Reply{}, err
	} else if err != nil {
		return Reply{}, unanswered(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	switch {
	case err != nil:
		return Reply{}, unanswered(err)
	case len(body) > MaxReply:
		return Reply{}, Fail(CauseUnreadable, fmt.Sprintf("the answer is over %d MB", MaxReply>>20))
	case response.StatusCode == http.StatusTooManyRequests:
		return Reply{}, &Error{Cause: CauseRateLimited, Words: "HTTP 429", RetryAfter: c.Spec.API.RetryAfter(response.Header, c.Now())}
	}
	return Reply{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

func unanswered(err error) error {
	if outbound.Classify(err) == outbound.FailureTimeout {
		return Fail(CauseUnavailable, "the provider did not answer in time")
	}
	return Fail(CauseUnavailable, outbound.Describe(err))
}

func (c *Client) build(ctx context.Context, r Request) (*http.Request, error) {
	body, contentType := r.Body, ""
	if r.Form != nil {
		body, contentType = []byte(r.Form.Encode()), "application/x-www-form-urlencoded"
	} else if r.JSON != nil {
		var err error
		if body, err = json.Marshal(r.JSON); err != nil {
			return nil, err
		}
		contentType = "application/json"
	}
	address := cmp.Or(r.URL, c.BaseURL()+r.Path)
	if len(r.Query) > 0 {
		address += "?" + r.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodGet), address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	for name, value := range r.Header {
		request.Header.Set(name, value)
	}
	return request, nil
}

// OK reports whether the status is 2xx.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Decode reads a JSON body, whatever the status. A body that is not JSON gives [Reply.Failure].
func (r Reply) Decode(into any) error {
	if json.Unmarshal(r.Body, into) != nil {
		return r.Failure("")
	}
	return nil
}

// Failure is the error for a reply that the protocol gives no other meaning, going by its HTTP status.
func (r Reply) Failure(words string) error {
	cause := CauseUnreadable
	switch {
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		cause = CauseCredentials
	case r.Status >= http.StatusInternalServerError || r.Status == http.StatusRequestTimeout:
		cause = CauseUnavailable
	}
	return Fail(cause, cmp.Or(words, fmt.Sprintf("HTTP %d with a body that is not in the protocol", r.Status)))
}
