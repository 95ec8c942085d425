package report

// AddAll adds more money, currency by currency.
func (a Amounts) AddAll(more Amounts) {
	for currency, minor := range more {
		a.add(currency, minor)
	}
}
