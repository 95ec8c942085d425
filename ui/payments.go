package ui

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/tenants"
)

const maxPaymentSearch = 255

func paymentRoutes() []Route {
	return []Route{
		get("/payments", tenants.View, listPayments),
		get("/payments.csv", tenants.Export, exportPayments).audited("payments.export"),
		get("/payments/:id", tenants.View, showPayment),
		post("/payments/:id/check", tenants.Operate, "payment.check", checkPayment),
		get("/deliveries", tenants.View, listDeliveries),
		post("/deliveries", tenants.Operate, "delivery.replay", replayChosen),
		get("/deliveries/replay", tenants.Operate, offerReplay),
		post("/deliveries/replay", tenants.Operate, "delivery.replay", replayPeriod),
		get("/deliveries/progress", tenants.View, showReplay),
		get("/deliveries/:id", tenants.View, showDelivery),
	}
}

// A paymentList is the payments that the URL asks for.
type paymentList struct {
	connections []*connection.Connection
	criteria    []criterion
	filter      ledger.Filter
	page        database.Page[payment.Payment]
}

// readPaymentFilter takes the parameters of GET /v1/payments. The list can be drawn even if they are refused.
func readPaymentFilter(r *request) (list *paymentList, err error) {
	list = &paymentList{}
	if list.connections, err = r.Connections.List(r.ctx, r.Scope); err != nil {
		return list, err
	}
	list.criteria = paymentCriteria(r, list.connections)
	if utf8.RuneCountInString(r.query("q")) > maxPaymentSearch {
		return list, fault.TooLong("q", maxPaymentSearch)
	}
	if err := checkCriteria(list.criteria); err != nil {
		return list, err
	}
	list.filter = ledger.Filter{
		Text: r.query("q"), Country: r.Shop.Country, Currency: r.Shop.Currency,
		Kind: payment.Kind(r.code("kind")), Status: payment.Status(r.code("status")), Figure: ledger.Figure(r.code("figure")),
		Provider: payment.ProviderID(r.code("provider")), Connection: id.Parse[payment.ConnectionID](r.code("connection")),
	}
	list.filter.Period, err = period.Parse(r.query("from"), r.query("to"), r.Shop.Zone())
	return list, err
}

func paymentCriteria(r *request, connections []*connection.Connection) []criterion {
	status := r.criterion("status", r.T("payments.status"))
	for _, s := range []payment.Status{
		payment.Succeeded, payment.Pending, payment.Failed, payment.Cancelled, payment.Expired, payment.Mismatched, payment.Reversed,
	} {
		status.offer(string(s), r.status(s))
	}
	kind := r.criterion("kind", r.T("payments.kind"))
	kind.options[0].Label = r.T("payments.kind_default")
	for _, k := range []payment.Kind{payment.KindPayment, payment.KindRefund, payment.KindPayout} {
		kind.offer(string(k), r.T("payments.kind."+string(k)))
	}
	figure := r.criterion("figure", r.T("payments.figure"))
	for _, f := range []ledger.Figure{ledger.FigureDuplicates, ledger.FigureLate, ledger.FigureLost, ledger.FigureUnconfirmed} {
		figure.offer(string(f), r.T("payments.figure."+string(f)))
	}
	account, from := r.criterion("connection", r.T("payments.connection")), r.criterion("provider", r.T("payments.provider"))
	for _, c := range connections {
		account.offer(c.ID.String(), c.Title())
		from.offer(string(c.Spec().ID), c.Spec().Name)
	}
	// A deleted connection still has payments.
	if asked := id.Parse[payment.ConnectionID](account.Value); !asked.IsZero() {
		account.offer(asked.String(), r.T("payments.connection_deleted"))
	}
	if p, known := r.Providers.Find(payment.ProviderID(from.Value)); known {
		from.offer(from.Value, p.Spec().Name)
	}
	return append(r.periodCriteria(r.query), status, kind, from, account, figure)
}

func listPayments(r *request) error {
	list, err := readPaymentFilter(r)
	if err == nil {
		list.page, err = r.Ledger.Payments(r.ctx, r.Scope, list.filter, r.paging())
	}
	if err != nil {
		return r.invalid(err, paymentsPage(r, list))
	}
	if bare := unpunctuated(list.filter.Text); len(list.page.Data) == 0 && bare != list.filter.Text {
		return r.redirect(r.here("q", bare))
	}
	return r.render(paymentsPage(r, list))
}

// unpunctuated drops what comes along when a receipt is copied from a sentence, as in an SMS. A reference may really
// end in a full stop, so it is for a search that has found nothing.
func unpunctuated(search string) string {
	return cmp.Or(strings.Trim(search, `.,;:!?"'«»“”() `+"\u00a0\u202f"), search)
}

// source names the connection that a payment came through.
func (list *paymentList) source(r *request, p *payment.Payment) string {
	if i := slices.IndexFunc(list.connections, func(c *connection.Connection) bool { return c.ID == p.Connection }); i >= 0 {
		return list.connections[i].Title()
	}
	return r.providerName(p.Provider)
}

// paymentName is what a merchant knows a payment by.
func paymentName(p *payment.Payment) string {
	return cmp.Or(p.OrderReference(), providersID(p), p.ID.String())
}

// providersID is the provider's id that the payer is likeliest to quote.
func providersID(p *payment.Payment) string {
	return cmp.Or(string(p.Receipt), string(p.TransactionID))
}

// paymentOddities lists what was unusual about a payment's callbacks.
func paymentOddities(r *request, p *payment.Payment) string {
	var labels []string
	note := func(f ledger.Figure, holds bool) {
		if holds {
			labels = append(labels, r.T("payments.figure."+string(f)))
		}
	}
	note(ledger.FigureDuplicates, p.Heard.Repeated)
	note(ledger.FigureLate, p.Late())
	note(ledger.FigureLost, p.Heard.Count == 0 && p.Status == payment.Succeeded)
	note(ledger.FigureUnconfirmed, p.Unconfirmed() && p.Status != payment.Succeeded)
	return strings.Join(labels, " · ")
}

// spacedPhone groups a number's digits as its country does.
func spacedPhone(phone payment.Phone) string {
	number, err := phonenumbers.Parse(string(phone), "")
	if err != nil {
		return string(phone)
	}
	return strings.ReplaceAll(phonenumbers.Format(number, phonenumbers.INTERNATIONAL), " ", "\u00a0")
}
