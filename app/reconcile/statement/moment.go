package statement

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const day = 24 * time.Hour

// A moment is a date and a time as they are written, before the file has said which number is the month.
type moment struct {
	year, month, day int
	numeric          bool // day and month were read day first from numbers, and may be the other way round
	clock            time.Duration
	precision        time.Duration  // a second, a minute or a day
	zone             *time.Location // nil unless the text has one
}

func (m moment) ambiguous() bool {
	return m.numeric && m.day <= 12 && m.month <= 12 && m.day != m.month
}

// order is the only order that the date can be in, if there is just one.
func (m moment) order() DateOrder {
	switch {
	case m.numeric && m.day > 12:
		return DayFirst
	case m.numeric && m.month > 12:
		return MonthFirst
	default:
		return ""
	}
}

func (m moment) in(order DateOrder, zone *time.Location) time.Time {
	if m.numeric && order == MonthFirst {
		m.day, m.month = m.month, m.day
	}
	if m.zone != nil {
		zone = m.zone
	}
	return time.Date(m.year, time.Month(m.month), m.day, 0, 0, int(m.clock/time.Second), 0, zone).UTC()
}

func (m moment) valid() bool {
	if m.order() == MonthFirst {
		m.day, m.month = m.month, m.day
	}
	return m.year >= 2000 && m.year < 2100 && m.month >= 1 && m.month <= 12 && m.day >= 1 &&
		(m.day <= 28 || time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC).Day() == m.day)
}

// parseMoment reads a date of this century, with or without a time of day.
func parseMoment(text string, epoch time.Time) (m moment, ok bool) {
	m.precision = day
	whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), ".")
	if allDigits(whole) && (fraction == "" || allDigits(fraction)) {
		return parseNumberMoment(whole, fraction, epoch)
	}

	var numbers, widths [3]int
	count, named := 0, false
	for count < 3 && (count < 2 || !named) {
		var token string
		switch token, text = nextToken(text); {
		case allDigits(token) && len(token) <= 4:
			numbers[count], _ = strconv.Atoi(token)
			widths[count], count = len(token), count+1
		case monthNamed(token) > 0 && (count > 0 || !named || m.month == int(time.March)): // "mar." is also Tuesday
			m.month, named = monthNamed(token), true
		case token == "" || !isDateFiller(token):
			return m, false
		}
	}
	yearWidth := widths[count-1]
	switch {
	case named && widths[0] == 4:
		m.year, m.day, yearWidth = numbers[0], numbers[1], 4
	case named:
		m.day, m.year = numbers[0], numbers[1]
	case widths[0] == 4:
		m.year, m.month, m.day, yearWidth = numbers[0], numbers[1], numbers[2], 4
	default:
		m.day, m.month, m.year, m.numeric = numbers[0], numbers[1], numbers[2], true
	}
	if yearWidth == 2 {
		m.year += 2000
	}
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(text, "Tt,-_ \u00a0"), "à "), "at ")
	return m, m.valid() && (text == "" || m.readClock(text))
}

// parseNumberMoment reads a spreadsheet's count of days, 20260314, 20260314101532 or a Unix time.
func parseNumberMoment(whole, fraction string, epoch time.Time) (m moment, ok bool) {
	var t time.Time
	number, _ := strconv.ParseInt(whole, 10, 64)
	m.precision = time.Second
	switch len(whole) {
	case 5:
		t = epoch.AddDate(0, 0, int(number)).Add(partOfDay(fraction))
	case len("20060102"), len("20060102150405"):
		t, _ = time.Parse("20060102150405"[:len(whole)], whole)
	case 10:
		t, m.zone = time.Unix(number, 0).UTC(), time.UTC
	case 13:
		t, m.zone = time.UnixMilli(number).UTC(), time.UTC
	}
	if len(whole) < 10 && fraction == "" {
		m.precision = day
	}
	m.year, m.month, m.day, m.clock = t.Year(), int(t.Month()), t.Day(), t.Sub(t.Truncate(day))
	return m, m.valid()
}

func partOfDay(decimals string) time.Duration {
	part, _ := strconv.ParseFloat("0."+decimals, 64)
	return time.Duration(math.Round(part*day.Seconds())) * time.Second
}

