package lang_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/lang"
)

func TestFiguresAndTimesAreWrittenInEachLanguage(t *testing.T) {
	t.Parallel()
	en, fr, at := lang.English, lang.French, time.Date(2027, time.August, 4, 9, 5, 0, 0, time.UTC)
	for _, pair := range [][2]string{
		{en.Number(-1234567), "-1,234,567"}, {fr.Number(999), "999"}, {fr.Number(1000), "1 000"},
		{en.Percent(0.125), "12.5%"}, {fr.Percent(0.125), "12,5 %"}, {en.Percent(0), "0%"}, {en.Percent(1), "100%"},
		{en.Percent(0.00001), "< 0.1%"}, {en.Percent(0.99999), "> 99.9%"},
		{en.Time(at), "4 Aug 2027, 09:05"}, {fr.Time(at), "4 août 2027, 09:05"},
		{en.Duration(125 * time.Minute), "2 h 5 min"}, {fr.Duration(48*time.Hour + time.Second), "2 j"},
		{en.Duration(40 * time.Millisecond), "40 ms"}, {en.Duration(0), "0 s"},
	} {
		if got := strings.ReplaceAll(pair[0], lang.Space, " "); got != pair[1] {
			t.Errorf("got %q, want %q", got, pair[1])
		}
	}
}
