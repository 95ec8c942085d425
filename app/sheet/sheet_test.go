package sheet_test

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/sheet"
)

func written(t *testing.T, language lang.Language, cells ...sheet.Cell) string {
	t.Helper()
	var out strings.Builder
	w := sheet.NewWriter(&out, language)
	if err := w.Row(cells...); err != nil {
		t.Fatal(err)
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEachLanguageGetsItsOwnSeparators(t *testing.T) {
	t.Parallel()
	cells := []sheet.Cell{
		sheet.Text("Aïssatou; Ba"), sheet.Money(payment.Money{Minor: -150050, Currency: "KES"}), sheet.Money(payment.Money{Minor: 5000, Currency: "XOF"}),
		sheet.Money(payment.Money{}), sheet.Count(3), sheet.Time(time.Date(2027, 1, 2, 15, 4, 5, 0, time.FixedZone("", 3*3600))), sheet.Day(time.Time{}),
	}
	for language, want := range map[lang.Language]string{
		lang.English: "\ufeffAïssatou; Ba,-1500.50,5000,,3,2027-01-02 15:04:05,\r\n",
		lang.French:  "\ufeff\"Aïssatou; Ba\";-1500,50;5000;;3;2027-01-02 15:04:05;\r\n",
	} {
		if got := written(t, language, cells...); got != want {
			t.Errorf("%s: got %q, want %q", language, got, want)
		}
	}
}

func TestTextIsNeitherRunNorConverted(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"=cmd()": "'=cmd()", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", " =A1": "' =A1", "＝A1": "'＝A1", `"=A1`: `'"=A1`,
		"a;=cmd()": "a;'=cmd()", "a,\"=cmd()": "a,'\"=cmd()", "a\n=cmd()": "a\n'=cmd()",
		"+221771234567": "'+221771234567", "0712345678": "'0712345678", "123456789012": "'123456789012",
		"12E45": "'12E45", "3/4": "'3/4", "1.50": "'1.50", "SEPT-12": "'SEPT-12",
		"1042": "1042", "order-1042": "order-1042", "SAB12CD34E": "SAB12CD34E", "Marie": "Marie", "N'Diaye, Awa": "N'Diaye, Awa", "": "",
	} {
		record, err := csv.NewReader(strings.NewReader(written(t, lang.English, sheet.Count(1), sheet.Text(text)))).Read()
		if err != nil || record[1] != want {
			t.Errorf("%q: got %q (%v), want %q", text, record, err, want)
		}
	}
}
