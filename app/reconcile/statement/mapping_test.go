package statement_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// mtnFile is made up: MTN's columns are not known.
const mtnFile = `Transaction history
Financial Transaction Id;External ID;Date;Time;Status;Amount;Fee;Name;Name
5100000001;order-1;14/03/2026;10:15;SUCCESSFUL;12.500 FCFA;125;Total Énergies;x
;order-2;14/03/2026;10:16;FAILED;500;;;
5100000003;order-3;14/03/2026;10:17;PENDING;500;;;
5100000004;order-4;14/03/2026;10:18;SUCCESSFUL;-500;;;
Total;;;;;13.000 FCFA;;;
`

func look(content string) statement.Preview {
	return must(statement.Look(strings.NewReader(content), int64(len(content))))
}

func TestUnknownColumnsAreGuessedAndTheMappingServesTheNextFile(t *testing.T) {
	t.Parallel()
	account := statement.Account{Provider: "mtn", Currency: "XAF"}
	if _, _, err := read(t.Context(), mtnFile, account, nil); !errors.Is(err, statement.ErrNeedsMapping) {
		t.Errorf("without a mapping: %v", err)
	}
	preview := look(mtnFile)
	if preview.Layout != "" || preview.HeaderRow != 2 || preview.Columns[8] != "Name #2" || len(preview.Rows) != 5 {
		t.Errorf("got %+v", preview)
	}
	var remembered statement.Mapping
	must(0, json.Unmarshal(must(json.Marshal(preview.Guess)), &remembered))

	next := strings.NewReplacer("External ID;Date", "DATE;external_id", ";order-1;14/03/2026", ";14/03/2026;order-1").Replace(mtnFile)
	next, _, _ = strings.Cut(next, ";order-2")
	if look(next).Signature != preview.Signature || look(sample("wave.csv")).Signature == preview.Signature {
		t.Error("the signature does not follow the columns")
	}
	const line = "payment succeeded receipt=5100000001 12500 XAF fee=125 at=03-14 10:15:00 ref=order-1 name=Total Énergies"
	wantLines(t, mtnFile, account, &remembered, line, "03-14 10:15:00 to 03-14 10:19:00 stated=false")
	wantLines(t, next, account, &remembered, line, "03-14 10:15:00 to 03-14 10:16:00 stated=false")
}

func TestPreviewOfAKnownWorkbookShowsDatesAsDates(t *testing.T) {
	t.Parallel()
	p := look(sample("orange.xls"))
	if p.Layout != "Orange Money" || p.Guess != nil || p.HeaderRow != 11 || !slices.Equal(p.Rows[1][1:3], []string{"2026-03-14", "11:15:32"}) {
		t.Errorf("got %+v", p)
	}
}

func TestIncompleteMappingsAreRefused(t *testing.T) {
	t.Parallel()
	for want, m := range map[string]statement.Mapping{
		"mapping.transaction_id": {Date: "Date", Gross: "Amount"},
		"mapping.date:":          {Receipt: "External ID", Gross: "Amount"},
		"mapping.gross":          {Receipt: "External ID", Date: "Date", Net: "Amount"},
		"mapping.date_order":     {DateOrder: "dmy"},
		"mapping.decimal_mark":   {DecimalMark: "comma"},
		"no column “Total”":      {Receipt: "External ID", Date: "Date", Gross: "Total"},
		"no row is paid":         {Receipt: "External ID", Date: "Date", Gross: "Amount", Status: "Status", Paid: []string{"TS"}},
	} {
		wantFault(t, mtnFile, accounts["wave"], &m, want)
	}
}

// column reads a file that has the values in one of its columns, and returns what its lines make of them.
func column(t *testing.T, name string, currency payment.Currency, m statement.Mapping, values ...string) ([]payment.Observation, error) {
	t.Helper()
	content := "id\tdate\tamount\tphone\tname\n"
	for i, value := range values {
		row := map[string]string{"date": "2026-03-14", "amount": "1", name: value}
		content += fmt.Sprintf("T%d\t%s\t%s\t%s\t%s\n", i, row["date"], row["amount"], row["phone"], row["name"])
	}
	m.TransactionID, m.Date, m.Gross, m.Phone, m.Name = "id", "date", "amount", "phone", "name"
	s, err := statement.Check(t.Context(), strings.NewReader(content), int64(len(content)), statement.Account{Currency: currency, Country: "KE"}, &m)
	if err != nil {
		return nil, err
	}
	var all []payment.Observation
	_, err = s.Read(t.Context(), func(line statement.Line) error {
		all = append(all, line.Observation)
		return nil
	})
	return all, err
}

