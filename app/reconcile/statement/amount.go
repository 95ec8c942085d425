package statement

import (
	"cmp"

	"github.com/pokea-gateway/pokea/app/payment"
)

// An amount is a signed number of minor units, or an empty cell.
type amount struct {
	minor int64
	given bool
}

func abs(minor int64) int64 { return max(minor, -minor) }

var moneyFields = []field{gross, net, credit, debit, fee}

// amounts sets the gross amount and the fee, and says which way the money went.
func (p pass) amounts(e *entry, o *payment.Observation) (way flow, err error) {
	if !p.isOurs(e.text(currency)) {
		return way, e.fault(currency, otherCurrency.With(p.account.Currency))
	}
	var a [fieldCount]amount
	for _, f := range moneyFields {
		// Fees are worked out to more decimals than the currency has, and so is what is left after them.
		rounded := f == fee || f == net && a[gross].given
		if a[f], err = p.amount(e, f, rounded); err != nil {
			return way, err
		}
	}

	var signed int64
	switch {
	case a[credit].minor != 0 && a[debit].minor != 0:
		return way, e.fault(debit, bothWays)
	case a[gross].given:
		signed = a[gross].minor
	case a[credit].given || a[debit].given:
		signed = cmp.Or(a[credit].minor, -abs(a[debit].minor))
	case a[net].given && a[net].minor >= 0:
		signed = a[net].minor + abs(a[fee].minor)
	case a[net].given:
		signed = a[net].minor + a[fee].minor
	case o.Status == payment.Succeeded:
		for _, f := range amountFields {
			if e.header.column[f] >= 0 {
				return way, e.fault(f, notAnAmount)
			}
		}
	default:
		return moneyIn, nil
	}
	o.Amount = payment.Money{Minor: abs(signed), Currency: p.account.Currency}
	if a[fee].given {
		o.Fee = payment.Money{Minor: abs(a[fee].minor), Currency: p.account.Currency}
	} else if a[gross].given && a[net].given {
		o.Fee = payment.Money{Minor: abs(abs(signed) - abs(a[net].minor)), Currency: p.account.Currency}
	}
	if signed < 0 || a[net].minor < 0 || a[debit].minor != 0 {
		return moneyOut, nil
	}
	return moneyIn, nil
}

func (p pass) amount(e *entry, f field, rounded bool) (amount, error) {
	text := e.text(f)
	if text == "" {
		return amount{}, nil
	}
	n, ok := parseNumeral(text)
	switch {
	case !ok:
		return amount{}, e.fault(f, notAnAmount)
	case !p.isOurs(n.unit):
		return amount{}, e.fault(f, otherCurrency.With(p.account.Currency))
	case n.role == unmarked:
	case e.cell(f).Number:
		n.role = decimal
	case n.role == doubtful:
		var err error
		if n.role, err = p.roleOf(n.mark); err != nil {
			return amount{}, err
		} else if n.role == doubtful {
			return amount{}, e.fault(f, doubtfulMark)
		}
	case p.mark != "" && (n.mark == p.mark) != (n.role == decimal):
		return amount{}, e.fault(f, otherMark.With(p.mark))
	}

	parse := payment.ParseMoney
	if rounded {
		parse = payment.ParseFee
	}
	money, err := parse(n.plain(), p.account.Currency)
	if err != nil {
		return amount{}, e.fault(f, notOfCurrency.With(p.account.Currency, p.account.Currency.Digits()))
	}
	if n.negative {
		money.Minor = -money.Minor
	}
	return amount{minor: money.Minor, given: true}, nil
}

// markEvidence is what the amounts that leave no doubt show of each mark.
type markEvidence struct {
	groups, decimal, threeDecimals map[DecimalMark]bool
}

func (m DecimalMark) other() DecimalMark {
	if m == DecimalPoint {
		return DecimalComma
	}
	return DecimalPoint
}

// roleOf says what the mark does in an amount such as 1.500, going by the whole file.
func (p pass) roleOf(mark DecimalMark) (role, error) {
	switch p.mark {
	case mark:
		return decimal, nil
	case mark.other():
		return grouping, nil
	}
	if p.marks == nil {
		if err := p.surveyMarks(); err != nil {
			return doubtful, err
		}
	}
	groups, isDecimal := p.marks.groups[mark] || p.marks.decimal[mark.other()], p.marks.decimal[mark]
	switch digits := p.account.Currency.Digits(); {
	case isDecimal && !groups && (p.marks.threeDecimals[mark] || digits >= 3):
		return decimal, nil
	case isDecimal:
		return doubtful, nil
	case groups, digits == 0, digits < 3 && mark == DecimalComma:
		return grouping, nil
	default:
		return doubtful, nil
	}
}

func (p pass) surveyMarks() error {
	p.marks = &markEvidence{map[DecimalMark]bool{}, map[DecimalMark]bool{}, map[DecimalMark]bool{}}
	return p.walk(func(e *entry) error {
		for _, f := range moneyFields {
			switch n, ok := parseNumeral(e.text(f)); {
			case !ok || e.skip != "" || e.cell(f).Number:
			case n.role == grouping:
				p.marks.groups[n.mark] = true
			case n.role == decimal:
				p.marks.decimal[n.mark] = true
				if len(n.tail) == 3 && f != fee && f != net {
					p.marks.threeDecimals[n.mark] = true
				}
			}
		}
		return nil
	})
}
