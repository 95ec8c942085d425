package ui

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

func showSignUp(r *request) error {
	open, err := r.Tenants.SignUpOpen(r.ctx)
	if err != nil {
		return err
	}
	if !open {
		return r.render(signUpClosedPage(r))
	}
	return r.render(signUpPage(r, tenants.GuessCountry(r.c.Get(fiber.HeaderAcceptLanguage))))
}

func signUp(r *request) error {
	account := tenants.NewAccount{Email: r.field("email"), Password: r.field("password"), Name: r.field("name"), Country: r.field("country")}
	session, shop, err := r.Tenants.SignUp(r.asClient(), account)
	switch {
	case errors.Is(err, tenants.ErrEmailTaken):
		// A form that was sent twice has the right password.
		if session, err := r.Tenants.SignIn(r.asClient(), account.Email, account.Password); err == nil {
			return r.goIn(session)
		}
	case errors.Is(err, tenants.ErrSignUpClosed):
		r.c.Status(fiber.StatusForbidden)
		return r.render(signUpClosedPage(r))
	}
	if err != nil {
		return r.showAgain(err, showSignUp)
	}
	r.switchTo(payment.Scope{Tenant: shop.ID})
	return r.goIn(session)
}

// signUpCountries start with an empty choice, so that nobody gets a currency by not looking.
func signUpCountries(r *request) []option {
	options := []option{{Label: r.T("signup.choose_country")}}
	for _, country := range tenants.Countries(r.Lang) {
		options = append(options, option{Value: country.Code, Label: country.Name().In(r.Lang)})
	}
	return options
}
