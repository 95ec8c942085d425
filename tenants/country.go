package tenants

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
	"golang.org/x/text/unicode/norm"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A Country gives a new tenant its currency, time zone and language.
type Country struct {
	Code     string // ISO 3166-1 alpha-2
	Currency payment.Currency
	TimeZone string
	Language lang.Language
}

// countries are the African countries in which one of the providers runs.
var countries = []Country{
	{"BF", "XOF", "Africa/Ouagadougou", lang.French},
	{"BJ", "XOF", "Africa/Porto-Novo", lang.French},
	{"BW", "BWP", "Africa/Gaborone", lang.English},
	{"CD", "CDF", "Africa/Kinshasa", lang.French},
	{"CF", "XAF", "Africa/Bangui", lang.French},
	{"CG", "XAF", "Africa/Brazzaville", lang.French},
	{"CI", "XOF", "Africa/Abidjan", lang.French},
	{"CM", "XAF", "Africa/Douala", lang.French},
	{"EG", "EGP", "Africa/Cairo", lang.English},
	{"ET", "ETB", "Africa/Addis_Ababa", lang.English},
	{"GA", "XAF", "Africa/Libreville", lang.French},
	{"GH", "GHS", "Africa/Accra", lang.English},
	{"GM", "GMD", "Africa/Banjul", lang.English},
	{"GN", "GNF", "Africa/Conakry", lang.French},
	{"GW", "XOF", "Africa/Bissau", lang.French},
	{"KE", "KES", "Africa/Nairobi", lang.English},
	{"LR", "LRD", "Africa/Monrovia", lang.English},
	{"MA", "MAD", "Africa/Casablanca", lang.French},
	{"MG", "MGA", "Indian/Antananarivo", lang.French},
	{"ML", "XOF", "Africa/Bamako", lang.French},
	{"MR", "MRU", "Africa/Nouakchott", lang.French},
	{"MW", "MWK", "Africa/Blantyre", lang.English},
	{"NE", "XOF", "Africa/Niamey", lang.French},
	{"NG", "NGN", "Africa/Lagos", lang.English},
	{"RW", "RWF", "Africa/Kigali", lang.English},
	{"SC", "SCR", "Indian/Mahe", lang.English},
	{"SL", "SLE", "Africa/Freetown", lang.English},
	{"SN", "XOF", "Africa/Dakar", lang.French},
	{"SS", "SSP", "Africa/Juba", lang.English},
	{"SZ", "SZL", "Africa/Mbabane", lang.English},
	{"TD", "XAF", "Africa/Ndjamena", lang.French},
	{"TG", "XOF", "Africa/Lome", lang.French},
	{"TN", "TND", "Africa/Tunis", lang.French},
	{"TZ", "TZS", "Africa/Dar_es_Salaam", lang.English},
	{"UG", "UGX", "Africa/Kampala", lang.English},
	{"ZA", "ZAR", "Africa/Johannesburg", lang.English},
	{"ZM", "ZMW", "Africa/Lusaka", lang.English},
}

// Name returns the country's name.
func (c Country) Name() lang.Text {
	if c.Code == "SZ" {
		return lang.T("Eswatini", "Eswatini") // The library's tables predate the change of name.
	}
	region := language.MustParseRegion(c.Code)
	return lang.T(display.English.Regions().Name(region), display.French.Regions().Name(region))
}

// Countries lists the countries in the order of their names in one language.
func Countries(in lang.Language) []Country {
	order := collate.New(language.Make(string(in)))
	return slices.SortedFunc(slices.Values(countries), func(a, b Country) int {
		return order.CompareString(a.Name().In(in), b.Name().In(in))
	})
}

// ParseCountry reads a country's code, or its name in either language, whatever the case, accents and spaces.
func ParseCountry(typed string) (Country, error) {
	text, err := fault.Line("country", typed, MaxName)
	if err != nil {
		return Country{}, err
	}
	if text == "" {
		return Country{}, fault.Required("country")
	}
	wanted, codes := bare(text), make([]string, len(countries))
	for i, c := range countries {
		if name := c.Name(); wanted == c.Code || wanted == bare(name.EN) || wanted == bare(name.FR) {
			return c, nil
		}
		codes[i] = c.Code
	}
	return Country{}, fault.Invalid("country",
		lang.T("Choose one of these countries: %s.", "Choisissez l’un de ces pays : %s.").With(strings.Join(codes, ", ")))
}

// GuessCountry returns the first country that an Accept-Language header names, as fr-SN does, or else that one of
// its languages suggests, as Wolof does. It is the zero Country if there is none.
func GuessCountry(acceptLanguage string) Country {
	tags, _, _ := language.ParseAcceptLanguage(acceptLanguage) // A malformed header names none.
	for _, least := range []language.Confidence{language.Exact, language.Low} {
		for _, tag := range tags {
			region, confidence := tag.Region()
			if i := slices.IndexFunc(countries, func(c Country) bool { return c.Code == region.String() }); i >= 0 && confidence >= least {
				return countries[i]
			}
		}
	}
	return Country{}
}

// bare keeps only letters and digits, in upper case and without accents.
func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, norm.NFD.String(text))
}
