package statement

import (
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/payment"
)

// A field is what a column holds.
type field int

const (
	transactionID field = iota
	receipt
	date  // with or without the time of day
	clock // the time of day, where it stands apart
	gross
	net
	credit
	debit
	fee
	currency
	status
	reference
	phone
	name
	party // "number - name"
	movement
	details
	linked   // the receipt that a reversal reverses
	hallmark // a column that only tells the layout from another
	fieldCount
)

// A layout is one way of setting out a statement: a provider's, or a user's Mapping.
type layout struct {
	name     string // empty for a mapping
	provider string // a provider id, or what the ids of a family start with
	columns  map[field][]string
	required []field
	// rules say what a row is: the first that fits decides, and a row that none fits is SkipUnknownType.
	rules []rule
	paid  []string // the statuses that mean paid, if not the usual ones
	// sideAccounts are accounts of the same owner in which payments do not land.
	sideAccounts []string
	// failuresAreIncoming says that a failed payment may show its amount as a debit.
	failuresAreIncoming bool
}

type flow int

const (
	eitherWay flow = iota
	moneyIn
	moneyOut
)

// A rule fits a row whose money goes its way and whose field has one of its phrases, if it has any.
type rule struct {
	flow    flow
	field   field
	phrases []string

	kind     payment.Kind
	reverses bool
	skip     Skip
}

func says(phrases ...string) []string { return phrases }

// portalRules serve M-Pesa and Moov, whose portals export alike.
func portalRules(own ...rule) []rule {
	return append([]rule{
		{flow: moneyOut, field: details, phrases: says("charge", "charges"), skip: SkipCharge},
		{field: details, phrases: says("charge reversal", "reversal of charge"), skip: SkipUnknownType},
		{flow: moneyOut, field: details, phrases: says("reversal"), kind: payment.KindPayment, reverses: true},
		{flow: moneyOut, field: movement, phrases: says("reversal"), kind: payment.KindPayment, reverses: true},
		{field: details, phrases: says("reversal"), kind: payment.KindPayout, reverses: true},
		{field: movement, phrases: says("reversal"), kind: payment.KindPayout, reverses: true},
		{field: details, phrases: append(says("utility account", "merchant account", "deposit of funds"), sideAccounts...), skip: SkipTransfer},
	}, own...)
}

var (
	sideAccounts = says("working account", "mmf account", "settlement account", "charges paid account")

	payments    = rule{flow: moneyIn, kind: payment.KindPayment}
	withdrawals = rule{flow: moneyOut, skip: SkipWithdrawal}
)

