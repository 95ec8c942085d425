package ui

import (
	"context"
	"errors"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/tenants"
)

const (
	passCookie      = "pokea_device"
	challengeCookie = "pokea_challenge"
)

// asClient is the context for any call that checks a password or opens a session.
func (r *request) asClient() context.Context {
	return tenants.WithClient(r.ctx, tenants.Client{
		Address: r.client(), Agent: r.c.Get(fiber.HeaderUserAgent), Pass: r.cookie(passCookie),
	})
}

// welcome signs the browser in, ends any session that it held before, and marks it as one of the user's devices.
func (r *request) welcome(session tenants.Session) error {
	pass, err := r.Tenants.Pass(r.ctx, session.User.ID)
	if err == nil && r.signedIn() {
		err = r.Tenants.SignOut(r.ctx, r.Session.ID)
	}
	if err != nil {
		return err
	}
	r.startSession(session)
	r.setCookie(passCookie, pass, choiceLife)
	return nil
}

// goIn is welcome, then on to the page that was asked for.
func (r *request) goIn(session tenants.Session) error {
	if err := r.welcome(session); err != nil {
		return err
	}
	return r.redirect(r.next("/dashboard"))
}

// withNext passes on to another page where the visitor was going.
func (r *request) withNext(path string) string {
	if next := r.next(""); next != "" {
		return path + "?next=" + url.QueryEscape(next)
	}
	return path
}

// hideURL keeps the page's path and query, which may hold a one-time token, out of every Referer header. Forms
// still name their origin, which they would not with no-referrer.
func (r *request) hideURL() { r.c.Set(fiber.HeaderReferrerPolicy, "strict-origin") }

func signedOutOnly(show func(*request) error) func(*request) error {
	return func(r *request) error {
		if r.signedIn() {
			return r.redirect(r.next("/dashboard"))
		}
		return show(r)
	}
}

func showSignIn(r *request) error {
	open, err := r.Tenants.SignUpOpen(r.ctx)
	if err != nil {
		return err
	}
	r.hideURL()
	return r.render(signInPage(r, open))
}

func signIn(r *request) error {
	session, err := r.Tenants.SignIn(r.asClient(), r.field("email"), r.field("password"))
	if challenge, ok := errors.AsType[tenants.Challenge](err); ok {
		r.setCookie(challengeCookie, challenge.Token, tenants.ChallengeLife)
		return r.redirect(r.withNext("/signin/code"))
	}
	if err != nil {
		return r.showAgain(err, showSignIn)
	}
	return r.goIn(session)
}

func showCodeForm(r *request) error {
	if r.cookie(challengeCookie) == "" {
		return r.redirect(r.withNext("/signin"))
	}
	r.hideURL()
	return r.render(codePage(r))
}

func finishSignIn(r *request) error {
	session, err := r.Tenants.FinishSignIn(r.asClient(), r.cookie(challengeCookie), r.field("code"))
	if errors.Is(err, tenants.ErrBadToken) {
		if !r.signedIn() {
			r.flash(warning, r.T("signin.too_late"))
		}
		return r.redirect(r.withNext("/signin"))
	}
	if err != nil {
		return r.showAgain(err, showCodeForm)
	}
	r.setCookie(challengeCookie, "", 0)
	return r.goIn(session)
}

func signOut(r *request) error {
	if err := r.Tenants.SignOut(r.ctx, r.Session.ID); err != nil {
		return err
	}
	r.endSession()
	return r.done(r.withNext("/signin"), r.T("signin.signed_out"))
}

// limited reports whether the form is being shown again because it was sent too often.
func (r *request) limited() bool { return r.mistake != nil && r.mistake.Kind == fault.KindLimited }
