// Package lang holds text that exists in each of Pokea's languages.
package lang

import "fmt"

// A Language is one that Pokea speaks.
type Language string

// The languages.
const (
	English Language = "en"
	French  Language = "fr"
)

// Text is one message in every language. It serves text that belongs to the code beside it, such as a
// provider's set-up steps or a validation error. Pages keep theirs in catalogs.
type Text struct {
	EN string `json:"en"`
	FR string `json:"fr"`
}

// T builds a Text.
func T(english, french string) Text { return Text{EN: english, FR: french} }

// In returns the message in one language.
func (t Text) In(l Language) string {
	if l == French {
		return t.FR
	}
	return t.EN
}

// With fills the fmt verbs of every language with the same values.
func (t Text) With(values ...any) Text {
	return Text{EN: fmt.Sprintf(t.EN, values...), FR: fmt.Sprintf(t.FR, values...)}
}
