package statement_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

var accounts = map[string]statement.Account{
	"mpesa":  {Provider: "mpesa", Currency: "KES", Zone: time.FixedZone("EAT", 3*3600), Country: "KE", IDs: []string{"600123"}},
	"orange": {Provider: "orange-cameroon", Currency: "XAF", Zone: time.FixedZone("WAT", 3600), Country: "CM", IDs: []string{"+237690000009"}},
	"wave":   {Provider: "wave", Currency: "XOF", Country: "SN"},
	"moov":   {Provider: "moov-sahel", Currency: "XOF", Country: "CI", IDs: []string{"0100000009"}},
}

// samples have each line as [describe] writes it, then the period.
var samples = map[string][]string{
	"mpesa": {
		"payment reversed receipt=UCE0TEST02 700.00 KES name=BARAKA **** MFANO",
		"payout succeeded receipt=UCE0TEST07 500.00 KES fee=11.00 at=03-14 11:48:52 name=DALILA **** MFANO",
		"payment failed receipt=UCE0TEST06 300.00 KES ref=INV-1006 name=ELIA **** MFANO",
		"payment succeeded receipt=UCE0TEST05 250.00 KES at=03-14 09:40:09 ref=INV-1005 name=CHIKU **** MFANO",
		"payment succeeded receipt=UCE0TEST04 2000.00 KES at=03-14 09:05:40 ref=INV-1004 name=SAMPLE SUPPLIES LIMITED",
		"payment succeeded receipt=UCE0TEST02 700.00 KES at=03-14 08:20:05 ref=inv 1002 name=BARAKA **** MFANO",
		"payment succeeded receipt=UCE0TEST01 1500.00 KES at=03-14 07:15:22 ref=INV-1001 name=AMANI **** MFANO",
		"03-13 21:00:00 to 03-14 21:00:00 stated=true",
	},
	"orange": {
		"payment succeeded receipt=MP260314.1115.B00006 5000 XAF at=03-14 10:15:32 phone=+237690000001",
		"payment failed receipt=MP260314.1240.C00007 2500 XAF",
		"03-13 23:00:00 to 03-14 23:00:00 stated=true",
	},
	"wave": {
		"payment succeeded id=cos-2ex4mp1e0100a receipt=T_EXAMPLE2AAAA3BBB 5000 XOF fee=50 at=03-14 10:15:32 ref=order-1042 phone=+221770000002 name=Awa Exemple",
		"payment succeeded receipt=T_EXAMPLE4CCCC5DDD 1000 XOF fee=10 at=03-14 11:02:10 phone=+221770000001 name=Modou Exemple",
		"03-14 10:15:32 to 03-14 11:02:11 stated=false",
	},
	"moov": {
		"payment succeeded receipt=DCE0EXMPL2 5000 XOF at=03-14 10:15:32 phone=+2250100000001",
		"payment expired receipt=DCE0EXMPL3 2500 XOF phone=+2250100000002",
		"03-14 00:00:00 to 03-15 00:00:00 stated=true",
	},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func edited(name string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(sample(name + ".csv"))
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("01-02 15:04:05")
}

func describe(line statement.Line) string {
	o := line.Observation
	text := fmt.Sprint(o.Kind, " ", o.Status)
	for _, part := range [][2]string{
		{"id=", string(o.TransactionID)}, {"receipt=", string(o.Receipt)}, {"of=", string(o.RefundOf)}, {"", o.Amount.String()},
		{"fee=", o.Fee.Decimal()}, {"at=", stamp(o.PaidAt)}, {"ref=", o.Reference}, {"phone=", string(o.Payer.Phone)}, {"name=", o.Payer.Name},
	} {
		if part[1] != "" {
			text += " " + part[0] + part[1]
		}
	}
	return text
}

// read describes each line, then the period.
func read(ctx context.Context, content string, account statement.Account, mapping *statement.Mapping) ([]string, statement.Summary, error) {
	s, err := statement.Check(ctx, strings.NewReader(content), int64(len(content)), account, mapping)
	if err != nil {
		return nil, statement.Summary{}, err
	}
	var lines []string
	summary := must(s.Read(ctx, func(line statement.Line) error {
		lines = append(lines, describe(line))
		return nil
	}))
	p := summary.Period
	return append(lines, fmt.Sprintf("%s to %s stated=%t", stamp(p.From), stamp(p.To), p.Stated)), summary, nil
}

func wantLines(t *testing.T, content string, account statement.Account, mapping *statement.Mapping, want ...string) statement.Summary {
	t.Helper()
	got, summary, err := read(t.Context(), content, account, mapping)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("error %v, got\n%s\nwant\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return summary
}

func wantFault(t *testing.T, content string, account statement.Account, mapping *statement.Mapping, want string) {
	t.Helper()
	_, _, err := read(t.Context(), content, account, mapping)
	if f, ok := fault.As(err); !ok || !strings.Contains(f.Error(), want) || f.Message.FR == "" || strings.Contains(f.Message.FR, "%!") {
		t.Errorf("got %v, want a fault with %q", err, want)
	}
}

// rewritten saves a CSV again with another separator, after a change to each row.
func rewritten(content string, separator rune, change func([]string)) string {
	reader := csv.NewReader(strings.NewReader(content))
	reader.FieldsPerRecord = -1
	rows := must(reader.ReadAll())
	for _, row := range rows {
		change(row)
	}
	var saved bytes.Buffer
	writer := csv.NewWriter(&saved)
	writer.Comma, writer.UseCRLF = separator, true
	must(0, writer.WriteAll(rows))
	return saved.String()
}

func TestEachLayoutIsReadHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	for name, want := range samples {
		plain := sample(name + ".csv")
		for form, content := range map[string]string{
			"csv": plain, "xls": sample(name + ".xls"), "xlsx": sample(name + ".xlsx"),
			"bom":          "\ufeff" + plain,
			"semicolons":   "sep=;\n" + rewritten(plain, ';', func([]string) {}),
			"utf-16 tabs":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(rewritten(plain, '\t', func([]string) {}))),
			"windows-1252": must(charmap.Windows1252.NewEncoder().String(plain)),
			"blank rows":   "\n" + strings.ReplaceAll(plain, "\n", "\n\n,,,\n"),
			"no accents":   edited(name, "é", "e", "è", "e"),
			"month first":  edited(name, "14-03-2026", "3/14/2026", "14/03/2026", "3/14/26", "2026-03-14", "3/14/2026", "15-03-2026", "3/15/2026", "15/03/2026", "3/15/26"),
			"number formats": edited(name, "2250100000001", `"2,250,100,000,001"`, "2250100000002", "2250100000002.0",
				",5000,", ",5.000E+03,", "1,500.00", "KSh 1 500,00", "Awa Exemple", "Awa\u00a0Exemple"),
		} {
			t.Run(name+"/"+form, func(t *testing.T) {
				t.Parallel()
				wantLines(t, content, accounts[name], nil, want...)
			})
		}
	}
}

