package ui

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/text/language"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// SessionCookie is the name of the cookie that holds the JWT. Over HTTPS every cookie's name starts with __Host-,
// which keeps a neighbouring subdomain from setting it.
const SessionCookie = "pokea_session"

const (
	shopCookie     = "pokea_shop"
	languageCookie = "pokea_language"
	flashCookie    = "pokea_flash"

	choiceLife = 365 * 24 * time.Hour
	flashLife  = time.Minute
	maxFlash   = 2000 // bytes: a browser drops a cookie of over 4 KB
)

func (r *request) secure() bool { return strings.HasPrefix(r.PublicURL, "https:") }

func (r *request) cookieName(name string) string {
	if r.secure() {
		return "__Host-" + name
	}
	return name
}

func (r *request) cookie(name string) string { return r.c.Cookies(r.cookieName(name)) }

// setCookie sets a cookie, or removes it if the value is empty.
func (r *request) setCookie(name, value string, life time.Duration) {
	cookie := &fiber.Cookie{
		Name: r.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HTTPOnly: true, Secure: r.secure(), SameSite: fiber.CookieSameSiteLaxMode,
	}
	if value == "" {
		cookie.MaxAge, cookie.Expires = 0, time.Unix(1, 0)
	}
	r.c.Cookie(cookie)
}

// startSession signs the browser in.
func (r *request) startSession(session tenants.Session) {
	r.Session, r.Lang = session, session.User.Language
	r.setCookie(SessionCookie, session.Token, session.ExpiresAt.Sub(r.Now()))
}

// endSession has the browser forget its session. Revoking it is the caller's job.
func (r *request) endSession() {
	r.setCookie(SessionCookie, "", 0)
	r.setCookie(shopCookie, "", 0)
}

func (r *request) resumeSession() error {
	session, err := r.Tenants.Session(r.ctx, r.cookie(SessionCookie))
	if errors.Is(err, tenants.ErrNoSession) {
		return nil
	} else if err != nil {
		return err
	}
	r.Session, r.Lang = session, cmp.Or(session.User.Language, r.Lang)
	r.Shops, err = r.Tenants.Reachable(r.ctx, session.User.ID)
	return err
}

var spoken = language.NewMatcher([]language.Tag{language.English, language.French})

// chooseLanguage picks the language of a visitor who is signed out.
func (r *request) chooseLanguage() {
	_, index := language.MatchStrings(spoken, r.query("lang"), r.cookie(languageCookie), r.c.Get(fiber.HeaderAcceptLanguage))
	r.Lang = []lang.Language{lang.English, lang.French}[index]
	if r.query("lang") != "" {
		r.setCookie(languageCookie, string(r.Lang), choiceLife)
	}
}

// chooseShop picks the shop and mode that the form or the link names, if it is to be heeded, or else the last ones
// used. A named shop that is out of reach is not found, and is never replaced by another.
func (r *request) chooseShop(heed bool) error {
	if len(r.Shops) == 0 {
		return nil
	}
	find := func(shop string) int {
		return slices.IndexFunc(r.Shops, func(a tenants.Access) bool { return a.Tenant.ID.String() == shop })
	}
	lastShop, lastMode, _ := strings.Cut(r.cookie(shopCookie), ".")
	last := find(lastShop)
	r.enter(r.Shops[max(last, 0)], last >= 0 && lastMode == modeName(true))

	shop, mode := r.query("shop"), r.query("mode")
	if r.posted() {
		shop, mode = r.field(shopField), r.field(modeField)
	}
	if !heed || shop == "" && mode == "" {
		return nil
	}
	named := find(cmp.Or(shop, r.Shop.ID.String()))
	if named < 0 {
		if r.posted() {
			r.enter(tenants.Access{}, false)
		}
		return fault.ErrNotFound
	}
	r.enter(r.Shops[named], strings.EqualFold(cmp.Or(mode, r.mode()), modeName(true)))
	r.switchTo(r.Scope)
	return nil
}

func (r *request) enter(access tenants.Access, live bool) {
	r.Shop, r.Role, r.Scope = access.Tenant, access.Role, payment.Scope{Tenant: access.Tenant.ID, Live: live}
}

// switchTo makes a shop and mode the current ones from the next request on.
func (r *request) switchTo(scope payment.Scope) {
	r.setCookie(shopCookie, scope.Tenant.String()+"."+modeName(scope.Live), choiceLife)
}

func (r *request) mode() string { return modeName(r.Scope.Live) }

func modeName(live bool) string {
	if live {
		return "live"
	}
	return "test"
}

// inScope returns a link to a path that also switches to a shop and mode.
func inScope(path string, scope payment.Scope) string {
	joint := "?"
	if strings.Contains(path, "?") {
		joint = "&"
	}
	return path + joint + "shop=" + scope.Tenant.String() + "&mode=" + modeName(scope.Live)
}

var flashOwner = [16]byte([]byte("ui.flash.message"))

// flash leaves a message for the next page.
func (r *request) flash(t tone, message string) {
	message = strings.ToValidUTF8(message[:min(len(message), maxFlash)], "")
	sealed := r.Box.Seal([]byte(string(t)+" "+message), flashOwner)
	r.setCookie(flashCookie, base64.RawURLEncoding.EncodeToString(sealed), flashLife)
}

// takeFlash returns the message that was left for this page, if any, and clears it.
func (r *request) takeFlash() (tone, string) {
	sealed, err := base64.RawURLEncoding.DecodeString(r.cookie(flashCookie))
	if err != nil || len(sealed) == 0 {
		return neutral, ""
	}
	r.setCookie(flashCookie, "", 0)
	text, _ := r.Box.Open(sealed, flashOwner) // One that was altered says nothing.
	t, message, _ := strings.Cut(string(text), " ")
	return tone(t), message
}
