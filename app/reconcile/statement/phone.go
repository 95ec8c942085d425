package statement

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
)

const (
	blankTail = "000000"
	maxRanges = 1 << 16
)

// A phoneBook parses one number of each range, since parsing them all would take longer than reading the
// file. The last six digits have no say in how a number is read.
type phoneBook struct {
	country string
	ranges  map[string]payment.Phone
}

func (b *phoneBook) parse(text string) payment.Phone {
	text = strings.ReplaceAll(text, " ", "")
	cut := len(text) - len(blankTail)
	if cut < 2 || !allDigits(text[cut:]) {
		return payment.ParsePhone(text, b.country)
	}
	first, ok := b.ranges[text[:cut]]
	if !ok {
		if b.ranges == nil || len(b.ranges) == maxRanges {
			b.ranges = map[string]payment.Phone{}
		}
		first = payment.ParsePhone(text[:cut]+blankTail, b.country)
		b.ranges[strings.Clone(text[:cut])] = first
	}
	if start, ok := strings.CutSuffix(string(first), blankTail); ok {
		return payment.Phone(start + text[cut:])
	}
	return ""
}
