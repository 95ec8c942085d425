package lang

import (
	"strconv"
	"time"
)

var frenchMonths = [...]string{"janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."}

// Day writes a day without its year, in t's own zone: 4 Jan or 4 janv.
func (l Language) Day(t time.Time) string {
	return strconv.Itoa(t.Day()) + Space + T(t.Format("Jan"), frenchMonths[t.Month()-1]).In(l)
}

// Date writes a day with its year.
func (l Language) Date(t time.Time) string { return l.Day(t) + Space + t.Format("2006") }

// Time writes a date and a time to the minute.
func (l Language) Time(t time.Time) string { return l.Date(t) + ", " + t.Format("15:04") }

// Duration writes a length of time in its two largest units, such as "3 h 20 min".
func (l Language) Duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, T("d", "j").In(l)}, {time.Hour, "h"}, {time.Minute, "min"}, {time.Second, "s"}}
	if d = d.Abs(); d > 0 && d < time.Second {
		return l.Number(d.Milliseconds()) + Space + "ms"
	}
	for i, unit := range units {
		if d < unit.size {
			continue
		}
		text := l.Number(int64(d/unit.size)) + Space + unit.name
		if i+1 < len(units) && d%unit.size >= units[i+1].size {
			text += " " + l.Number(int64(d%unit.size/units[i+1].size)) + Space + units[i+1].name
		}
		return text
	}
	return "0" + Space + "s"
}
