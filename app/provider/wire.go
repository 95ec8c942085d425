package provider

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"hash"
	"strings"
	"time"
)

// Text is a JSON string, number or boolean, kept as its text; null is empty. Providers change a field's type
// from one body to the next, and a number must never pass through a float.
type Text string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Text) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	if kind := from.PeekKind(); kind == jsontext.KindBeginObject || kind == jsontext.KindBeginArray {
		return cmp.Or(from.SkipValue(), errors.New("an object or a list stands where a value belongs"))
	}
	token, err := from.ReadToken()
	if *t = ""; err == nil && token.Kind() != jsontext.KindNull {
		*t = Text(token.String())
	}
	return err
}

// OneOrMany is a JSON list that loses its brackets when it has one item.
type OneOrMany[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (list *OneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(list))
	}
	*list = make([]T, 1)
	return json.Unmarshal(data, &(*list)[0])
}

// Optional is a part of a body that no outcome depends on, such as the payer's name. If it has an unforeseen
// shape it is left empty, so that it cannot cost a payment.
type Optional[T any] struct{ Value T }

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &o.Value) != nil {
		*o = Optional[T]{}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (o Optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.Value) }

// ParseTime reads a time in the given layout and zone. Anything else gives the zero time, which is unknown.
func ParseTime[T ~string](layout string, text T, zone *time.Location) time.Time {
	t, err := time.ParseInLocation(layout, strings.TrimSpace(string(text)), zone)
	if err != nil {
		return time.Time{}
	}
	return t.UTC()
}

// MAC returns the HMAC of the parts, joined with nothing between.
func MAC(algorithm func() hash.Hash, key string, parts ...[]byte) []byte {
	mac := hmac.New(algorithm, []byte(key))
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// MatchesHex reports, in constant time, whether given is mac in hex of either case.
func MatchesHex(given string, mac []byte) bool {
	raw, err := hex.DecodeString(strings.TrimSpace(given))
	return err == nil && hmac.Equal(raw, mac)
}

// MatchesSecret reports, in constant time, whether given is the secret. An empty secret matches nothing.
func MatchesSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return secret != "" && hmac.Equal(a[:], b[:])
}

// MatchesStamped checks a header of the form t=<time>,v1=<hex>[,v1=<hex>…]: whether any v1 is the HMAC-SHA256
// of t, the separator and the body. It sets no limit on t's age, as a provider's retry may keep its first t and
// a replay is only a duplicate.
func MatchesStamped(header, secret, separator string, body []byte) bool {
	var stamp string
	var signatures []string
	for part := range strings.SplitSeq(header, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "t":
			stamp = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	if secret == "" || stamp == "" || strings.Trim(stamp, "0123456789") != "" {
		return false
	}
	mac := MAC(sha256.New, secret, []byte(stamp+separator), body)
	for _, signature := range signatures {
		if MatchesHex(signature, mac) {
			return true
		}
	}
	return false
}

// BasicAuth returns the value of an Authorization header.
func BasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Hide replaces each secret in text with [Redacted]. Values too short to be secrets are left, or they would
// blot out digits of amounts.
func Hide(text []byte, secrets ...string) []byte {
	const shortest = 6
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(Redacted))
		}
	}
	return text
}
