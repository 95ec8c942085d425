package ui

import (
	"regexp"
	"strings"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/simulate"
)

func (r *request) scenarioOptions(c *connection.Connection) (options []option) {
	for _, s := range simulate.Playable(c) {
		options = append(options, option{Value: string(s), Label: r.T("scenario." + string(s)), Help: r.T("scenario_help." + string(s))})
	}
	return options
}

func simulatePayment(r *request, c *connection.Connection) error {
	var p payment.Payment
	play, err := r.readPlay(c)
	if err == nil {
		p, err = r.Simulator.Run(r.ctx, c, play)
	}
	switch {
	case err == nil:
		return r.showSimulated(p)
	case r.blame(err):
		return showConnection(r, c)
	}
	return err
}

func (r *request) showSimulated(p payment.Payment) error {
	r.subject = p.ID.String()
	return r.done("/payments/"+p.ID.String(), r.T("checklist.sent"))
}

func (r *request) readPlay(c *connection.Connection) (simulate.Play, error) {
	play := simulate.Play{Scenario: simulate.Scenario(r.field("scenario")), Reference: r.field("reference")}
	if typed := strings.TrimSpace(r.field("amount")); typed != "" {
		amount, err := typedAmount(typed, c.Account.Currency)
		if play.Amount = amount.Minor; err != nil || amount.Minor == 0 {
			return play, fault.Invalid("amount", lang.T("Give an amount above zero in %s, such as 2500.",
				"Indiquez un montant supérieur à zéro en %s, comme 2500.").With(c.Account.Currency.Symbol()))
		}
	}
	if typed := strings.TrimSpace(r.field("phone")); typed != "" {
		if play.Phone = payment.ParsePhone(typed, c.Account.Country); play.Phone == "" {
			return play, fault.Invalid("phone", lang.T("Give a phone number, such as %s.",
				"Indiquez un numéro de téléphone, comme %s.").With(string(payment.ExamplePhone(c.Account.Country))))
		}
	}
	return play, nil
}

var thousands = regexp.MustCompile(`[.,](\d{3})\b`)

// typedAmount reads "12 500", "12.500 FCFA" or "KES 1,500.50". A mark before three digits groups them, except in a
// currency that has three decimals.
func typedAmount(text string, c payment.Currency) (payment.Money, error) {
	text = strings.NewReplacer(c.Symbol(), "", string(c), "").Replace(strings.ToUpper(strings.Join(strings.Fields(text), "")))
	if c.Digits() < 3 {
		text = thousands.ReplaceAllString(text, "$1")
	}
	return payment.ParseMoney(strings.ReplaceAll(text, ",", "."), c)
}
