package ui

import (
	"errors"
	"image/png"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/tenants"
)

// qrPixels is the side of the QR code's image, which is shown at half that size.
const qrPixels = 400

func showSecondFactor(r *request) error {
	key, err := r.Tenants.ProposeSecondFactor(r.ctx, r.Session)
	switch {
	case errors.Is(err, tenants.ErrHasSecondFactor):
		return r.render(secondFactorPage(r))
	case err != nil:
		return r.showAgain(err, showAccount)
	}
	return r.render(enrolPage(r, key))
}

func showSecondFactorQR(r *request) error {
	key, err := r.Tenants.ProposeSecondFactor(r.ctx, r.Session)
	if err != nil {
		return err
	}
	image, err := key.Image(qrPixels, qrPixels)
	if err != nil {
		return err
	}
	r.c.Set(fiber.HeaderCrossOriginResourcePolicy, "same-origin")
	return png.Encode(r.c.Type("png"), image)
}

func enableSecondFactor(r *request) error {
	codes, err := r.Tenants.EnableSecondFactor(r.ctx, r.Session, r.field("current_password"), r.field("code"))
	return r.showRecoveryCodes(codes, err)
}

func renewRecoveryCodes(r *request) error {
	codes, err := r.Tenants.RenewRecoveryCodes(r.ctx, r.Session.User.ID, r.field("current_password"), r.field("code"))
	return r.showRecoveryCodes(codes, err)
}

func (r *request) showRecoveryCodes(codes []string, err error) error {
	if err != nil {
		return r.showAgain(err, showSecondFactor)
	}
	r.holdsSecret = true
	return r.render(recoveryCodesPage(r, codes))
}

func disableSecondFactor(r *request) error {
	if err := r.Tenants.DisableSecondFactor(r.ctx, r.Session.User.ID, r.field("current_password"), r.field("code")); err != nil {
		return r.showAgain(err, showSecondFactor)
	}
	return r.done("/account", r.T("twostep.turned_off"))
}
