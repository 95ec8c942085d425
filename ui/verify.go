package ui

import "net/url"

// showVerificationLink only asks: a link that a mail filter opens must change nothing.
func showVerificationLink(r *request) error {
	r.hideURL()
	if !r.signedIn() {
		r.flash(info, r.T("verify.sign_in_first"))
		return r.redirect("/signin?next=" + url.QueryEscape(r.c.Path()))
	}
	return r.render(verifyPage(r))
}

func useVerificationLink(r *request) error {
	if err := r.Tenants.Verify(r.ctx, r.Session.User, r.param("token")); err != nil {
		return r.showAgain(err, showVerificationLink)
	}
	return r.done("/dashboard", r.T("verify.done"))
}

func resendVerification(r *request) error {
	if err := r.Tenants.SendVerification(r.ctx, r.Session.User); err != nil {
		return r.showAgain(err, showAccount)
	}
	return r.done("/account", r.T("verify.sent", "Email", r.Session.User.Email))
}
