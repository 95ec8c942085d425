//go:build bench

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A column is the amount of data behind a figure. What concerns the whole installation is measured on the one large
// database, which holds both the large shop and the many.
type column int

const (
	small column = iota
	oneTenant
	manyTenants
)

// An aim is what a row's figures should stay within. A zero bound is no bound.
type aim struct {
	unit  string
	most  float64
	ratio float64 // of a large figure to the small one
}

var (
	quick        = aim{unit: "ms p95", most: 50, ratio: 2}
	steady       = aim{unit: "ms p95", ratio: 2}
	pace         = aim{unit: "µs each", ratio: 2}
	undisturbed  = aim{unit: "µs each", ratio: 1.25} // which is a fifth fewer a second
	milliseconds = aim{unit: "ms"}
	seconds      = aim{unit: "s"}
)

type row struct {
	name    string
	aim     aim
	figures map[column]float64
}

type table struct{ rows []*row }

func (t *table) put(name string, a aim, c column, figure float64) {
	i := slices.IndexFunc(t.rows, func(r *row) bool { return r.name == name })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, &row{name, a, map[column]float64{}})
	}
	t.rows[i].figures[c] = figure
}

// sample puts each subject's p95 of a request, which returns how long it took. Its first call warms up, and is left out.
func (t *table) sample(name string, a aim, subjects []subject, request func(s subject, i int) time.Duration) {
	took := make([][]time.Duration, len(subjects))
	for i := range *samples + 1 {
		for turn := range subjects {
			n := (i + turn) % len(subjects) // None always follows the same other, and pays for its garbage.
			took[n] = append(took[n], request(subjects[n], i))
		}
	}
	for n, s := range subjects {
		t.putP95(name, a, s.column, took[n][1:])
	}
}

func (t *table) putP95(name string, a aim, c column, took []time.Duration) {
	slices.Sort(took)
	t.put(name, a, c, took[int(math.Ceil(0.95*float64(len(took))))-1].Seconds()*1000)
}

// verdict gives the ratio of the worse large figure to the small one, and the aims that the row misses.
func (r *row) verdict() (ratio string, misses []string) {
	large := max(r.figures[oneTenant], r.figures[manyTenants])
	if r.aim.most > 0 && max(large, r.figures[small]) >= r.aim.most {
		misses = append(misses, fmt.Sprint("MISS: over ", r.aim.most))
	}
	if r.aim.ratio == 0 || large == 0 || r.figures[small] == 0 {
		return "", misses
	}
	if large > r.aim.ratio*r.figures[small] {
		misses = append(misses, fmt.Sprint("MISS: ratio over ", r.aim.ratio))
	}
	return fmt.Sprintf("%.1f", large/r.figures[small]), misses
}

func (t *table) print(to io.Writer) {
	w, missed := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0), 0
	text := fmt.Sprintf("\n\t\t%d\t%d in one\t%d×%d\tratio\n", *smallSize, *largeSize, *crowdSize, *smallSize)
	for _, r := range t.rows {
		cells := []string{r.name, r.aim.unit, "", "", ""}
		for c, figure := range r.figures {
			cells[2+c] = fmt.Sprintf("%7.1f", figure)
		}
		ratio, misses := r.verdict()
		text += strings.Join(append(cells, ratio, strings.Join(misses, ", ")), "\t") + "\n"
		missed += min(len(misses), 1)
	}
	_, _ = fmt.Fprintf(w, "%s\n%d of %d rows miss an aim.\n", text, missed, len(t.rows))
	_ = w.Flush()
}
