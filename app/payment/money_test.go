package payment_test

import (
	"slices"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
)

func TestMoneyIsReadExactlyOrRefused(t *testing.T) {
	t.Parallel()
	const refused = -1
	for _, c := range []struct {
		text     string
		currency payment.Currency
		want     int64
	}{
		{"1500.00", "KES", 150000}, {"0.29", "KES", 29}, {"1.1", "GHS", 110}, {" 5000 ", "xof", 5000}, {"5000.00", "XOF", 5000},
		{"9007199254740.99", "NGN", 900719925474099}, {"7", "UGX", 7},
		{"4999.5", "XOF", refused}, {"1.005", "KES", refused}, {"-1", "KES", refused}, {"1e3", "KES", refused}, {"", "KES", refused},
		{"1,500", "KES", refused}, {"99999999999999999999", "XOF", refused}, {"1", "FCFA", refused},
	} {
		got, err := payment.ParseMoney(c.text, c.currency)
		if (err != nil) != (c.want == refused) || err == nil && got.Minor != c.want {
			t.Errorf("%q %s: got %d, %v; want %d", c.text, c.currency, got.Minor, err, c.want)
		}
	}
}

func TestATypedAmountIsFoundHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]int64{
		"1500": 150000, "1,500.00": 150000, "1 500,00": 150000, "KES 1,500": 150000, "Ksh1500": 150000,
		"12.500 FCFA": 12500, "12\u202f500 F": 12500, "12500 xof": 12500,
	} {
		got := payment.AmountsSpelt(text, "KES")
		if !slices.ContainsFunc(got, func(m payment.Money) bool { return m.Minor == want }) {
			t.Errorf("%q gives %v, without %d", text, got, want)
		}
	}
}

func TestOnlyAWholeNumberIsAPhone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		text, country string
		want          payment.Phone
	}{
		{"77 123 45 67", "SN", "+221771234567"}, {"+221771234567", "KE", "+221771234567"}, {"00221 77 123 45 67", "SN", "+221771234567"},
		{"221771234567", "SN", "+221771234567"}, {"0712 345-678", "KE", "+254712345678"}, {"254712345678", "", "+254712345678"},
		{"2547 ***** 101", "KE", ""}, {"a612fdabdad666f84eb5c946d9d0c2b168ef3db22b0e4b3598692e27c2577bcd", "KE", ""}, {"", "KE", ""}, {"5000", "SN", ""},
	} {
		if got := payment.ParsePhone(c.text, c.country); got != c.want {
			t.Errorf("%q in %s: got %q, want %q", c.text, c.country, got, c.want)
		}
	}
}
