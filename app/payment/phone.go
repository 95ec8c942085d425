package payment

import (
	"log/slog"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// A Phone is a whole number in E.164 form, such as +221771234567.
type Phone string

// ParsePhone reads a number as a provider sends it or a person types it, with or without its country code.
// Country (such as "SN") places a national number and may be empty. Anything else, a masked or hashed number
// above all, gives the empty Phone.
func ParsePhone(text, country string) Phone {
	text = strings.TrimSpace(text)
	if text == "" || len(text) > 32 || strings.Trim(text, "0123456789+-.() \u00a0\u202f") != "" {
		return ""
	}
	for _, spelling := range []string{text, "+" + strings.TrimPrefix(text, "00")} {
		number, err := phonenumbers.Parse(spelling, country)
		if err == nil && phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE {
			return Phone(phonenumbers.Format(number, phonenumbers.E164))
		}
	}
	return ""
}

// ExamplePhone returns a mobile number of the right form for a country.
func ExamplePhone(country string) Phone {
	number := phonenumbers.GetExampleNumberForType(country, phonenumbers.MOBILE)
	if number == nil {
		return ""
	}
	return Phone(phonenumbers.Format(number, phonenumbers.E164))
}

// LogValue keeps whole numbers out of logs.
func (p Phone) LogValue() slog.Value { return slog.StringValue("…" + string(p[max(0, len(p)-3):])) }
