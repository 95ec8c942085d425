// Package secret encrypts what must not be readable in a database dump: credentials, signing secrets and
// raw callbacks.
package secret

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

// KeySize is the length of a key in bytes.
const KeySize = 32

// ErrUnreadable reports data that was sealed under another key or for another record, or was altered.
var ErrUnreadable = errors.New("cannot decrypt")

// A Key is 32 random bytes.
type Key [KeySize]byte

// NewKey returns a random key.
func NewKey() (key Key) {
	_, _ = rand.Read(key[:]) // It never fails.
	return key
}

// ParseKey reads a key written in base64, of either alphabet, padded or not.
func ParseKey(text string) (Key, error) {
	raw, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
	if err != nil || len(raw) != KeySize {
		return Key{}, errors.New("it must be 32 bytes in base64, as `openssl rand -base64 32` prints")
	}
	return Key(raw), nil
}

// Reveal writes the key as POKEA_SECRET_KEY takes it.
func (k Key) Reveal() string { return base64.StdEncoding.EncodeToString(k[:]) }

// String keeps a key out of logs.
func (Key) String() string { return "(secret)" }

// MarshalText keeps a key out of JSON logs, which do not call String.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// A Box seals and opens data under one key.
type Box struct {
	key  Key
	aead cipher.AEAD
}

// NewBox returns a Box that uses XChaCha20-Poly1305, whose nonces are long enough to be random for as many
// callbacks as will ever come.
func NewBox(key Key) *Box {
	box := &Box{key: key}
	aead, err := chacha20poly1305.NewX(box.Derive("seal"))
	if err != nil {
		panic(err) // Only a key of the wrong size fails.
	}
	box.aead = aead
	return box
}

// Derive returns a key for one named purpose, such as signing sessions.
func (b *Box) Derive(purpose string) []byte {
	key, err := hkdf.Expand(sha256.New, b.key[:], purpose, KeySize)
	if err != nil {
		panic(err) // Only an excessive length fails.
	}
	return key
}

// Seal encrypts data for the record with the given id, so that it cannot be moved to another.
func (b *Box) Seal(data []byte, owner [16]byte) []byte {
	nonce := make([]byte, b.aead.NonceSize(), b.aead.NonceSize()+len(data)+b.aead.Overhead())
	_, _ = rand.Read(nonce)
	return b.aead.Seal(nonce, nonce, data, owner[:])
}

// Open reverses Seal.
func (b *Box) Open(sealed []byte, owner [16]byte) ([]byte, error) {
	size := b.aead.NonceSize()
	if len(sealed) < size {
		return nil, ErrUnreadable
	}
	data, err := b.aead.Open(nil, sealed[:size], sealed[size:], owner[:])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return data, nil
}

// Fingerprint returns a keyed hash, for finding or comparing a secret without storing it.
func (b *Box) Fingerprint(value string) []byte {
	mac := hmac.New(sha256.New, b.Derive("fingerprint"))
	mac.Write([]byte(value))
	return mac.Sum(nil)
}
