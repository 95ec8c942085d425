// Package period reads the from and to of a list or a report.
package period

import (
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A Period runs from From up to, and not including, To. A zero end is open.
type Period struct{ From, To time.Time }

// Parse reads two ends, each empty, a day in the given zone, or an RFC 3339 time. A day is included whole.
func Parse(from, to string, zone *time.Location) (p Period, err error) {
	if p.From, err = parseEnd("from", from, zone, 0); err != nil {
		return p, err
	}
	if p.To, err = parseEnd("to", to, zone, 1); err != nil {
		return p, err
	}
	if !p.To.IsZero() && !p.From.Before(p.To) {
		return p, fault.Invalid("to", lang.T("The end must not come before the start.", "La fin ne doit pas précéder le début."))
	}
	return p, nil
}

func parseEnd(field, text string, zone *time.Location, addDays int) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	t, err := time.ParseInLocation("2006-1-2", text, zone)
	if t = t.AddDate(0, 0, addDays); err != nil {
		// The plus sign of an offset turns into a space in a query string that was not escaped.
		t, err = time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "+", 1))
	}
	if err != nil || t.Year() < 1970 || t.Year() > 2200 {
		return t, fault.Invalid(field, lang.T("Write the date year first, like 2027-01-31.", "Écrivez la date en commençant par l’année, comme 2027-01-31."))
	}
	return t, nil
}

// Day returns the start of the day that t falls on in a zone.
func Day(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}
