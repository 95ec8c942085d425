package tenants_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestOfSignInsThatRaceWithOneCodeOneWins(t *testing.T) {
	w := newWorld(t)
	session, _ := w.signUp("a@shop.example")
	key, err := w.ProposeSecondFactor(t.Context(), session)
	w.ok(err)
	code := func() string {
		code, err := totp.GenerateCode(key.Secret(), w.now())
		w.ok(err)
		return code
	}
	recovery, err := w.EnableSecondFactor(t.Context(), session, password, code())
	w.ok(err)
	w.wait(time.Minute)
	for _, code := range []string{code(), recovery[0]} {
		var challenges [3]tenants.Challenge
		for i := range challenges {
			if _, err := w.SignIn(t.Context(), "a@shop.example", password); !errors.As(err, &challenges[i]) {
				t.Fatalf("the password alone gives %v", err)
			}
		}
		var wins atomic.Int64
		var race sync.WaitGroup
		for _, challenge := range challenges {
			race.Go(func() {
				if _, err := w.FinishSignIn(t.Context(), challenge.Token, code); err == nil {
					wins.Add(1)
				} else {
					wantFault(t, err, fault.KindInvalid, "code")
				}
			})
		}
		if race.Wait(); wins.Load() != 1 {
			t.Errorf("a code worked %d times", wins.Load())
		}
	}
}

func TestASessionCannotBeUsedToGuessThePassword(t *testing.T) {
	w := newWorld(t)
	session, _ := w.signUp("a@shop.example")
	for range 10 {
		_, err := w.ChangePassword(t.Context(), session.User.ID, "a guess", "a new password")
		wantFault(t, err, fault.KindInvalid, "current_password")
	}
	_, err := w.ChangePassword(t.Context(), session.User.ID, password, "a new password")
	wantFault(t, err, fault.KindLimited, "")
}

func TestOneSessionTooManyEndsTheIdlest(t *testing.T) {
	w := newWorld(t)
	idlest, _ := w.signUp("a@shop.example")
	w.wait(time.Minute)
	w.ok(w.db.Gorm.Exec(`INSERT INTO sessions (id, user_id, created_at, seen_at, expires_at)
		SELECT gen_random_uuid(), user_id, created_at, ?, expires_at FROM sessions, generate_series(2, ?)`, w.now(), tenants.MaxSessions).Error)
	_, err := w.SignIn(t.Context(), "a@shop.example", password)
	w.ok(err)
	w.wantSignedOut(idlest.Token)
	if n := w.count("sessions"); n != tenants.MaxSessions {
		t.Errorf("there are %d sessions", n)
	}
}
