package statement

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A numeral is an amount as it is written.
type numeral struct {
	negative bool
	unit     string // a currency's code or sign
	digits   string // with their marks
	// mark is the last point or comma, and tail the digits after it.
	mark DecimalMark
	tail string
	role role
}

// A role is what a numeral's mark does.
type role int

const (
	unmarked role = iota
	decimal
	grouping
	doubtful // as in 1.500
)

const groupSpaces = " \u00a0\u202f\u2009'’"

func parseNumeral(text string) (n numeral, ok bool) {
	text = expand(text)
	first, last := strings.IndexFunc(text, isDigit), strings.LastIndexFunc(text, isDigit)
	if first < 0 {
		return n, false
	}
	n.digits = text[first : last+1]
	if !n.readSurroundings(text[:first], text[last+1:]) {
		return n, false
	}

	// Between separators there are three digits, and all separators but a decimal mark are alike.
	var separators, run, lead int
	var previous, latest rune
	for _, c := range n.digits {
		if isDigit(c) {
			run++
			continue
		}
		if strings.ContainsRune(groupSpaces, c) {
			c = ' '
		}
		if separators == 0 {
			lead = run
		} else if run != 3 || lead > 3 || previous != 0 && previous != latest {
			return n, false
		}
		if c != ' ' && c != '.' && c != ',' {
			return n, false
		}
		previous, latest, separators, run = latest, c, separators+1, 0
	}
	if latest == 0 || latest == ' ' {
		return n, latest == 0 || run == 3 && lead <= 3 && (previous == 0 || previous == ' ')
	}
	at := len(n.digits) - run
	n.mark, n.tail = DecimalMark(n.digits[at-1:at]), n.digits[at:]
	switch {
	case previous == latest:
		n.role = grouping
	case previous == 0 && run == 3 && lead <= 3 && n.digits[0] != '0':
		n.role = doubtful
	default:
		n.role = decimal
	}
	return n, n.role != grouping || run == 3
}

var exponential = regexp.MustCompile(`^(-?\d)[.,](\d+)[eE]\+?(\d\d?)$`)

// expand writes out 4.950E+03, but not 4.95E+03, whose last digit may have been rounded away.
func expand(text string) string {
	if !strings.ContainsAny(text, "eE") {
		return text
	}
	if parts := exponential.FindStringSubmatch(text); parts != nil {
		if power, _ := strconv.Atoi(parts[3]); power == len(parts[2]) {
			return parts[1] + parts[2]
		} else if power < len(parts[2]) && power+3 != len(parts[2]) {
			return parts[1] + parts[2][:power] + "." + parts[2][power:]
		}
	}
	return text
}

// readSurroundings takes the sign and the currency from around the digits.
func (n *numeral) readSurroundings(before, after string) bool {
	if before == "" && after == "" {
		return true
	}
	if strings.HasSuffix(before, ".") || strings.HasSuffix(before, ",") {
		// The mark starts the number in ".50", and ends the currency in "KSh.50".
		if c, _ := utf8.DecodeLastRuneInString(before[:len(before)-1]); !unicode.IsLetter(c) {
			n.digits, before = "0"+before[len(before)-1:]+n.digits, before[:len(before)-1]
		}
	}
	around := before + strings.TrimSuffix(strings.TrimSuffix(after, "/="), "/-")
	n.negative = strings.ContainsAny(around, "-−–(")
	n.unit = strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || strings.ContainsRune("+-−–().", c) {
			return -1
		}
		return c
	}, around)
	return n.unit == "" || currenciesOf(n.unit) != nil
}

// plain writes the numeral as [payment.ParseMoney] reads it.
func (n numeral) plain() string {
	whole := n.digits
	if n.role == decimal {
		whole = whole[:len(whole)-len(n.tail)-1]
	}
	whole = strings.Map(func(c rune) rune {
		if isDigit(c) {
			return c
		}
		return -1
	}, whole)
	if n.role == decimal {
		return whole + "." + n.tail
	}
	return whole
}

var francs = []payment.Currency{"XOF", "XAF"}

// signs are the ways of writing a currency other than its code.
var signs = map[string][]payment.Currency{
	"FCFA": francs, "CFA": francs, "F": {"XOF", "XAF", "GNF", "RWF", "CDF"}, "FG": {"GNF"}, "FC": {"CDF"}, "FRW": {"RWF"},
	"KSH": {"KES"}, "KSHS": {"KES"}, "USH": {"UGX"}, "TSH": {"TZS"}, "K": {"ZMW", "MWK"}, "R": {"ZAR"}, "AR": {"MGA"},
	"GH₵": {"GHS"}, "GH¢": {"GHS"}, "₵": {"GHS"}, "₦": {"NGN"}, "$": {"USD"}, "€": {"EUR"}, "£": {"GBP"},
}

// currenciesOf returns the currencies that a code or a sign can stand for.
func currenciesOf(unit string) []payment.Currency {
	unit = strings.ToUpper(strings.ReplaceAll(strings.TrimSuffix(unit, "."), " ", ""))
	if known, ok := signs[unit]; ok {
		return known
	}
	if code, err := payment.ParseCurrency(unit); err == nil {
		return []payment.Currency{code}
	}
	return nil
}

// unitIn returns the currency in a label such as "Paid In (KSHs)", if there is one.
func unitIn(label string) string {
	_, rest, _ := strings.Cut(label, "(")
	if unit, _, ok := strings.Cut(rest, ")"); ok && currenciesOf(unit) != nil {
		return unit
	}
	return ""
}

// isOurs reports whether a unit can be the connection's currency, as no unit at all can.
func (p pass) isOurs(unit string) bool {
	return unit == "" || unit == string(p.account.Currency) || slices.Contains(currenciesOf(unit), p.account.Currency)
}
