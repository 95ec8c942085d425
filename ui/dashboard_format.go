package ui

import (
	"maps"
	"slices"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/report"
)

// ends writes the first and the last of some days, with their years unless all are recent.
func (r *request) ends(days report.Days) (first, last string) {
	write, zone := r.day, r.Shop.Zone()
	if recent := r.lastDays(mostBars); days.First < recent.First || days.Last > recent.Last {
		write = r.date
	}
	return write(days.First.Start(zone)), write(days.Last.Start(zone))
}

// dates writes some days as "4 Jan" or "6 Dec – 4 Jan".
func (r *request) dates(days report.Days) string {
	first, last := r.ends(days)
	if first == last {
		return first
	}
	return first + " – " + last
}

// currenciesOf lists the currencies of some amounts, the shop's own first. With none, it is the shop's.
func (r *request) currenciesOf(amounts report.Amounts) []payment.Currency {
	currencies := slices.Sorted(maps.Keys(amounts))
	if len(currencies) == 0 {
		return []payment.Currency{r.Shop.Currency}
	}
	if i := slices.Index(currencies, r.Shop.Currency); i > 0 {
		currencies[0], currencies[i] = currencies[i], currencies[0]
	}
	return currencies
}

// moneyIn writes an amount. One whose symbol could be taken for the shop's currency also gets its code.
func (r *request) moneyIn(currency payment.Currency, minor int64) string {
	text := r.money(payment.Money{Minor: minor, Currency: currency})
	if symbol := currency.Symbol(); symbol != string(currency) && currency != r.Shop.Currency {
		text += lang.Space + "(" + string(currency) + ")"
	}
	return text
}

// amounts writes each currency's amount.
func (r *request) amounts(amounts report.Amounts) []string {
	var texts []string
	for _, currency := range r.currenciesOf(amounts) {
		texts = append(texts, r.moneyIn(currency, amounts[currency]))
	}
	return texts
}
