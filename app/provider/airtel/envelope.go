package airtel

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/provider"
)

// An envelope is a callback taken apart with its bytes untouched. Verify and Read both go through it, and every
// text that the hash may cover contains transaction, so what was verified is what is read.
type envelope struct {
	transaction json.RawMessage
	hash        string
	unhashed    []byte // the body less its hash member and that member's comma
}

var errNotAnObject = errors.New("the body is not a JSON object")

// openEnvelope matches names in any letter case, as encoding/json does.
func openEnvelope(body []byte) (envelope, error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') || !json.Valid(body) {
		return envelope{}, errNotAnObject
	}
	var e envelope
	var hashStart, hashEnd int64
	first := decoder.InputOffset()
	for start := first; decoder.More(); start = decoder.InputOffset() {
		token, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return envelope{}, errNotAnObject
		}
		switch name, _ := token.(string); {
		case strings.EqualFold(name, "transaction") && e.transaction != nil:
			return envelope{}, errors.New("the body has two transaction members")
		case strings.EqualFold(name, "transaction"):
			e.transaction = value
		case strings.EqualFold(name, "hash") && json.Unmarshal(value, &e.hash) == nil:
			hashStart, hashEnd = start, decoder.InputOffset()
		}
	}
	rest := body[hashEnd:]
	if hashStart == first {
		_, rest, _ = bytes.Cut(rest, []byte(",")) // The comma of a first member comes after it.
	}
	e.unhashed = bytes.TrimSpace(slices.Concat(body[:hashStart], rest))
	return e, nil
}

// isSignedWith tries both readings of Airtel's wording, the body less its hash and the transaction alone, each as
// received and without white space. Every one needs the key, so trying several gives a forger nothing.
func (e envelope) isSignedWith(key string) bool {
	for _, signed := range [][]byte{e.unhashed, e.transaction} {
		var compact bytes.Buffer
		if json.Compact(&compact, signed) != nil {
			continue
		}
		if provider.MatchesSecret(e.hash, hashOf(key, signed)) || provider.MatchesSecret(e.hash, hashOf(key, compact.Bytes())) {
			return true
		}
	}
	return false
}

func hashOf(key string, signed []byte) string {
	return base64.StdEncoding.EncodeToString(provider.MAC(sha256.New, key, signed))
}