func TestColumnsAreFoundInAnyOrderAndCase(t *testing.T) {
	t.Parallel()
	wantLines(t, rewritten(sample("wave.csv"), ',', slices.Reverse), accounts["wave"], nil, samples["wave"]...)
	wantLines(t, strings.ToLower(sample("moov.csv")), accounts["moov"], nil, samples["moov"]...)
	wantLines(t, strings.ToUpper(sample("orange.csv")), accounts["orange"], nil, samples["orange"]...)
	swapped := rewritten(sample("orange.csv"), ',', func(row []string) { row[8], row[11] = row[11], row[8] })
	wantLines(t, swapped, accounts["orange"], nil, samples["orange"]...)
}

func TestSummaryAccountsForEveryRow(t *testing.T) {
	t.Parallel()
	got := wantLines(t, sample("mpesa.csv")+"Total,,,,,4450,-7211\n", accounts["mpesa"], nil, samples["mpesa"]...)
	want := map[statement.Skip]int{"title": 6, "header": 1, "charge": 1, "transfer": 1, "total": 1}
	if got.Layout != "M-Pesa" || got.Rows != 17 || got.Lines != 7 || !maps.Equal(got.Skipped, want) {
		t.Errorf("got %+v", got)
	}
}

func TestChargesAreFeesWhereverTheyStandAndPayersWordsDecideNothing(t *testing.T) {
	t.Parallel()
	got := wantLines(t, `Receipt No,Completion Time,Details,Transaction Status,Paid In (KSHs),Withdrawn (KSHs),Balance
R1,03/04/2026 10:00,Pay Bill from 2547 - A Acc. reversal charge,Completed,"1,000.00",0.00,1
R2,03/04/2026 10:05,Pay Bill from 2547 - TOTAL,Completed,20,,1
R3,03/04/2026 10:06,Pay Utility Reversal by X,Completed,,-20,1
R4,03/04/2026 10:07,Organization Withdrawal of Funds,Completed,,500,1
R4,03/04/2026 10:07,Withdrawal Charge,Completed,,-9,1
R1,03/04/2026 10:00,Pay Bill Charge,Completed,,-5.50,1
R1,03/04/2026 10:00,Pay Bill Charge,Completed,,-5.50,1
R2,03/04/2026 10:05,Pay Bill Charge,Declined,,-1,1
`, accounts["mpesa"], nil,
		"payment succeeded receipt=R1 1000.00 KES fee=5.50 at=04-03 07:00:00",
		"payment succeeded receipt=R2 20.00 KES at=04-03 07:05:00",
		"04-03 07:00:00 to 04-03 07:08:00 stated=false")
	if want := (map[statement.Skip]int{"header": 1, "charge": 4, "withdrawal": 1, "unlinked_reversal": 1}); !maps.Equal(got.Skipped, want) {
		t.Errorf("skipped %v", got.Skipped)
	}
}

