package ui

import (
	"errors"
	"strconv"

	"github.com/a-h/templ"

	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/tenants"
)

func requestReset(r *request) error {
	err := r.Tenants.RequestReset(r.asClient(), r.field("email"))
	if errors.Is(err, mail.ErrOff) {
		return r.redirect("/password") // which says what to do instead
	}
	if err != nil {
		return r.invalid(err, forgotPage(r))
	}
	return r.redirect("/password?sent=1")
}

func showPasswordLink(r *request) error {
	r.hideURL()
	reset, err := r.Tenants.Reset(r.ctx, r.param("token"))
	if err != nil {
		return r.invalid(err, spentLinkPage(r))
	}
	return r.render(passwordLinkPage(r, reset))
}

func usePasswordLink(r *request) error {
	session, err := r.Tenants.ResetPassword(r.asClient(), r.param("token"), r.field("password"), r.field("code"))
	if err != nil {
		return r.showAgain(err, showPasswordLink)
	}
	if err := r.welcome(session); err != nil {
		return err
	}
	return r.done("/dashboard", r.T("password.set"))
}

func (r *request) emailField() field {
	return field{Name: "email", Label: r.T("account.email"), Type: "email", Autocomplete: "username", Required: true, Verbatim: true}
}

func (r *request) newPasswordField(label string) field {
	return field{
		Name: "password", Label: label, Help: r.T("password.rule", "Min", tenants.MinPassword), Type: "password",
		Autocomplete: "new-password", Required: true, Attrs: templ.Attributes{"minlength": strconv.Itoa(tenants.MinPassword)},
	}
}

func (r *request) currentPasswordField() field {
	return field{Name: "current_password", Label: r.T("password.current"), Type: "password", Autocomplete: "current-password", Required: true}
}

// codeField takes a recovery code too, so it does not ask a phone for its number pad.
func (r *request) codeField() field {
	return field{Name: "code", Label: r.T("twostep.code"), Help: r.T("twostep.code_help"), Autocomplete: "one-time-code", Required: true, Verbatim: true}
}
