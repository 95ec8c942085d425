package payment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bojanz/currency"
)

// MaxMinor bounds an amount, so that sums cannot overflow and JavaScript reads every amount exactly.
const MaxMinor = 1_000_000_000_000_000

// A Currency is an ISO 4217 code.
type Currency string

// ParseCurrency reads a currency code in any case.
func ParseCurrency(text string) (Currency, error) {
	code := strings.ToUpper(strings.TrimSpace(text))
	if code == "" || !currency.IsValid(code) {
		return "", fmt.Errorf("%.20q is not an ISO 4217 currency", text)
	}
	return Currency(code), nil
}

// Digits is the number of decimals of the currency: two for KES, none for XOF.
func (c Currency) Digits() int {
	digits, _ := currency.GetDigits(string(c))
	return int(digits)
}

// Money is a whole number of a currency's minor units. The zero Money is an unknown amount, which is not
// the same as an amount of nothing.
type Money struct {
	Minor    int64    `json:"amount"`
	Currency Currency `json:"currency"`
}

// Known reports whether m is an amount at all.
func (m Money) Known() bool { return m.Currency != "" }

// Decimal writes the amount in major units, such as "1500.00".
func (m Money) Decimal() string {
	amount, err := currency.NewAmountFromInt64(m.Minor, string(m.Currency))
	if err != nil {
		return ""
	}
	return amount.Number()
}

func (m Money) String() string { return strings.TrimSpace(m.Decimal() + " " + string(m.Currency)) }

// ParseMoney reads decimal text in major units, such as "1500.00". It refuses a negative amount and a
// fraction of the minor unit: rounding either could turn an underpayment into a payment.
func ParseMoney(text string, c Currency) (Money, error) {
	m, rest, err := parseDecimal(text, c)
	if err == nil && strings.Trim(rest, "0") != "" {
		return Money{}, fmt.Errorf("amount %.40q has more decimals than %s", text, c)
	}
	return m, err
}

// ParseFee is ParseMoney for fees, which providers compute to more decimals than the currency has. It rounds
// half up.
func ParseFee(text string, c Currency) (Money, error) {
	m, rest, err := parseDecimal(text, c)
	if err == nil && rest >= "5" {
		m.Minor++
	}
	return m, err
}

// parseDecimal returns the whole minor units in text and the decimals that are left over.
func parseDecimal(text string, c Currency) (m Money, rest string, err error) {
	if c, err = ParseCurrency(string(c)); err != nil {
		return Money{}, "", err
	}
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	if whole == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return Money{}, "", fmt.Errorf("%.40q is not an amount", text)
	}
	digits := c.Digits()
	fraction += strings.Repeat("0", digits)
	minor, err := strconv.ParseInt(whole+fraction[:digits], 10, 64)
	if err != nil || minor > MaxMinor {
		return Money{}, "", fmt.Errorf("amount %.40q is too large", text)
	}
	return Money{Minor: minor, Currency: c}, fraction[digits:], nil
}

// AmountsSpelt returns every amount that typed text could mean, for a search: "1 500,00", "KES 1,500" and
// "12.500 FCFA" among others. A currency that the text names replaces the given one.
func AmountsSpelt(text string, c Currency) []Money {
	text = strings.ToUpper(strings.Join(strings.Fields(text), ""))
	number := strings.TrimFunc(text, unicode.IsLetter)
	switch name := strings.Replace(text, number, "", 1); name {
	case "":
	case "FCFA", "CFA", "F":
		c = "XOF" // XAF has the same digits, and a search compares only those.
	case "KSH", "KSHS":
		c = "KES"
	default:
		c = Currency(name)
	}
	var amounts []Money
	for _, marks := range []*strings.Replacer{strings.NewReplacer(",", ""), strings.NewReplacer(".", "", ",", ".")} {
		if amount, err := ParseMoney(marks.Replace(number), c); err == nil && !slices.Contains(amounts, amount) {
			amounts = append(amounts, amount)
		}
	}
	return amounts
}