func TestAmountsAreReadAsTheWholeFileShows(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		currency payment.Currency
		mark     statement.DecimalMark
		values   string
		want     string // the first amount, or part of the fault
	}{
		{"KES", "", "1,500.00", "1500.00"}, {"KES", "", "1\u202f500,00", "1500.00"}, {"KES", "", "1.500,5", "1500.50"},
		{"KES", "", "Ksh.1,500/=", "1500.00"}, {"KES", "", "1'500", "1500.00"}, {"KES", "", ".50", "0.50"},
		{"XOF", "", "12.500 FCFA", "12500"}, {"XOF", "", "1.250.000 F CFA", "1250000"}, {"XOF", "", "5000.00", "5000"},
		{"XOF", "", "500.000|5000.000", "500"}, {"KES", "", "1.500|7|2,50", "1500.00"},
		{"KES", ".", "1.500", "1.50"}, {"KES", ",", "1.500", "1500.00"},
		{"KES", "", "1.500", "Row 2, column C (amount): “1.500” could be in thousands"},
		{"XOF", "", "5.000|20.00", "could be in thousands"}, {"KES", ",", "1,500.00", "decimal mark"},
		{"XOF", "", "12.5", "more decimals than XOF"}, {"XOF", "", "5 €", "is not in XOF"},
		{"KES", "", "1,50,0", "not an amount"}, {"KES", "", "15 00", "not an amount"}, {"KES", "", "1.2E+05", "not an amount"},
	} {
		got, err := column(t, "amount", c.currency, statement.Mapping{DecimalMark: c.mark}, strings.Split(c.values, "|")...)
		if err != nil && !strings.Contains(err.Error(), " "+c.want) || err == nil && got[0].Amount.Decimal() != c.want {
			t.Errorf("%s: got %v, %v, want %s", c.values, got, err, c.want)
		}
	}
}

func TestDatesAreReadAsTheWholeFileShows(t *testing.T) {
	t.Parallel()
	for _, values := range []string{
		"2026-03-04 14:05", "2026/3/4 14:05:00.250", "2026-03-04T17:05:00+03:00", "2026-03-04T14:05:00Z", "2026-03-04 17:05 EAT",
		"04/03/2026 14h05|13/03/2026", "3/4/26 2:05 PM|1/1/26|3/13/26", "04.03.2026 à 14:05|31.03.2026",
		"4 mars 2026 14:05", "mar. 4 mars 2026 14:05", "Wed, March 4th, 2026 at 2:05 p.m.", "04-Mar-26 14:05",
		"46085.5868055556", "46085,5868055556", "20260304140500", "1772633100",
	} {
		if got, err := column(t, "date", "KES", statement.Mapping{}, strings.Split(values, "|")...); err != nil || stamp(got[0].PaidAt) != "03-04 14:05:00" {
			t.Errorf("%s: got %v, %v", values, got, err)
		}
	}
	for value, want := range map[string]string{
		"04/03/2026": "Row 2, column B (date): “04/03/2026” could have the day or the month first",
		"30/02/2026": "not a date", "2026-03-04 14:05 XYZ": "not a date", "1500": "not a date",
	} {
		if _, err := column(t, "date", "KES", statement.Mapping{}, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
	if got := must(column(t, "date", "KES", statement.Mapping{DateOrder: statement.MonthFirst}, "04/03/2026")); got[0].PaidAt.Month() != 4 {
		t.Errorf("month first: got %s", got[0].PaidAt)
	}
}

func TestALateAccentDecidesTheEncoding(t *testing.T) {
	t.Parallel()
	got := must(column(t, "name", "XOF", statement.Mapping{}, append(slices.Repeat([]string{strings.Repeat("a", 200)}, 400), "A\xefssa")...))
	if name := got[400].Payer.Name; name != "Aïssa" {
		t.Errorf("got %q", name)
	}
}

func TestPhonesAreReadAsAnywhereElse(t *testing.T) {
	t.Parallel()
	number := rapid.StringMatching(`(\+254|254|0|\+225|00221|)[17]\d{7,9}`)
	var phones []string
	for seed := range 300 {
		phones = append(phones, number.Example(seed))
	}
	for i, o := range must(column(t, "phone", "KES", statement.Mapping{}, phones...)) {
		if want := payment.ParsePhone(phones[i], "KE"); o.Payer.Phone != want {
			t.Errorf("%s: got %q, want %q", phones[i], o.Payer.Phone, want)
		}
	}
}

func TestAWorkbookRunsOverSheetsAndItsNumbersAreNeverInDoubt(t *testing.T) {
	t.Parallel()
	save := func(lastID any) string {
		book := excelize.NewFile()
		for i, row := range [][]any{{"Cover"}, {"id", "date", "amount"}, {5100000001, 46095.5, 1.125}, {lastID, 46095.75, 2}} {
			sheet := fmt.Sprint("Sheet", i+1)
			must(book.NewSheet(sheet))
			must(0, book.SetSheetRow(sheet, "A1", &row))
		}
		return must(book.WriteToBuffer()).String()
	}
	account, m := statement.Account{Currency: "TND"}, &statement.Mapping{TransactionID: "id", Date: "date", Gross: "amount"}
	wantLines(t, save("T2"), account, m,
		"payment succeeded id=5100000001 1.125 TND at=03-14 12:00:00",
		"payment succeeded id=T2 2.000 TND at=03-14 18:00:00",
		"03-14 12:00:00 to 03-14 18:00:01 stated=false")
	wantFault(t, save(5.1e17), account, m, "Sheet 4, row 1, column A (id): “510000000000000000” was rounded")
}
