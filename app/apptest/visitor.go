package apptest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/tenants"
	"github.com/pokea-gateway/pokea/ui"
)

// Password is the password that [Shop.Visitor] gives a shop's owner.
const Password = "a long walk to the market"

// A Visitor is a browser without JavaScript: it keeps cookies, follows redirects and names its origin.
type Visitor struct {
	// Header is sent with every request.
	Header http.Header
	Client *http.Client
	// URL is where the Gateway is reached.
	URL string
	// Session is the one that it was given, if any.
	Session tenants.Session

	tb testing.TB
}

// Visitor returns a browser that is signed out.
func (g *Gateway) Visitor() *Visitor {
	jar, err := cookiejar.New(nil)
	Must(g.tb, err)
	return &Visitor{
		Header: http.Header{"Accept": {"text/html"}, "Origin": {g.PublicURL}}, URL: g.URL, tb: g.tb,
		Client: &http.Client{Jar: jar, Transport: HTTP.Transport, Timeout: HTTP.Timeout},
	}
}

// VisitorWith returns a browser that holds a session. It starts in test mode.
func (g *Gateway) VisitorWith(session tenants.Session) *Visitor {
	v := g.Visitor()
	address, err := url.Parse(g.URL)
	Must(g.tb, err)
	v.Session = session
	v.Client.Jar.SetCookies(address, []*http.Cookie{{Name: ui.SessionCookie, Value: session.Token}})
	return v
}

// Visitor returns a browser signed in as the shop's owner, in the shop's mode. Pages are in the language of the
// shop's country.
func (s *Shop) Visitor() *Visitor {
	g, ctx := s.Gateway, context.Background()
	g.tb.Helper()
	session, err := g.Tenants.SetPassword(ctx, s.PasswordToken, Password)
	if err != nil { // An earlier visitor has used the token.
		session, err = g.Tenants.SignIn(ctx, s.Owner, Password)
	}
	Must(g.tb, err)
	v := g.VisitorWith(session)
	v.Switch(s)
	return v
}

// Switch makes a shop, in its mode, the current one.
func (v *Visitor) Switch(s *Shop) {
	v.tb.Helper()
	mode := "test"
	if s.Scope.Live {
		mode = "live"
	}
	v.Get("/nowhere?shop=" + s.Tenant.ID.String() + "&mode=" + mode) // Any page switches, and this one costs least.
}

// Get opens a page.
func (v *Visitor) Get(path string) Page {
	v.tb.Helper()
	return v.Send(http.MethodGet, path, "", nil)
}

// Post sends exactly these values, as names and values in turn. [Page.Submit] sends a page's own form.
func (v *Visitor) Post(path string, pairs ...string) Page {
	v.tb.Helper()
	return v.postForm(path, valuesOf(pairs))
}

func (v *Visitor) postForm(path string, values url.Values) Page {
	v.tb.Helper()
	return v.Send(http.MethodPost, path, "application/x-www-form-urlencoded", strings.NewReader(values.Encode()))
}

// Upload sends one file as a multipart form.
func (v *Visitor) Upload(path, field, filename string, content []byte) Page {
	v.tb.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile(field, filename)
	Must(v.tb, err)
	_, err = part.Write(content)
	Must(v.tb, err)
	Must(v.tb, form.Close())
	return v.Send(http.MethodPost, path, form.FormDataContentType(), &body)
}

// Send makes any request, from any goroutine.
func (v *Visitor) Send(method, path, contentType string, body io.Reader) Page {
	v.tb.Helper()
	page := Page{tb: v.tb, visitor: v}
	request, err := http.NewRequest(method, v.URL+path, body)
	if err != nil {
		v.tb.Error(err)
		return page
	}
	if maps.Copy(request.Header, v.Header); contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := v.Client.Do(request)
	if err != nil {
		v.tb.Error(err)
		return page
	}
	defer response.Body.Close()
	if page.Body, err = io.ReadAll(response.Body); err != nil {
		v.tb.Error(err)
	}
	page.Status, page.Header, page.Path = response.StatusCode, response.Header, response.Request.URL.RequestURI()
	page.weigh()
	return page
}

func valuesOf(pairs []string) url.Values {
	values := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return values
}
