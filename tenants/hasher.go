package tenants

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// The length of a password, in characters.
const (
	MinPassword = 8
	MaxPassword = 256
)

// Argon2id as OWASP advises: https://cheatsheetseries.owasp.org/cheatsheets/Password_Storage_Cheat_Sheet.html
const (
	argonKiB    = 19 * 1024
	argonPasses = 2
	argonLanes  = 1
	saltSize    = 16
	hashSize    = 32
)

// A crowd at the sign-in form can take neither more memory than two hashes need nor every core from callbacks.
const (
	hashesAtOnce = 2
	longestWait  = 10 * time.Second
)

// hashPrefix starts a hash in the PHC string format. The salt and the hash follow.
var hashPrefix = fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$", argon2.Version, argonKiB, argonPasses, argonLanes)

var errBusy = &fault.Error{Kind: fault.KindLimited, Message: lang.T(
	"Too many people are signing in. Try again in a moment.", "Trop de connexions sont en cours. Réessayez dans un instant.")}

type hasher struct{ turns chan struct{} }

func newHasher() hasher { return hasher{turns: make(chan struct{}, hashesAtOnce)} }

// hash checks a new password and returns what is stored of it.
func (h hasher) hash(ctx context.Context, password string) (string, error) {
	switch length := utf8.RuneCountInString(password); {
	case length < MinPassword:
		return "", fault.Invalid("password", lang.T("Use at least %d characters.", "Utilisez au moins %d caractères.").With(MinPassword))
	case length > MaxPassword:
		return "", fault.TooLong("password", MaxPassword)
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // It never fails.
	return h.derive(ctx, password, salt)
}

// matches reports whether a password is the stored one. If none is stored it does the same work, and says no.
func (h hasher) matches(ctx context.Context, password, stored string) (bool, error) {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(stored, hashPrefix), "$")
	salt, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return false, fmt.Errorf("read a password's salt: %w", err)
	}
	derived, err := h.derive(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(stored)) == 1, err
}

func (h hasher) derive(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case h.turns <- struct{}{}:
		defer func() { <-h.turns }()
	case <-time.After(longestWait):
		return "", errBusy
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they compose "é".
	sum := argon2.IDKey([]byte(norm.NFC.String(password)), salt, argonPasses, argonKiB, argonLanes, hashSize)
	return hashPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(sum), nil
}
