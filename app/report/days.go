package report

import (
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/period"
)

// A Day is a date on a tenant's calendar, counted from 1 January 1970.
type Day int32

// lastDay is past any time that a payment can have.
const lastDay Day = 100_000

// DayOf returns the date that t falls on in a zone.
func DayOf(t time.Time, zone *time.Location) Day {
	_, offset := t.In(zone).Zone()
	return Day((t.Unix() + int64(offset)) / day)
}

// Start returns the day's first instant in a zone.
func (d Day) Start(zone *time.Location) time.Time {
	return time.Date(1970, time.January, 1+int(d), 0, 0, 0, 0, zone)
}

func (d Day) String() string { return d.Start(time.UTC).Format(time.DateOnly) }

// Days run from First to Last, both included.
type Days struct{ First, Last Day }

// ParseDays reads a first and a last day as [period.Parse] does. An end that is left out takes in every day.
func ParseDays(from, to string, zone *time.Location) (Days, error) {
	days := Days{Last: lastDay}
	p, err := period.Parse(from, to, zone)
	if err != nil {
		return days, err
	}
	if !p.From.IsZero() {
		if days.First = DayOf(p.From, zone); !days.First.Start(zone).Equal(p.From) {
			return days, fault.Invalid("from", wholeDays)
		}
	}
	if !p.To.IsZero() {
		if days.Last = DayOf(p.To, zone) - 1; !(days.Last + 1).Start(zone).Equal(p.To) {
			return days, fault.Invalid("to", wholeDays)
		}
	}
	return days, nil
}

var wholeDays = lang.T("Figures are kept by day: give a date, like 2027-01-31.", "Les chiffres sont tenus par jour : indiquez une date, comme 2027-01-31.")

// Period returns the days as instants in a zone.
func (d Days) Period(zone *time.Location) period.Period {
	return period.Period{From: d.First.Start(zone), To: (d.Last + 1).Start(zone)}
}

// Len is the number of days.
func (d Days) Len() int { return int(d.Last-d.First) + 1 }

// A Span picks days on any tenant's calendar.
type Span func(zone *time.Location) Days

// LastDays is today and the days before it, n in all.
func LastDays(now time.Time, n int) Span {
	return func(zone *time.Location) Days {
		today := DayOf(now, zone)
		return Days{today - Day(n-1), today}
	}
}

// Yesterday is the day before now.
func Yesterday(now time.Time) Span {
	return func(zone *time.Location) Days { return Days{DayOf(now, zone) - 1, DayOf(now, zone) - 1} }
}
