package lang

import (
	"strconv"
	"strings"
)

// Space is the no-break space that keeps a figure and its unit on one line. Old phones lack the narrow one.
const Space = "\u00a0"

// Number writes a whole number: 17,600 or 17 600.
func (l Language) Number(n int64) string { return l.Decimal(strconv.FormatInt(n, 10)) }

// Decimal rewrites plain decimal text, such as "-17600.50", with the language's separators.
func (l Language) Decimal(plain string) string {
	whole, fraction, _ := strings.Cut(plain, ".")
	first := len(whole) - len(strings.TrimPrefix(whole, "-"))
	for i := len(whole) - 3; i > first; i -= 3 {
		whole = whole[:i] + T(",", Space).In(l) + whole[i:]
	}
	if fraction == "" {
		return whole
	}
	return whole + T(".", ",").In(l) + fraction
}

// Percent writes a ratio, of which 1 is the whole, to one decimal. It never rounds to none or to all.
func (l Language) Percent(ratio float64) string {
	sign := T("%", Space+"%").In(l)
	switch text := strings.TrimSuffix(strconv.FormatFloat(100*ratio, 'f', 1, 64), ".0"); {
	case text == "0" && ratio > 0:
		return "<" + Space + l.Decimal("0.1") + sign
	case text == "100" && ratio < 1:
		return ">" + Space + l.Decimal("99.9") + sign
	default:
		return l.Decimal(text) + sign
	}
}
