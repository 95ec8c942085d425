// Package report keeps the dashboards' figures: money collected, duplicate, late and lost callbacks, and the
// reconciliation gap.
//
// Each ledger transaction appends one row that says what it did to the figures, and those rows are folded into
// daily sums. Both steps are atomic, so the sums are exact whenever a process dies. A reader first folds whatever
// is waiting, so the sums are never behind.
package report

import (
	"time"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
)

// A Store reads and writes figures.
type Store struct {
	DB          *database.DB
	Connections *connection.Store
}

// A Day is a date on a tenant's calendar, counted from 1 January 1970.
type Day int32

const secondsPerDay = 24 * 60 * 60

// DayOf returns the date that t falls on in a zone.
func DayOf(t time.Time, zone *time.Location) Day {
	_, offset := t.In(zone).Zone()
	return Day((t.Unix() + int64(offset)) / secondsPerDay)
}

// Start returns the day's first instant in a zone.
func (d Day) Start(zone *time.Location) time.Time {
	return time.Date(1970, time.January, 1+int(d), 0, 0, 0, 0, zone)
}

func (d Day) String() string { return d.Start(time.UTC).Format(time.DateOnly) }

// Days run from First to Last, both included.
type Days struct{ First, Last Day }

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

// A key names one row of daily sums.
type key struct {
	connection payment.ConnectionID
	day        Day
	currency   payment.Currency
}