func TestWaveNetAmountsBecomeGrossAndOnlyPaymentsArePayments(t *testing.T) {
	t.Parallel()
	wantLines(t, `Horodatage;Identifiant de transaction;Type de transaction;Montant net;Frais;Identifiant de session API
2026-03-14;T_1;;4 950;50;cos-1
2026-03-14;T_1;api_checkout_refund;-4950;-50;cos-1
2026-03-14;pt-2;api_payout;-1010;10;
2026-03-14;pt-2;api_payout_reversal;1010;0;
2026-03-14;T_3;merchant_sweep;-9000;0;
2026-03-14;T_4;agent_transaction;9000;0;
`, accounts["wave"], nil,
		"payment succeeded id=cos-1 receipt=T_1 5000 XOF fee=50 at=03-14 00:00:00",
		"refund succeeded receipt=T_1 of=cos-1 5000 XOF at=03-14 00:00:00",
		"payout succeeded receipt=pt-2 1000 XOF fee=10 at=03-14 00:00:00",
		"payout reversed receipt=pt-2 1010 XOF",
		"03-14 00:00:00 to 03-15 00:00:00 stated=false")
}

func TestPeriodClaimsNoMoreThanTheFileKnows(t *testing.T) {
	t.Parallel()
	day := sample("mpesa.csv")
	for name, c := range map[string]struct{ content, want string }{
		"exported before midnight": {edited("mpesa", "15-03-2026 08:00:12", "14-03-2026 23:30:00"), "03-13 21:00:00 to 03-14 20:30:00 stated=true"},
		"two days pasted":          {day + edited("mpesa", "14-03", "15-03", "15-03", "16-03"), "03-13 21:00:00 to 03-15 21:00:00 stated=true"},
		"a day left out":           {day + edited("mpesa", "14-03", "16-03", "15-03", "17-03"), "03-13 21:00:00 to 03-14 21:00:00 stated=true"},
		"titles of another day":    {edited("mpesa", "From,14-03", "From,13-03", "To,14-03", "To,13-03"), "03-14 07:15:22 to 03-14 20:10:01 stated=false"},
		"account without payments": {edited("mpesa", "Account:,Utility", "Account:,Working"), " to  stated=false"},
	} {
		if lines, _, err := read(t.Context(), c.content, accounts["mpesa"], nil); err != nil || lines[len(lines)-1] != c.want {
			t.Errorf("%s: got %q, %v", name, lines, err)
		}
	}
}

