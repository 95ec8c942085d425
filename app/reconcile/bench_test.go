package reconcile_test

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/reconcile"
)

func writeCSV(tb testing.TB, out io.Writer, rows iter.Seq[string]) {
	for row := range rows {
		_, err := io.WriteString(out, row)
		apptest.Must(tb, err)
	}
}

// writeXLSX writes texts to the shared table, as Excel does.
func writeXLSX(tb testing.TB, out io.Writer, rows iter.Seq[string]) {
	archive := zip.NewWriter(out)
	part := func(name string, write func(*bufio.Writer)) {
		file, err := archive.Create(name)
		apptest.Must(tb, err)
		buffer := bufio.NewWriter(file)
		write(buffer)
		apptest.Must(tb, buffer.Flush())
	}
	put := func(w *bufio.Writer, values ...any) { _, _ = fmt.Fprint(w, values...) } // Flush reports any error.
	isNumber := func(cell string) bool { return strings.Trim(cell, "-0123456789") == "" }
	part("xl/workbook.xml", func(w *bufio.Writer) { put(w, `<workbook xmlns:r="r"><sheets><sheet r:id="a"/></sheets></workbook>`) })
	part("xl/_rels/workbook.xml.rels", func(w *bufio.Writer) {
		put(w, `<Relationships><Relationship Id="a" Type="x/worksheet" Target="s.xml"/><Relationship Id="b" Type="x/sharedStrings" Target="t.xml"/></Relationships>`)
	})
	common := map[string]int{"api_checkout": 0, "XOF": 1}
	part("xl/t.xml", func(w *bufio.Writer) {
		put(w, "<sst><si><t>api_checkout</t></si><si><t>XOF</t></si>")
		for row := range rows {
			for cell := range strings.SplitSeq(strings.TrimSpace(row), ",") {
				if _, known := common[cell]; !known && !isNumber(cell) {
					put(w, "<si><t>", cell, "</t></si>")
				}
			}
		}
		put(w, "</sst>")
	})
	part("xl/s.xml", func(w *bufio.Writer) {
		put(w, "<worksheet><sheetData>")
		next := len(common)
		for row := range rows {
			put(w, "<row>")
			for cell := range strings.SplitSeq(strings.TrimSpace(row), ",") {
				index, known := common[cell]
				if isNumber(cell) {
					put(w, "<c><v>", cell, "</v></c>")
					continue
				} else if !known {
					index, next = next, next+1
				}
				put(w, `<c t="s"><v>`, index, "</v></c>")
			}
			put(w, "</row>")
		}
		put(w, "</sheetData></worksheet>")
	})
	apptest.Must(tb, archive.Close())
}

// heldMemory is what the process, gateway and all, holds of the system's memory.
func heldMemory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// BenchmarkMonth uploads, imports and matches a month's statement, then checks that exactly the planted gaps are open.
// The largest month leaves room for the rows that are not sales within the limit of 1,000,000.
func BenchmarkMonth(b *testing.B) {
	eachSize(b, func(b *testing.B, a account, m month) {
		planted := m.live(a)
		eachFormat(b, a, m, func(a account) { a.wantGaps(planted...) })
	})
}

// BenchmarkNothingKnown is the worst case: every sale is a gap.
func BenchmarkNothingKnown(b *testing.B) {
	eachSize(b, func(b *testing.B, a account, m month) {
		eachFormat(b, a, m, func(a account) {
			apptest.Equal(a.tb, "nearly all are gaps", a.g.Count(`SELECT count(*) FROM gaps`) > m.size*99/100, true)
		})
	})
}

// BenchmarkHistory is the best case, and the quickest way to see a file's memory: every sale is older than the connection.
func BenchmarkHistory(b *testing.B) {
	eachSize(b, func(b *testing.B, a account, m month) {
		a.startAt(apptest.Epoch)
		eachFormat(b, a, m, func(a account) { a.wantGaps() })
	})
}

func eachSize(b *testing.B, run func(*testing.B, account, month)) {
	for _, size := range []int{100_000, 998_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { run(b, connect(b, apptest.New(b), "SN", "wave"), month{size}) })
	}
}

func eachFormat(b *testing.B, a account, m month, check func(account)) {
	for _, format := range []struct {
		name  string
		write func(testing.TB, io.Writer, iter.Seq[string])
	}{{"csv", writeCSV}, {"xlsx", writeXLSX}} {
		b.Run(format.name, func(b *testing.B) {
			a.tb = b
			file, err := os.Create(filepath.Join(b.TempDir(), "statement"))
			apptest.Must(b, err)
			buffer := bufio.NewWriter(file)
			format.write(b, buffer, m.rows)
			apptest.Must(b, buffer.Flush())
			var peak uint64
			var run reconcile.Run
			for b.Loop() {
				debug.FreeOSMemory()
				run, err = a.g.Reconcile.Upload(b.Context(), a.Connection, &reconcile.Upload{Content: io.NewSectionReader(file, 0, 1<<40)})
				for ; err == nil && !run.State.Over(); time.Sleep(50 * time.Millisecond) {
					peak = max(peak, heldMemory())
					run, err = a.g.Reconcile.Run(b.Context(), a.Scope, run.ID)
				}
				b.StopTimer()
				apptest.Must(b, err)
				apptest.Equal(b, fmt.Sprint("the import ", run.Result.Error), run.State, reconcile.Done)
				check(a)
				_, err = a.g.DB.Pool.Exec(b.Context(), `TRUNCATE runs, statement_parts, books, book_lines, book_days, gaps`)
				apptest.Must(b, err)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*run.Result.Lines), "µs/line")
			b.ReportMetric(float64(peak>>20), "peak-MB")
			apptest.Must(b, file.Close())
		})
	}
}
