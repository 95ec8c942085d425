package statement

import (
	"cmp"
	"errors"
	"time"
)

// time reads when a row happened. One file has one date order.
func (p pass) time(e *entry) (time.Time, error) {
	m := &e.moment
	if !e.dated {
		return time.Time{}, e.fault(date, notADate)
	}
	if text := e.text(clock); text != "" && !m.setClock(text, p.file.Epoch) {
		return time.Time{}, e.fault(clock, notATime)
	}
	if p.order = cmp.Or(p.order, m.order()); m.order() != "" && m.order() != p.order {
		return time.Time{}, e.fault(date, otherOrder)
	}
	if p.order == "" && m.ambiguous() {
		if err := p.surveyOrder(); err != nil {
			return time.Time{}, err
		}
		if p.order == "" {
			return time.Time{}, e.fault(date, doubtfulDate)
		}
	}
	return m.in(p.order, p.account.Zone), nil
}

// surveyOrder reads on to the first date that has only one reading. If there is none, a known layout is day
// first, as its provider writes it.
func (p pass) surveyOrder() error {
	err := p.walk(func(e *entry) error {
		switch e.skip {
		case "":
			p.order = e.moment.order()
		case SkipTitle:
			for _, cell := range e.Cells {
				if m, ok := parseMoment(cell.Text, p.file.Epoch); ok {
					p.order = cmp.Or(p.order, m.order())
				}
			}
		}
		if p.order != "" {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	p.order = p.header.layout.order()
	return err
}

func (l *layout) order() DateOrder {
	if l.name == "" {
		return ""
	}
	return DayFirst
}