// layouts are tried in order: Moov's columns include those that M-Pesa requires.
var layouts = []*layout{
	{
		name: "Moov Money", provider: "moov",
		columns: map[field][]string{
			receipt: {"Receipt No."}, date: {"Completion Time"}, details: {"Details"}, status: {"Transaction Status"},
			currency: {"Currency"}, credit: {"Paid In"}, debit: {"Withdrawn"}, movement: {"Reason Type"},
			party: {"Opposite Party"}, linked: {"Linked Transaction ID"}, hallmark: {"Opposite Party", "Remark"},
		},
		required: []field{receipt, date, status, credit, movement, hallmark},
		rules: portalRules(
			rule{flow: moneyIn, field: movement, phrases: says("payment"), kind: payment.KindPayment},
			withdrawals,
		),
	},
	{
		name: "M-Pesa", provider: "mpesa",
		columns: map[field][]string{
			receipt: {"Receipt No."}, date: {"Completion Time"}, details: {"Details"}, status: {"Transaction Status"},
			currency: {"Currency"}, credit: {"Paid In"}, debit: {"Withdrawn"}, movement: {"Reason Type"},
			party: {"Other Party Info"}, linked: {"Linked Transaction ID"}, reference: {"A/C No."},
		},
		required:     []field{receipt, date, details, status, credit},
		sideAccounts: sideAccounts,
		rules: portalRules(
			rule{flow: moneyOut, field: details, phrases: says("business payment", "salary payment", "promotion payment"), kind: payment.KindPayout},
			payments, withdrawals,
		),
	},
	{
		name: "Orange Money", provider: "orange",
		columns: map[field][]string{
			receipt: {"Référence"}, date: {"Date"}, clock: {"Heure"}, movement: {"Service"}, status: {"Statut"},
			credit: {"Crédit"}, debit: {"Débit"}, phone: {"N° de Compte #2"}, party: {"N° de Compte"},
		},
		required:            []field{receipt, date, clock, movement, status, credit, debit},
		failuresAreIncoming: true,
		rules: []rule{
			{flow: moneyIn, field: movement, phrases: says("merchant payment"), kind: payment.KindPayment},
			withdrawals,
		},
	},
	{
		name: "Wave", provider: "wave",
		columns: map[field][]string{
			date: {"Horodatage"}, receipt: {"Identifiant de transaction"}, movement: {"Type de transaction"},
			net: {"Montant net"}, gross: {"Montant brut"}, fee: {"Frais"}, currency: {"Devise"},
			name: {"Nom de contrepartie"}, phone: {"Numéro de téléphone de contrepartie"},
			reference: {"Référence client"}, transactionID: {"Identifiant de session API"},
		},
		required: []field{date, receipt, movement, net, fee},
		rules: []rule{
			{field: movement, phrases: says("refund"), kind: payment.KindRefund},
			{flow: moneyIn, field: movement, phrases: says("reversal"), kind: payment.KindPayout, reverses: true},
			{field: movement, phrases: says("reversal"), kind: payment.KindPayment, reverses: true},
			{field: movement, phrases: says("sweep"), skip: SkipTransfer},
			{flow: moneyIn, field: movement, phrases: says("api checkout", "merchant payment", "b2b payment", ""), kind: payment.KindPayment},
			{flow: moneyOut, field: movement, phrases: says("api payout", "bulk payment", "b2b payment"), kind: payment.KindPayout},
			withdrawals,
		},
	},
}

func (l *layout) checkProvider(provider payment.ProviderID) error {
	if family, _, _ := strings.Cut(string(provider), "-"); family != l.provider {
		return fault.Invalid("file", otherProvider.With(l.name, provider))
	}
	return nil
}

// ruleFor says what a row is.
func (l *layout) ruleFor(e *entry, way flow) rule {
	var texts [fieldCount]string
	texts[movement], texts[details] = words(e.text(movement)), words(e.text(details))
	// Details go on with names and with what the payer typed, which could be any word.
	for _, end := range says(" from ", " to ", " by ", " acc ") {
		if i := strings.Index(texts[details], end); i >= 0 {
			texts[details] = texts[details][:i]
		}
	}
	for _, r := range l.rules {
		if (r.flow == eitherWay || r.flow == way) && (r.phrases == nil || hasPhrase(texts[r.field], r.phrases)) {
			return r
		}
	}
	return rule{skip: SkipUnknownType}
}

// statuses are the usual words, as [words] spells them.
var statuses = func() map[string]payment.Status {
	all := map[string]payment.Status{}
	for meaning, list := range map[payment.Status]string{
		payment.Succeeded: "completed,complete,success,successful,succeeded,paid,succes,reussi,reussie,paye,payee,termine,terminee",
		payment.Failed:    "failed,failure,declined,rejected,refused,cancelled,canceled,echec,echoue,echouee,refuse,refusee,rejete,rejetee,annule,annulee",
		payment.Expired:   "expired,expire,expiree",
		payment.Reversed:  "reversed",
		payment.Pending:   "pending,initiated,processing,in progress,en attente,en cours",
	} {
		for word := range strings.SplitSeq(list, ",") {
			all[word] = meaning
		}
	}
	return all
}()
