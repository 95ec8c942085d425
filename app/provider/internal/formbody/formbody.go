// Package formbody reads callbacks that come either as JSON or as a PHP-style form, such as a[b][c]=1.
package formbody

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/provider"
)

// ContentType is the media type of a form.
const ContentType = "application/x-www-form-urlencoded"

// maxDepth is how far a form's brackets are followed. Real bodies nest five deep.
const maxDepth = 16

// ErrUnreadable quotes nothing of the body, which may hold secrets.
var ErrUnreadable = errors.New("the body is not JSON or a form with the fields of the protocol")

// IsJSON tells the two encodings apart by the body itself, as senders mislabel them.
func IsJSON(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) }

// Values returns the fields of a form. A pair that is wrongly escaped is left out, and costs no other.
func Values(body []byte) url.Values {
	values, _ := url.ParseQuery(string(bytes.TrimSpace(body)))
	return values
}

// Decode reads a JSON object, or a form as the object that its brackets spell, with every value a string.
func Decode(body []byte, into any) error {
	if !IsJSON(body) {
		body = nest(Values(body))
	}
	if json.Unmarshal(body, into) != nil {
		return ErrUnreadable
	}
	return nil
}

// A field of a form has a value or further fields.
type field struct {
	value  string
	fields map[string]*field
}

func (f *field) MarshalJSON() ([]byte, error) {
	if f.fields == nil {
		return json.Marshal(f.value)
	}
	return json.Marshal(f.fields)
}

func nest(values url.Values) []byte {
	root := &field{fields: map[string]*field{}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := root
		for _, name := range strings.SplitN(strings.ReplaceAll(key, "]", ""), "[", maxDepth) {
			if at.fields == nil {
				at.fields = map[string]*field{}
			}
			if at.fields[name] == nil {
				at.fields[name] = &field{}
			}
			at = at.fields[name]
		}
		at.value = values.Get(key)
	}
	object, _ := json.Marshal(root) // Strings and maps of them always encode.
	return object
}

// Redactor returns a function that hides the values of the named fields in a form, in JSON, and in JSON
// inside a form. It parses nothing, so it serves for a body that is cut short too.
func Redactor(names ...string) func(body []byte) []byte {
	const quote, space = `(?:\\?"|%22)`, `(?:\s|\+|%20|%0A|%0D|%09)*`
	name := `(?:` + strings.Join(names, "|") + `)`
	inForm := regexp.MustCompile(`(?i)(` + name + `(?:\]|%5D)?=)[^&]*`)
	inJSON := regexp.MustCompile(`(?is)(` + name + quote + space + `(?::|%3A)` + space + quote + `).*?(` + quote + `|$)`)
	return func(body []byte) []byte {
		if !IsJSON(body) {
			body = inForm.ReplaceAll(body, []byte("${1}"+provider.Redacted))
		}
		return inJSON.ReplaceAll(body, []byte("${1}"+provider.Redacted+"${2}"))
	}
}
