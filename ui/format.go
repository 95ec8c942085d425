package ui

import (
	"time"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

func (r *request) money(m payment.Money) string    { return m.Format(r.Lang) }
func (r *request) number(n int) string             { return r.Lang.Number(int64(n)) }
func (r *request) percent(ratio float64) string    { return r.Lang.Percent(ratio) }
func (r *request) duration(d time.Duration) string { return r.Lang.Duration(d) }

// day, date, time and clock write a moment in the shop's zone: "4 Jan", "4 Jan 2027", "4 Jan 2027, 18:40", "18:40:21".
func (r *request) day(t time.Time) string   { return r.Lang.Day(t.In(r.Shop.Zone())) }
func (r *request) date(t time.Time) string  { return r.Lang.Date(t.In(r.Shop.Zone())) }
func (r *request) time(t time.Time) string  { return r.Lang.Time(t.In(r.Shop.Zone())) }
func (r *request) clock(t time.Time) string { return t.In(r.Shop.Zone()).Format(time.TimeOnly) }

// relative writes a moment as "5 min ago" or "in 3 h".
func (r *request) relative(t time.Time) string {
	d := r.Now().Sub(t)
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			return r.T("time.ago", "Duration", r.duration(d.Truncate(unit)))
		} else if -d >= unit {
			return r.T("time.in", "Duration", r.duration(d.Round(unit)))
		}
	}
	return r.T("time.now")
}

func (r *request) status(s payment.Status) string { return r.T("status." + string(s)) }

func statusTone(s payment.Status) tone {
	switch s {
	case payment.Succeeded:
		return good
	case payment.Failed:
		return bad
	case payment.Mismatched, payment.Reversed:
		return warning
	case payment.Pending:
		return info
	}
	return neutral
}

// failure says why an attempt failed, and what to do about it.
func (r *request) failure(a delivery.Attempt) string {
	d := a.Diagnose()
	return d.Cause.In(r.Lang) + " " + d.Remedy.In(r.Lang)
}

// cause says why a call to a provider failed, and what to do about it.
func (r *request) cause(c provider.Cause) string { return r.T("cause." + string(c)) }

// providerName returns the name under which a provider is known.
func (r *request) providerName(id payment.ProviderID) string {
	if p, ok := r.Providers.Find(id); ok {
		return p.Spec().Name
	}
	return string(id)
}
