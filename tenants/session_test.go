package tenants_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/tenants"
)

func (w *world) wantSignedOut(token string) {
	w.t.Helper()
	if _, err := w.Session(w.t.Context(), token); !errors.Is(err, tenants.ErrNoSession) {
		w.t.Errorf("the token %q gives %v", token, err)
	}
}

func TestSignInTakesTheAddressAndPasswordHoweverTheyAreTyped(t *testing.T) {
	w := newWorld(t)
	first, _ := w.signUp(" Owner@Shop.example ")
	second, err := w.SignIn(t.Context(), "OWNER@shop.example\n", strings.Replace(password, "é", "e\u0301", 1))
	w.ok(err)
	got, err := w.Session(t.Context(), second.Token)
	if err != nil || got != second || got.User != first.User || got.User.Email != "owner@shop.example" {
		t.Errorf("the session is %+v (%v), want %+v", got, err, second)
	}
}

func TestFailedSignInRevealsNoAccount(t *testing.T) {
	w := newWorld(t)
	w.signUp("known@shop.example")
	w.shop("invited@shop.example")
	for _, email := range []string{"known@shop.example", "unknown@shop.example", "invited@shop.example", "\x00"} {
		for _, guess := range []string{"", "not the password"} {
			if _, err := w.SignIn(t.Context(), email, guess); !errors.Is(err, tenants.ErrBadSignIn) {
				t.Errorf("%q with %q gives %v", email, guess, err)
			}
		}
	}
}

func TestSigningUpNeverTakesAnAccountOver(t *testing.T) {
	w := newWorld(t)
	w.signUp("known@shop.example")
	w.shop("invited@shop.example")
	for _, email := range []string{"KNOWN@shop.example", "invited@shop.example"} {
		_, _, err := w.SignUp(t.Context(), tenants.NewAccount{Email: email, Password: "another password", Name: "Mine", Country: "GH"})
		wantFault(t, err, fault.KindConflict, "email")
		_, err = w.SignIn(t.Context(), email, "another password")
		wantFault(t, err, fault.KindUnauthorized, "")
	}
	if n := w.count("organisations"); n != 2 {
		t.Errorf("there are %d organisations", n)
	}
}

func TestOnlyOurOwnUnexpiredTokenIsASession(t *testing.T) {
	w := newWorld(t)
	session, _ := w.signUp("a@shop.example")
	claims := jwt.RegisteredClaims{ID: session.ID.String(), ExpiresAt: jwt.NewNumericDate(session.ExpiresAt)}
	for method, key := range map[jwt.SigningMethod]any{
		jwt.SigningMethodNone:  jwt.UnsafeAllowNoneSignatureType,
		jwt.SigningMethodHS256: w.box.Derive("another purpose"),
		jwt.SigningMethodHS512: w.box.Derive("sessions"),
	} {
		forged, err := jwt.NewWithClaims(method, claims).SignedString(key)
		w.ok(err)
		w.wantSignedOut(forged)
	}
	w.wantSignedOut("")
	w.wantSignedOut(session.Token[:len(session.Token)-1])

	w.wait(tenants.SessionLife - time.Second)
	_, err := w.Session(t.Context(), session.Token)
	w.ok(err)
	w.wait(time.Second)
	w.wantSignedOut(session.Token)
}

func TestSigningOutEndsThatSessionOnly(t *testing.T) {
	w := newWorld(t)
	phone, _ := w.signUp("a@shop.example")
	laptop, err := w.SignIn(t.Context(), "a@shop.example", password)
	w.ok(err)
	w.ok(w.SignOut(t.Context(), phone.ID))
	w.wantSignedOut(phone.Token)
	_, err = w.Session(t.Context(), laptop.Token)
	w.ok(err)
}

func TestChangingThePasswordEndsEverySession(t *testing.T) {
	w := newWorld(t)
	old, _ := w.signUp("a@shop.example")
	_, err := w.ChangePassword(t.Context(), old.User.ID, "a guess", "a new password")
	wantFault(t, err, fault.KindInvalid, "current_password")

	fresh, err := w.ChangePassword(t.Context(), old.User.ID, password, "a new password")
	w.ok(err)
	w.wantSignedOut(old.Token)
	_, err = w.Session(t.Context(), fresh.Token)
	w.ok(err)
	_, err = w.SignIn(t.Context(), "a@shop.example", password)
	wantFault(t, err, fault.KindUnauthorized, "")
}

func TestPasswordTokenWorksOnce(t *testing.T) {
	w := newWorld(t)
	token, spare := w.shop("a@shop.example").PasswordToken, w.shop("a@shop.example").PasswordToken
	for _, unfit := range []string{"short", strings.Repeat("a", tenants.MaxPassword+1)} {
		_, err := w.SetPassword(t.Context(), token, unfit)
		wantFault(t, err, fault.KindInvalid, "password")
	}

	results := make(chan error)
	for range 4 {
		go func() {
			_, err := w.SetPassword(t.Context(), token, password)
			results <- err
		}()
	}
	wins := 0
	for range 4 {
		if err := <-results; err == nil {
			wins++
		} else {
			wantFault(t, err, fault.KindInvalid, "token")
		}
	}
	if wins != 1 {
		t.Errorf("the token worked %d times", wins)
	}
	_, err := w.SetPassword(t.Context(), spare, "another password")
	wantFault(t, err, fault.KindInvalid, "token")
	_, err = w.SignIn(t.Context(), "a@shop.example", password)
	w.ok(err)
}

func TestPasswordTokenExpires(t *testing.T) {
	w := newWorld(t)
	token := w.shop("a@shop.example").PasswordToken
	w.wait(tenants.PasswordTokenLife)
	_, err := w.SetPassword(t.Context(), token, password)
	wantFault(t, err, fault.KindInvalid, "token")
}
