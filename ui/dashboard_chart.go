package ui

import (
	"strconv"
)

// mostCharts bounds the currencies that get a chart of their own. The table has them all.
const mostCharts = 3

// A chart has a bar for each step of a dashboard. It is laid out in percentages, so that it fits any width and its
// text, which is outside the drawing, keeps its size.
type chart struct {
	description string
	scale       string // what a full bar stands for
	first, last string
	legend      string
	bars        []bar
}

type bar struct {
	x, y, width, height string
	class, title        string
}

// chartsOf draws the money collected, in one chart for each currency, or the count of any other figure.
func (d *dashboard) chartsOf(r *request, name figureName) []chart {
	if name != collectedFigure {
		return []chart{d.chart(r, name, func(f shownFigure) int64 { return f.Count }, func(n int64) string {
			return shownFigure{name: name, Count: n}.counted(r)
		})}
	}
	var charts []chart
	currencies := r.currenciesOf(d.Collected.Amounts)
	for _, currency := range currencies[:min(len(currencies), mostCharts)] {
		charts = append(charts, d.chart(r, name, func(f shownFigure) int64 { return f.Amounts[currency] }, func(minor int64) string {
			return r.moneyIn(currency, minor)
		}))
	}
	return charts
}

func (d *dashboard) chart(r *request, name figureName, value func(shownFigure) int64, write func(int64) string) chart {
	peak := d.steps[0].figure(name)
	for i := range d.steps {
		if f := d.steps[i].figure(name); value(f) > value(peak) {
			peak = f
		}
	}
	c := chart{description: r.T("dashboard.chart.flat")}
	if value(peak) > 0 {
		c.scale = r.T("dashboard.chart.peak."+d.step(), "Value", write(value(peak)))
		c.description = c.scale + ", " + r.dates(peak.of.Days) + ". " + r.T("dashboard.chart.see_table")
	}
	c.first, c.last = r.ends(d.Days)
	const stub, least = 3, 6 // the heights of nothing and of next to nothing
	slot := 100 / float64(len(d.steps))
	for i := range d.steps {
		f := d.steps[i].figure(name)
		height, class := float64(stub), "nil"
		if value(f) > 0 {
			height, class = max(100*float64(value(f))/float64(value(peak)), least), ""
		} else if gaps := f.of.Gaps; name == gapsFigure && gaps.Reconciled {
			c.legend = r.T("dashboard.chart.clear")
			if height, class = 2*least, "clear"; len(gaps.Unreconciled) > 0 {
				class = "clear partly"
			}
		}
		c.bars = append(c.bars, bar{
			x: percentage(slot * (float64(i) + 0.13)), width: percentage(slot * 0.74), y: percentage(100 - height), height: percentage(height),
			class: class, title: r.dates(f.of.Days) + " · " + f.brief(r),
		})
	}
	return c
}

// step is what one bar stands for, as messages' keys spell it.
func (d *dashboard) step() string {
	if d.weekly {
		return "week"
	}
	return "day"
}

func percentage(value float64) string { return strconv.FormatFloat(value, 'f', 2, 64) + "%" }

// share is the length of a bar that stands for a part of a whole. Any part at all can be seen.
func share(part, whole int64) string {
	if part == 0 {
		return "0"
	}
	return percentage(max(100*float64(part)/float64(whole), 1))
}