func TestFaultsNameThePlaceTheValueAndTheCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ account, content, want string }{
		{"wave", sample("mpesa.csv"), "from M-Pesa, but the connection is to wave"},
		{"mpesa", sample("moov.xlsx"), "from Moov Money"},
		{"mpesa", edited("moov", "Opposite Party", "Other"), "from Moov Money"},
		{"mpesa", edited("mpesa", "Code:,600123", "Code:,600999"), "account 600999"},
		{"mpesa", sample("mpesa.csv") + edited("mpesa", "Code:,600123", "Code:,600999"), "account 600999"},
		{"orange", edited("orange", "690000009", "690000008"), "account 690000008"},
		{"orange", edited("orange", "(XAF)", "(XOF)"), "Row 10, column N: “Montant (XOF)” is not in XAF"},
		{"mpesa", edited("mpesa", ",Paid In,", ",Paid In (TZS),"), "is not in KES"},
		{"wave", edited("wave", "105940,XOF", "105940,GMD"), "Row 3, column H (Devise): “GMD” is not in XOF"},
		{"mpesa", edited("mpesa", "UCE0TEST01", "5.1E+09"), "Row 16, column A (Receipt No.): “5.1E+09” was rounded"},
		{"mpesa", edited("mpesa", "UCE0TEST01", ""), "Row 16, column A (Receipt No.): an empty cell is not an id"},
		{"mpesa", edited("mpesa", "14-03-2026 10:15:22", "########"), "Row 16, column B (Completion Time): “########” is not a date"},
		{"mpesa", edited("mpesa", "14-03-2026 10:15:22", "03-14-2026 10:15:22"), "other way round"},
		{"mpesa", edited("mpesa", "14-03-2026 10:15:22", "2026-03-04 10:15:22", "14-03", "03-04", "15-03", "04-04"), "day and month are swapped"},
		{"mpesa", edited("mpesa", `"1,500.00"`, "1,500.00"), "Row 16, column O: “KES” is beyond the last column"},
		{"mpesa", edited("mpesa", `"1,500.00"`, ""), "column F (Paid In): an empty cell is not an amount"},
		{"mpesa", edited("mpesa", `"1,500.00",,`, "15,15,"), "money in too"},
		{"orange", edited("orange", "11:15:32", "25:00"), "is not a time of day"},
		{"moov", edited("moov", "Completed", "Done"), "Row 7, column E (Transaction Status): “Done” is not a known status"},
		{"wave", "\n\n", "empty"},
	} {
		wantFault(t, c.content, accounts[c.account], nil, c.want)
	}
}

func TestReadingStopsWhenTheCallerDoes(t *testing.T) {
	t.Parallel()
	content := sample("mpesa.csv")
	ctx, cancel := context.WithCancel(t.Context())
	s := must(statement.Check(ctx, strings.NewReader(content), int64(len(content)), accounts["mpesa"], nil))
	full, row := errors.New("full"), 0
	if _, err := s.Read(ctx, func(line statement.Line) error { row = line.Row; return full }); !errors.Is(err, full) || row != 9 {
		t.Errorf("stopped at row %d with %v", row, err)
	}
	cancel()
	if _, err := s.Read(ctx, func(statement.Line) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzAnyFileGivesLinesOrAFault also holds Read to never failing once Check has passed: see [read].
func FuzzAnyFileGivesLinesOrAFault(f *testing.F) {
	for name := range samples {
		for _, extension := range []string{".csv", ".xls", ".xlsx"} {
			f.Add(sample(name+extension), name)
		}
	}
	f.Add(mtnFile, "wave")
	f.Fuzz(func(t *testing.T, content, name string) {
		account, ok := accounts[name]
		if !ok {
			account = accounts["wave"]
		}
		preview, _ := statement.Look(strings.NewReader(content), int64(len(content)))
		lines, summary, err := read(t.Context(), content, account, preview.Guess)
		if err != nil {
			if _, ok := fault.As(err); !ok {
				t.Fatalf("not a fault: %v", err)
			}
			return
		}
		rows := summary.Lines
		for _, skipped := range summary.Skipped {
			rows += skipped
		}
		if rows != summary.Rows || len(lines)-1 != summary.Lines {
			t.Fatalf("%d lines, but %+v", len(lines)-1, summary)
		}
	})
}
