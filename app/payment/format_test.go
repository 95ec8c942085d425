package payment_test

import (
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

func TestMoneyIsWrittenAsItsReadersWriteIt(t *testing.T) {
	t.Parallel()
	for money, want := range map[payment.Money]string{
		{Minor: 104500, Currency: "XOF"}:  "104 500 FCFA|104 500 FCFA",
		{Minor: -500, Currency: "XAF"}:    "-500 FCFA|-500 FCFA",
		{Minor: 1760000, Currency: "KES"}: "KES 17,600|17 600 KES",
		{Minor: 1760050, Currency: "KES"}: "KES 17,600.50|17 600,50 KES",
		{Minor: 5, Currency: "TND"}:       "TND 0.005|0,005 TND",
		{Minor: 0, Currency: "KES"}:       "KES 0|0 KES",
		{}:                                "—|—",
	} {
		if got := money.Format(lang.English) + "|" + money.Format(lang.French); got != strings.ReplaceAll(want, " ", lang.Space) {
			t.Errorf("%v: got %q, want %q", money, got, want)
		}
	}
}
