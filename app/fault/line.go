package fault

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pokea-gateway/pokea/app/lang"
)

// Line trims one line of typed text and checks that it can be stored: valid UTF-8, no control characters,
// and at most limit characters. An empty result is for the caller to judge.
func Line(field, value string, limit int) (string, error) {
	value = strings.TrimSpace(value)
	if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return "", Invalid(field, lang.T("Use one line of plain text.", "Utilisez une seule ligne de texte simple."))
	}
	if utf8.RuneCountInString(value) > limit {
		return "", TooLong(field, limit)
	}
	return value, nil
}

// RequiredLine is [Line] for a field that cannot be left empty.
func RequiredLine(field, value string, limit int) (string, error) {
	value, err := Line(field, value, limit)
	if err == nil && value == "" {
		return "", Required(field)
	}
	return value, err
}
