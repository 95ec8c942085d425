package table_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// read gives each row as "sheet:number cell|cell", with # before a number.
func read(content []byte) ([]string, error) {
	file, err := table.Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	var rows []string
	err = file.Rows(func(row table.Row) error {
		var cells []string
		for _, cell := range row.Cells {
			if cell.Number {
				cell.Text = "#" + cell.Text
			}
			cells = append(cells, cell.Text)
		}
		rows = append(rows, fmt.Sprintf("%d:%d %s", row.Sheet, row.Number, strings.Join(cells, "|")))
		return nil
	})
	return rows, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func archive(parts map[string]string) []byte {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for name, text := range parts {
		must(must(w.Create(name)).Write([]byte(text)))
	}
	must(0, w.Close())
	return content.Bytes()
}

func workbook(shared, rows string) []byte {
	return archive(map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="/xl/s.xml"/>` +
			`<Relationship Id="b" Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/t.xml": "<sst>" + shared + "</sst>",
		"xl/s.xml": "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	})
}

// The texts of these workbooks span several records, in one- and two-byte characters.
func TestWorkbooksKeepAccentsNegativesAndFormulaResults(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"long.xls", "long.xlsx"} {
		rows := must(read(must(os.ReadFile("testdata/" + name))))
		if len(rows) != 300 {
			t.Fatalf("%s has %d rows", name, len(rows))
		}
		for i, row := range rows {
			n, text := i+1, "plain"
			if n%7 == 0 {
				text = fmt.Sprintf("Ŋɔ %d €", n)
			}
			if want := fmt.Sprintf("1:%[1]d #%[1]d|Aïssa n° %[1]d paie à l'échéance|%s|#-%[1]d.25|#%[3]d|", n, text, 2*n); !strings.HasPrefix(row, want) {
				t.Fatalf("%s: got %q, want %q", name, row, want)
			}
		}
	}
}

func TestAFormulasTextIsReadFromTheRecordAfterIt(t *testing.T) {
	t.Parallel()
	xls := must(os.ReadFile("testdata/long.xls"))
	// The formula in E1 is given a text result, and the record after it is made to hold that text.
	formula := regexp.MustCompile(`(?s)\x06\x00.\x00\x00\x00\x04\x00`).FindIndex(xls)[0]
	copy(xls[formula+10:], "\x00\x00\x00\x00\x00\x00\xff\xff")
	next := xls[formula+4+int(xls[formula+2]):]
	copy(next, "\x07\x02")
	copy(next[4:], "\x03\x00\x00\xe9t\xe9")
	if row := must(read(xls))[0]; !strings.Contains(row, "|#-1.25|été") {
		t.Errorf("got %q", row)
	}
}

func TestEverySpellingOfACellIsRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		content []byte
		want    []string
	}{
		"xlsx": {workbook(`<si/><si><r><t>A &amp; </t></r><r><t>B_x000D_</t></r><rPh><t>no</t></rPh></si>`,
			`<row r="3"><c t="s"><v>1</v></c><c r='C3' t='inlineStr'><is><t><![CDATA[a<b>&amp;]]></t></is></c><c r="XFD3" s="1"/></row>`+
				`<row/><x:row><x:c><x:f>1>0</x:f><x:v>0.30000000000000004</x:v></x:c><x:c><x:v>5.1E+9</x:v></x:c></x:row>`),
			[]string{"1:3 A & B||a<b>&amp;", "1:5 #0.3|#5100000000"}},
		"decimal commas":   {[]byte("a;b\n\n;\n1,5;2,5\n"), []string{"1:1 a|b", "1:4 1,5|2,5"}},
		"carriage returns": {[]byte("a,b\r1,2\r"), []string{"1:1 a|b", "1:2 1|2"}},
		"guards and marks": {[]byte("=\"007\", 5\" nail, \"a,\nb\"\n"), []string{"1:1 007|5\" nail|a,\nb"}},
	} {
		if got, err := read(c.content); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestVisibleSheetsAreReadWithTheirEpoch(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	for _, sheet := range []string{"Sheet1", "Hidden", "More"} {
		must(book.NewSheet(sheet))
		must(0, book.SetCellValue(sheet, "B2", sheet))
	}
	must(0, book.SetSheetVisible("Hidden", false))
	must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	content := must(book.WriteToBuffer()).Bytes()

	if got := must(read(content)); !slices.Equal(got, []string{"1:2 |Sheet1", "2:2 |More"}) {
		t.Errorf("got %q", got)
	}
	if file := must(table.Open(bytes.NewReader(content), int64(len(content)))); file.Epoch.Year() != 1904 {
		t.Errorf("the epoch is %s", file.Epoch)
	}
}

// declaring is an archive whose one part says that it unpacks to a size.
func declaring(size uint64) []byte {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	must(w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: size}))
	must(0, w.Close())
	return content.Bytes()
}

func TestWhatIsNoTableOrTooLargeIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	xls, xlsx := must(os.ReadFile("testdata/long.xls")), must(os.ReadFile("testdata/long.xlsx"))
	locked := slices.Clone(xls)
	locked[bytes.Index(locked, []byte("\x09\x08\x10\x00\x00\x06\x05\x00"))+20] = 0x2F // the second record becomes FilePass
	circular := slices.Clone(xls)
	directory, fat := binary.LittleEndian.Uint32(xls[48:]), binary.LittleEndian.Uint32(xls[76:])
	binary.LittleEndian.PutUint32(circular[512*(fat+1)+4*directory:], directory)
	long := strings.Repeat("x", table.MaxCell)

	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"pdf":              {[]byte("%PDF-1.7\n"), "PDF"},
		"html":             {[]byte("\xef\xbb\xbf\n<!DOCTYPE html>"), "HTML"},
		"picture":          {[]byte("\x89PNG\r\n\x1a\n\x00\x00"), "not a CSV"},
		"archive":          {archive(map[string]string{"a.csv": "a,b"}), "Unpack it"},
		"unclosed quote":   {[]byte("a,b,c\n1,\"x,3\n4,5,6\n"), "Row 2, column B"},
		"cut xls":          {xls[:len(xls)/2], "damaged"},
		"cut xlsx":         {xlsx[:len(xlsx)/2], "damaged"},
		"circular xls":     {circular, "damaged"},
		"missing text":     {workbook("", `<row><c t="s"><v>4</v></c></row>`), "damaged"},
		"repeated row":     {workbook("", `<row r="2"/><row r="2"/>`), "damaged"},
		"locked xls":       {locked, "password"},
		"locked xlsx":      {must(excelize.Encrypt(xlsx, &excelize.Options{Password: "secret"})), "password"},
		"zip bomb":         {declaring(table.MaxBytes + 1), "100 MB"},
		"repeated text":    {workbook("<si><t>"+long+"</t></si>", strings.Repeat(`<row>`+strings.Repeat(`<c t="s"><v>0</v></c>`, 200)+`</row>`, 17)), "100 MB"},
		"long shared text": {workbook("<si><t>x"+long+"</t></si>", ""), "32 KB"},
		"endless element":  {workbook("", strings.Repeat(long, 40)), "32 KB"},
		"endless row":      {bytes.Repeat([]byte(","), 2<<20), "1 MB"},
		"wide csv":         {bytes.Repeat([]byte("a,"), 257), "256 columns"},
		"wide xlsx":        {workbook("", `<row><c r="XFD1"><v>1</v></c></row>`), "256 columns"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			err := readThrough(c.content)
			if f, ok := fault.As(err); !ok || !strings.Contains(f.Message.EN, c.want) || f.Message.FR == "" {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
	if _, err := table.Open(nil, table.MaxBytes+1); !fault.Is(err, fault.KindTooLarge) {
		t.Errorf("a file over the limit gave %v", err)
	}
}

func TestTooManyRowsAreRefusedBeforeAnyIsRead(t *testing.T) {
	t.Parallel()
	content := bytes.Repeat([]byte("a\r\n"), 1_100_000)
	if _, err := table.Open(bytes.NewReader(content), int64(len(content))); !fault.Is(err, fault.KindTooLarge) {
		t.Errorf("got %v", err)
	}
}

func readThrough(content []byte) error {
	file, err := table.Open(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	return file.Rows(func(table.Row) error { return nil })
}
