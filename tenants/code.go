package tenants

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/pquerna/otp/hotp"
	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/limit"
)

// RecoveryCodes is how many recovery codes a user is given.
const RecoveryCodes = 10

const (
	stepSeconds  = 30
	codeDigits   = 6
	recoveryHalf = 5 // characters on each side of the hyphen, of 5 random bits each
)

var errWrongCode = fault.Invalid("code", lang.T(
	"This code is wrong or has been used. Wait for the next one, and check that your phone shows the right time.",
	"Ce code est incorrect ou a déjà servi. Attendez le suivant, et vérifiez que votre téléphone est à l’heure."))

func (u userRow) hasSecondFactor() bool { return len(u.TOTPSecret) > 0 }

// withCode runs work in a transaction that holds the user's row and, if the user has a second factor, has spent a
// right code. Wrong codes are limited for the user, whichever page they come from.
func (s *Store) withCode(ctx context.Context, user userRow, code string, work func(*gorm.DB) error) error {
	var guess []limit.Use
	if code = bare(code); user.hasSecondFactor() {
		if code == "" {
			return fault.Required("code")
		}
		guess = append(guess, codeGuesses.For(limit.ID(user.ID)))
	}
	if err := s.limits.Take(ctx, guess...); err != nil {
		return err
	}
	err := s.db.In(ctx).Transaction(func(tx *gorm.DB) error {
		if err := lockUnchanged(tx, user, ErrBadToken); err != nil {
			return err
		}
		if user.hasSecondFactor() {
			if err := s.spendCode(tx, user, code); err != nil {
				return err
			}
		}
		return work(tx)
	})
	if err != nil {
		return err
	}
	return s.limits.Refund(ctx, guess...)
}

func (s *Store) spendCode(tx *gorm.DB, user userRow, code string) error {
	var spent *gorm.DB
	if len(code) == codeDigits {
		secret, err := s.box.Open(user.TOTPSecret, user.ID)
		if err != nil {
			return fmt.Errorf("read the second factor of %s: %w", user.ID, err)
		}
		step := s.stepOf(code, string(secret))
		spent = tx.Exec(`UPDATE users SET totp_step = ? WHERE id = ? AND totp_step < ?`, step, user.ID, step)
	} else {
		spent = tx.Exec(`DELETE FROM recovery_codes WHERE user_id = ? AND hash = ?`, user.ID, s.recoveryHash(user.ID, code))
	}
	if errors.Is(database.Changed(spent), fault.ErrNotFound) {
		return errWrongCode
	}
	return spent.Error
}

// stepOf returns the time step whose code this is, allowing one step of drift either way, or else 0.
func (s *Store) stepOf(code, secret string) int64 {
	now := s.now().Unix() / stepSeconds
	for step := now + 1; step >= now-1; step-- {
		if hotp.Validate(code, uint64(step), secret) {
			return step
		}
	}
	return 0
}

// issueRecoveryCodes replaces the user's recovery codes.
func (s *Store) issueRecoveryCodes(tx *gorm.DB, user UserID) ([]string, error) {
	err := tx.Exec(`DELETE FROM recovery_codes WHERE user_id = ?`, user).Error
	codes := make([]string, RecoveryCodes)
	for i := range codes {
		random := strings.ToLower(rand.Text())
		codes[i] = random[:recoveryHalf] + "-" + random[recoveryHalf:2*recoveryHalf]
		err = errors.Join(err, tx.Exec(`INSERT INTO recovery_codes (user_id, hash) VALUES (?, ?)`, user, s.recoveryHash(user, codes[i])).Error)
	}
	return codes, err
}

// lookAlikes are the digits that no recovery code holds, and the letters that they were copied from.
var lookAlikes = strings.NewReplacer("0", "O", "1", "L", "8", "B")

// recoveryHash is keyed, since 50 bits could be searched in a stolen dump.
func (s *Store) recoveryHash(user UserID, code string) []byte {
	return s.box.Fingerprint("recovery " + user.String() + lookAlikes.Replace(bare(code)))
}
