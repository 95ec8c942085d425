package ui

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// The hidden fields of every form.
const (
	shopField  = "_shop"
	modeField  = "_mode"
	tokenField = "_token"
)

// A provenance is where a browser says that a request was made from.
type provenance int

const (
	fromUnknown provenance = iota
	fromHere
	fromElsewhere
)

// provenance reads the best header that the browser has. Old ones lack Sec-Fetch-Site, and older ones Origin. The
// Host header plays no part: a proxy may have rewritten it.
func (r *request) provenance() provenance {
	site, source := r.c.Get("Sec-Fetch-Site"), cmp.Or(r.c.Get(fiber.HeaderOrigin), r.c.Get(fiber.HeaderReferer))
	switch {
	case site == "" && source == "":
		return fromUnknown
	case site == "same-origin", site == "none", site == "" && origin(source) == origin(r.PublicURL):
		return fromHere
	}
	return fromElsewhere
}

func origin(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil {
		return ""
	}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + u.Hostname() + ":" + cmp.Or(u.Port(), port)
}

// checkOrigin refuses a form that another site may have had the browser send. If no header tells, a form that acts
// for a session needs that session's token, and any other must not come from a browser at all.
func (r *request) checkOrigin(route Route) error {
	from := r.provenance()
	if !r.posted() || from == fromHere || from == fromUnknown && (r.hasToken() || route.Needs == Anyone && !wantsPage(r.c)) {
		return nil
	}
	return &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
		"This form did not come from one of Pokea’s pages, so nothing was done. Open %s and try again.",
		"Ce formulaire ne vient pas d’une page de Pokea : rien n’a été fait. Ouvrez %s et réessayez.").With(r.PublicURL)}
}

// token proves that a form was drawn for this session. It differs on every page, so compression gives nothing of it
// away, and it tells a form sent twice from a form filled in twice.
func (r *request) token() string {
	if r.formToken == "" {
		r.formToken = base64.RawURLEncoding.EncodeToString(r.Box.Seal(nil, r.Session.ID))
	}
	return r.formToken
}

func (r *request) hasToken() bool {
	sealed, err := base64.RawURLEncoding.DecodeString(r.field(tokenField))
	if err == nil {
		_, err = r.Box.Open(sealed, r.Session.ID)
	}
	return err == nil && r.signedIn()
}

// maxRepeated is the largest answer kept for a form that may be sent again.
const maxRepeated = 256 << 10

// once runs a form's handler, unless the very same form has already succeeded: then it repeats that answer.
func (r *request) once(handle func() error) error {
	if !r.posted() || r.c.Request().IsBodyStream() || !r.hasToken() {
		return handle()
	}
	var failure error
	handled, response := false, r.c.Response()
	form := slices.Concat([]byte(r.c.OriginalURL()+"\n"), r.c.BodyRaw())
	earlier, err := r.Tenants.Once(r.ctx, r.Session.ID, form, func() []byte {
		handled, failure = true, handle()
		if failure != nil || !r.succeeded() || response.IsBodyStream() || len(response.Body()) > maxRepeated {
			return nil
		}
		return []byte(response.String())
	})
	switch {
	case handled && err != nil:
		r.Log.Warn("the answer to a form was not kept", "error", err)
		return failure
	case handled:
		return failure
	case err != nil:
		_, ended := r.Tenants.Session(r.ctx, r.Session.Token) // The first sending may have ended the session.
		return cmp.Or(ended, err)
	}
	r.holdsSecret = true
	return response.Read(bufio.NewReader(bytes.NewReader(earlier)))
}