// nextToken returns the first run of digits or of letters.
func nextToken(text string) (token, rest string) {
	text = strings.TrimLeft(text, "/-., \u00a0")
	end := strings.IndexFunc(text, func(c rune) bool {
		if isDigit(rune(text[0])) {
			return !isDigit(c)
		}
		return !unicode.IsLetter(c) && !unicode.IsMark(c)
	})
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

var monthNames = [12][2]string{
	{"january", "janvier"}, {"february", "fevrier"}, {"march", "mars"}, {"april", "avril"}, {"may", "mai"},
	{"june", "juin"}, {"july", "juillet"}, {"august", "aout"}, {"september", "septembre"},
	{"october", "octobre"}, {"november", "novembre"}, {"december", "decembre"},
}

func monthNamed(token string) int {
	if token = words(token); len(token) >= 3 && token != "jui" {
		for i, names := range monthNames {
			if strings.HasPrefix(names[0], token) || strings.HasPrefix(names[1], token) {
				return i + 1
			}
		}
	}
	return 0
}

// isDateFiller knows the days of the week and the endings of ordinals.
func isDateFiller(token string) bool {
	const weekdays = " monday tuesday wednesday thursday friday saturday sunday lundi mardi mercredi jeudi vendredi samedi dimanche"
	token = words(token)
	return len(token) >= 3 && strings.Contains(weekdays, " "+token) || hasPhrase(token, says("st", "nd", "rd", "th", "er"))
}

// setClock reads a cell that holds the time of day, alone or after a date.
func (m *moment) setClock(text string, epoch time.Time) bool {
	if whole, fraction, _ := strings.Cut(strings.Replace(text, ",", ".", 1), "."); whole == "0" && allDigits(fraction+"0") {
		m.clock, m.precision = partOfDay(fraction), time.Second
		return true
	}
	if m.readClock(text) {
		return true
	}
	other, ok := parseMoment(text, epoch)
	m.clock, m.precision, m.zone = other.clock, other.precision, other.zone
	return ok && other.precision != day
}

// readClock reads 14:05, 14h05, 2:05:09 PM or 14:05:09.123+03:00.
func (m *moment) readClock(text string) bool {
	var parts [3]int
	count := 0
	for ; count < 3; count++ {
		if count > 0 {
			if len(text) < 2 || !strings.ContainsRune(":hH.", rune(text[0])) || !isDigit(rune(text[1])) {
				break
			}
			text = text[1:]
		}
		token, rest := nextToken(text)
		if len(token) > 2 || !allDigits(token) {
			return false
		}
		parts[count], _ = strconv.Atoi(token)
		text = rest
	}
	if m.precision = time.Minute; count == 3 {
		m.precision, text = time.Second, strings.TrimLeft(text, ".,0123456789")
	}
	text = strings.ToUpper(strings.TrimSpace(text))
	if half := strings.ReplaceAll(text, ".", ""); strings.HasPrefix(half, "AM") || strings.HasPrefix(half, "PM") {
		if parts[0] > 12 {
			return false
		}
		if parts[0] %= 12; half[0] == 'P' {
			parts[0] += 12
		}
		text = strings.TrimSpace(half[2:])
	}
	m.clock = time.Duration(parts[0]*3600+parts[1]*60+parts[2]) * time.Second
	return count >= 2 && parts[0] < 24 && parts[1] < 60 && parts[2] < 60 && (text == "" || m.readZone(text))
}

var zoneOffsets = map[string]string{"Z": "+00", "UTC": "+00", "GMT": "+00", "WAT": "+01", "CAT": "+02", "EAT": "+03"}

func (m *moment) readZone(text string) bool {
	if offset, ok := zoneOffsets[text]; ok {
		text = offset
	}
	text = strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(text, "UTC"), "GMT"), ":", "")
	if len(text) == len("+3") {
		text = text[:1] + "0" + text[1:]
	}
	t, err := time.ParseInLocation("-0700"[:min(len(text), 5)], text, time.UTC)
	m.zone = t.Location()
	return err == nil && len(text) >= len("+03")
}
