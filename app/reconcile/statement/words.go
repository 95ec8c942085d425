package statement

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words spells a text in lower case, without accents or punctuation, with one space between words.
func words(text string) string {
	if text == "" {
		return ""
	}
	folded := make([]byte, 0, 128)
	apart := false
	for _, c := range norm.NFD.String(text) {
		switch {
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		case c >= utf8.RuneSelf && unicode.Is(unicode.Mn, c):
			continue
		case c == 'º' || !unicode.IsLetter(c) && !unicode.IsDigit(c):
			apart = len(folded) > 0
			continue
		}
		if apart {
			folded, apart = append(folded, ' '), false
		}
		folded = utf8.AppendRune(folded, unicode.ToLower(c))
	}
	return string(folded)
}

// hasPhrase reports whether a text spelt by [words] has one of the phrases as whole words. The empty phrase
// stands for the empty text.
func hasPhrase(text string, phrases []string) bool {
	for _, phrase := range phrases {
		if text == phrase || phrase != "" && strings.Contains(text, phrase) && strings.Contains(" "+text+" ", " "+phrase+" ") {
			return true
		}
	}
	return false
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func allDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return !isDigit(c) })
}

// sameAccount compares two account numbers, of which one may have lost its leading zeros to a spreadsheet or
// gained a country code.
func sameAccount(a, b string) bool {
	const phoneDigits, codeDigits = 8, 4
	a, b = accountKey(a), accountKey(b)
	if len(a) < len(b) {
		a, b = b, a
	}
	return b != "" && (a == b || len(b) >= phoneDigits && len(a) <= len(b)+codeDigits && strings.HasSuffix(a, b))
}

func accountKey(number string) string {
	if !allDigits(number) {
		number = strings.ReplaceAll(words(number), " ", "")
	}
	return strings.TrimLeft(number, "0")
}
