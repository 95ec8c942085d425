package ui

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/tenants"
)

var securityHeaders = map[string]string{
	fiber.HeaderContentSecurityPolicy: "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; " +
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
	fiber.HeaderXContentTypeOptions: "nosniff",
	fiber.HeaderXFrameOptions:       "DENY",
	fiber.HeaderReferrerPolicy:      "same-origin", // With no-referrer, our own forms would come from the origin "null".
	fiber.HeaderPermissionsPolicy:   "camera=(), microphone=(), geolocation=()",
	"Cross-Origin-Opener-Policy":    "same-origin",
	fiber.HeaderCacheControl:        "no-store",
}

var (
	errForbidden = &fault.Error{Kind: fault.KindForbidden, Message: lang.T(
		"Your role in this shop does not allow this. Ask one of its owners.",
		"Votre rôle dans cette boutique ne le permet pas. Adressez-vous à l’un de ses propriétaires.")}
	errNoShop = errors.New("the user has no shop")

	compress = fasthttp.CompressHandlerBrotliLevel(func(*fasthttp.RequestCtx) {},
		fasthttp.CompressBrotliDefaultCompression, fasthttp.CompressDefaultCompression)
)

// handler wraps a route in all that every page needs.
func (route Route) handler(services *app.Services) fiber.Handler {
	return func(c *fiber.Ctx) error {
		r := &request{Services: services, c: c, ctx: c.UserContext(), subject: c.Params("id")}
		for name, value := range securityHeaders {
			c.Set(name, value)
		}
		if r.secure() {
			c.Set(fiber.HeaderStrictTransportSecurity, "max-age=31536000")
		}
		err := r.admit(route)
		if err == nil {
			err = r.once(func() error { return r.run(route) })
		}
		if err != nil {
			err = r.fail(route, err)
		}
		// Another site that can have a page fetched again and again could read a secret off its compressed size.
		if !r.holdsSecret || r.provenance() == fromHere {
			compress(c.Context())
		}
		return err
	}
}

// admit learns who is asking, and refuses them if the route is not theirs to use.
func (r *request) admit(route Route) error {
	r.chooseLanguage()
	if err := r.resumeSession(); err != nil {
		return err
	}
	if route.Needs != Anyone && !r.signedIn() {
		return tenants.ErrNoSession
	}
	ofShop := route.Needs != Anyone && route.Needs != SignedIn
	forged := r.checkOrigin(route)
	if err := r.chooseShop(forged == nil); err != nil && (ofShop || !errors.Is(err, fault.ErrNotFound)) {
		return err
	}
	switch {
	case forged != nil:
		return forged
	case ofShop && !r.hasShop():
		return errNoShop
	case ofShop && !r.can(route.Needs):
		return errForbidden
	}
	return nil
}

func (r *request) run(route Route) error {
	if err := r.Ration(r.ctx, r.Shop.ID, tenants.Action(route.Action)); err != nil {
		return err
	}
	if err := route.handle(r); err != nil {
		return err
	}
	if route.Action != "" && r.succeeded() {
		audit(r, route.Action, r.subject)
	}
	return nil
}

func (r *request) succeeded() bool { return r.c.Response().StatusCode() < http.StatusBadRequest }

// fail answers with a page that explains an error.
func (r *request) fail(route Route, err error) error {
	r.mistake = nil
	r.c.Response().Header.Del(fiber.HeaderContentDisposition)
	r.c.Response().Header.Del(refreshHeader)
	switch {
	case errors.Is(err, tenants.ErrNoSession) && r.posted() && route.Path == changePasswordPath:
		return resumeWithNewPassword(r)
	case errors.Is(err, tenants.ErrNoSession) && r.posted():
		return r.redirect("/signin")
	case errors.Is(err, tenants.ErrNoSession):
		return r.redirect("/signin?next=" + url.QueryEscape(r.c.OriginalURL()))
	case errors.Is(err, errNoShop):
		r.c.Status(http.StatusForbidden)
		return r.render(noShopPage(r))
	}
	status := edge.Explain(r.Log, route.Method+" "+route.Path, err).Status
	title, detail := r.T("error.refused"), r.T("error.bad_request")
	if mistake, ok := fault.As(err); ok {
		detail = mistake.Message.In(r.Lang)
	}
	switch {
	case status == http.StatusNotFound:
		title, detail = r.T("error.not_found"), r.T("error.not_found_help")
	case status == http.StatusServiceUnavailable:
		title, detail = r.T("error.unavailable"), r.T("error.unavailable_help")
	case status >= http.StatusInternalServerError:
		title, detail = r.T("error.internal"), r.T("error.internal_help")
	}
	if wait := limit.RetryAfter(err); wait > 0 {
		r.c.Set(fiber.HeaderRetryAfter, strconv.Itoa(wait))
	}
	r.c.Status(status)
	return r.render(errorPage(r, title, detail))
}
