package payment

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/lang"
)

// Symbol is the currency as people write it. XOF and XAF are both FCFA.
func (c Currency) Symbol() string {
	if c == "XOF" || c == "XAF" {
		return "FCFA"
	}
	return string(c)
}

// Format writes the amount for a reader: "104 500 FCFA" in both languages, "KES 17,600.50" or "17 600,50 KES". Its
// spaces do not break, decimals that are all zero are left out, and an unknown amount is a dash.
func (m Money) Format(l lang.Language) string {
	if !m.Known() {
		return "—"
	}
	plain := m.Decimal()
	if whole, fraction, _ := strings.Cut(plain, "."); strings.Trim(fraction, "0") == "" {
		plain = whole
	}
	if symbol := m.Currency.Symbol(); l == lang.French || symbol == "FCFA" {
		return lang.French.Decimal(plain) + lang.Space + symbol
	}
	return string(m.Currency) + lang.Space + l.Decimal(plain)
}
