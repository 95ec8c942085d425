package ui

import (
	"errors"

	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/tenants"
)

const changePasswordPath = "/account/password"

func accountRoutes() []Route {
	return []Route{
		get("/signup", Anyone, signedOutOnly(showSignUp)),
		post("/signup", Anyone, "account.signup", signUp),
		get("/signin", Anyone, signedOutOnly(showSignIn)),
		post("/signin", Anyone, "account.signin", signIn),
		get("/signin/code", Anyone, signedOutOnly(showCodeForm)),
		post("/signin/code", Anyone, "account.signin", finishSignIn),
		post("/signout", SignedIn, "account.signout", signOut),

		get("/password", Anyone, func(r *request) error { return r.render(forgotPage(r)) }),
		post("/password", Anyone, "account.reset", requestReset),
		get("/password/:token", Anyone, showPasswordLink),
		post("/password/:token", Anyone, "account.password", usePasswordLink),
		post("/verify", SignedIn, "account.verification", resendVerification),
		get("/verify/:token", Anyone, showVerificationLink),
		post("/verify/:token", SignedIn, "account.verify", useVerificationLink),

		get("/account", SignedIn, showAccount),
		post("/account/language", SignedIn, "account.language", changeLanguage),
		get(changePasswordPath, SignedIn, func(r *request) error { return r.render(changePasswordPage(r)) }),
		post(changePasswordPath, SignedIn, "account.password", changePassword),
		post("/account/devices/signout", SignedIn, "account.signout", signOutOthers),
		post("/account/devices/:id/signout", SignedIn, "account.signout", signOutDevice),
		get("/account/two-step", SignedIn, showSecondFactor),
		get("/account/two-step/qr.png", SignedIn, showSecondFactorQR),
		post("/account/two-step", SignedIn, "account.two_step_on", enableSecondFactor),
		post("/account/two-step/codes", SignedIn, "account.recovery_codes", renewRecoveryCodes),
		post("/account/two-step/off", SignedIn, "account.two_step_off", disableSecondFactor),
	}
}

func showAccount(r *request) error {
	factor, err := r.Tenants.SecondFactor(r.ctx, r.Session.User.ID)
	if err != nil {
		return err
	}
	devices, err := r.Tenants.Devices(r.ctx, r.Session.User.ID)
	if err != nil {
		return err
	}
	return r.render(accountPage(r, factor, devices))
}

// showAgain is [request.invalid] for a page that has a handler of its own.
func (r *request) showAgain(err error, show func(*request) error) error {
	if !r.blame(err) {
		return err
	}
	return show(r)
}

func changeLanguage(r *request) error {
	language := lang.Language(r.field("language"))
	if err := r.Tenants.SetLanguage(r.ctx, r.Session.User.ID, language); err != nil {
		return r.showAgain(err, showAccount)
	}
	r.Lang = language
	r.setCookie(languageCookie, string(language), choiceLife)
	return r.done("/account", r.T("common.saved"))
}

func changePassword(r *request) error {
	session, err := r.Tenants.ChangePassword(r.asClient(), r.Session.User.ID, r.field("current_password"), r.field("password"))
	if err != nil {
		return r.invalid(err, changePasswordPage(r))
	}
	if err := r.welcome(session); err != nil {
		return err
	}
	return r.done("/account", r.T("account.password_changed"))
}

// resumeWithNewPassword answers the password form when its session has ended, as it has on a second tap: the browser
// drops the answer to the first, and with it the new session. It is a sign-in like any other.
func resumeWithNewPassword(r *request) error {
	if r.provenance() != fromHere {
		return r.redirect("/signin")
	}
	session, err := r.Tenants.SignIn(r.asClient(), r.field("email"), r.field("password"))
	if challenge, ok := errors.AsType[tenants.Challenge](err); ok {
		r.setCookie(challengeCookie, challenge.Token, tenants.ChallengeLife)
		return r.done("/signin/code?next=/account", r.T("account.password_changed"))
	}
	if err != nil || r.welcome(session) != nil {
		return r.redirect("/signin")
	}
	return r.done("/account", r.T("account.password_changed"))
}

func signOutDevice(r *request) error {
	if err := r.Tenants.SignOutDevice(r.ctx, r.Session.User.ID, id.Parse[tenants.SessionID](r.param("id"))); err != nil {
		return err
	}
	return r.done("/account", r.T("account.device_signed_out"))
}

func signOutOthers(r *request) error {
	if err := r.Tenants.SignOutOthers(r.ctx, r.Session); err != nil {
		return err
	}
	return r.done("/account", r.T("account.others_signed_out"))
}
