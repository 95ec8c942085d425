package ui

import (
	"errors"
	"net/http"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/tenants"
)

// showLink draws the page of a one-time link, or says that the link no longer works.
func showLink(r *request, purpose operator.Purpose, page templ.Component) error {
	err := r.Operator.CheckLink(r.ctx, purpose, r.param("token"))
	if errors.Is(err, fault.ErrNotFound) {
		r.mistake = nil
		r.c.Status(http.StatusNotFound)
		return r.render(errorPage(r, r.T("operator.link_spent"), r.T("operator.link_spent_"+string(purpose))))
	} else if err != nil {
		return err
	}
	r.holdsSecret = true
	return r.render(page)
}

// followLink ends a one-time link's form: in a new session, or back on its page.
func followLink(r *request, session tenants.Session, err error, again func(*request) error, next string) error {
	if errors.Is(err, fault.ErrNotFound) && !r.signedIn() {
		// A form that was sent twice finds its link spent, and has the right password.
		if session, err = r.Tenants.SignIn(r.asClient(), r.field("email"), r.field("password")); err != nil {
			return again(r)
		}
	}
	if errors.Is(err, fault.ErrNotFound) || r.blame(err) {
		return again(r)
	} else if err != nil {
		return err
	}
	if session.ID != r.Session.ID {
		if err := r.welcome(session); err != nil {
			return err
		}
	}
	return r.redirect(next)
}

func showOperatorSetup(r *request) error { return showLink(r, operator.Setup, operatorSetupPage(r)) }

func setUpOperator(r *request) error {
	if r.signedIn() {
		return followLink(r, r.Session, r.Operator.Appoint(r.ctx, r.param("token"), r.Session.User), showOperatorSetup, "/operator")
	}
	session, err := r.Operator.Enrol(r.asClient(), r.param("token"), tenants.NewUser{Email: r.field("email"), Password: r.field("password"), Language: r.Lang})
	return followLink(r, session, err, showOperatorSetup, "/operator")
}

func showJoin(r *request) error {
	return showLink(r, operator.Join, admitInvitedPage(r, tenants.GuessCountry(r.c.Get(fiber.HeaderAcceptLanguage))))
}

func admitInvited(r *request) error {
	session, err := r.Operator.Admit(r.asClient(), r.param("token"),
		tenants.NewAccount{Email: r.field("email"), Password: r.field("password"), Name: r.field("name"), Country: r.field("country")})
	return followLink(r, session, err, showJoin, "/dashboard")
}
