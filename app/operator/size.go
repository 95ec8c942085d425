package operator

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// A Size is a number of bytes.
type Size int64

// The units, which are powers of ten.
const (
	KB Size = 1e3
	MB Size = 1e6
	GB Size = 1e9
	TB Size = 1e12
)

var (
	// A mark followed by three digits could be a thousands separator, so there are at most two decimals.
	sizePattern = regexp.MustCompile(`^(\d{1,9}(?:[.,]\d{1,2})?)(?:([mgt])[bo]?)?$`)
	units       = map[string]Size{"m": MB, "g": GB, "t": TB, "": GB}
)

// ParseSize reads a quota such as "20 GB", "1,5 Go" or "500mb". A bare number is in gigabytes.
func ParseSize(field, typed string) (Size, error) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(typed), "")))
	if parts == nil {
		return 0, fault.Invalid(field, lang.T("Write a size such as 500 MB or 2.5 GB.", "Écrivez une taille comme 500 Mo ou 2,5 Go."))
	}
	number, _ := strconv.ParseFloat(strings.Replace(parts[1], ",", ".", 1), 64) // The pattern allows only numbers.
	bytes := math.Round(number * float64(units[parts[2]]))
	if bytes < float64(MB) || bytes > float64(1000*TB) {
		return 0, fault.Invalid(field, lang.T("Choose between 1 MB and 1000 TB.", "Choisissez entre 1 Mo et 1000 To."))
	}
	return Size(bytes), nil
}

// In writes the size with at most two decimals.
func (s Size) In(l lang.Language) string {
	unit, name := KB, "k"
	for i, larger := range []Size{MB, GB, TB} {
		if s >= larger {
			unit, name = larger, "MGT"[i:i+1]
		}
	}
	number := strconv.FormatFloat(math.Round(float64(s)/float64(unit)*100)/100, 'f', -1, 64)
	return l.Decimal(number) + lang.Space + name + lang.T("B", "o").In(l)
}
