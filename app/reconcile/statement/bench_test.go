//go:build unix

package statement_test

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// waveRow is row i of a month of payments, each with its own ids and phone number. Row 0 is the header.
func waveRow(i int) []string {
	if i == 0 {
		return []string{
			"Horodatage", "Identifiant de transaction", "Type de transaction", "Montant net", "Montant brut", "Frais", "Devise",
			"Numéro de téléphone de contrepartie", "Référence client", "Identifiant de session API",
		}
	}
	fee, n := 10+i%90, strconv.Itoa(i)
	return []string{
		time.Date(2026, time.March, 1, 0, 0, 2*i, 0, time.UTC).Format(time.DateTime), "T_" + n, "api_checkout",
		strconv.Itoa(99 * fee), strconv.Itoa(100 * fee), strconv.Itoa(fee), "XOF",
		fmt.Sprintf("+22177%07d", i*7919%10_000_000), "order-" + n, "cos-" + n,
	}
}

func writeCSV(w io.Writer, lines int) {
	for i := range lines + 1 {
		must(fmt.Fprintln(w, strings.Join(waveRow(i), ",")))
	}
}

// writeXLSX puts every text in the shared table, which is the worst case for memory.
func writeXLSX(w io.Writer, lines int) {
	archive := zip.NewWriter(w)
	must(io.WriteString(must(archive.Create("xl/workbook.xml")), `<workbook xmlns:r="r"><sheets><sheet r:id="a"/></sheets></workbook>`))
	must(io.WriteString(must(archive.Create("xl/_rels/workbook.xml.rels")), `<Relationships>`+
		`<Relationship Id="a" Type="x/worksheet" Target="s.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="t.xml"/></Relationships>`))
	isNumber := func(i, column int) bool { return i > 0 && column >= 3 && column <= 5 }

	part := bufio.NewWriter(must(archive.Create("xl/t.xml")))
	must(part.WriteString("<sst>"))
	for i := range lines + 1 {
		for column, text := range waveRow(i) {
			if !isNumber(i, column) {
				must(part.WriteString("<si><t>" + text + "</t></si>"))
			}
		}
	}
	must(part.WriteString("</sst>"))
	must(0, part.Flush())

	part = bufio.NewWriter(must(archive.Create("xl/s.xml")))
	must(part.WriteString("<worksheet><sheetData>"))
	shared := 0
	for i := range lines + 1 {
		must(fmt.Fprintf(part, `<row r="%d" spans="1:10">`, i+1))
		for column, text := range waveRow(i) {
			if isNumber(i, column) {
				must(fmt.Fprintf(part, `<c r="%c%d" s="1"><v>%s</v></c>`, 'A'+column, i+1, text))
			} else {
				must(fmt.Fprintf(part, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+column, i+1, shared))
				shared++
			}
		}
		must(part.WriteString("</row>"))
	}
	must(part.WriteString("</sheetData></worksheet>"))
	must(0, part.Flush())
	must(0, archive.Close())
}

// processorTime, unlike the time that passes, does not grow with what else the machine is doing.
func processorTime() int64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// BenchmarkImport checks a file and reads it. Its memory figure is the most that the process has held so far,
// so the cases run from the smallest to the largest.
func BenchmarkImport(b *testing.B) {
	for _, format := range []struct {
		name  string
		write func(io.Writer, int)
	}{{"csv", writeCSV}, {"xlsx", writeXLSX}} {
		for _, lines := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(format.name, "/", lines), func(b *testing.B) {
				file := must(os.Create(filepath.Join(b.TempDir(), "statement")))
				buffered := bufio.NewWriter(file)
				format.write(buffered, lines)
				must(0, buffered.Flush())
				size := must(file.Stat()).Size()

				var checking time.Duration
				before := processorTime()
				for b.Loop() {
					start, read := time.Now(), 0
					s := must(statement.Check(b.Context(), file, size, accounts["wave"], nil))
					checking = time.Since(start)
					must(s.Read(b.Context(), func(statement.Line) error { read++; return nil }))
					if read != lines {
						b.Fatalf("read %d lines", read)
					}
				}
				must(0, file.Close())
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				b.ReportMetric(checking.Seconds(), "s/check")
				b.ReportMetric(float64(processorTime()-before)/float64(b.N*lines), "cpu-ns/line")
				b.ReportMetric(float64(memory.Sys>>20), "MB")
			})
		}
	}
}
