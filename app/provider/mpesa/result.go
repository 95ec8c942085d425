package mpesa

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A result answers a payout (B2C), a reversal or a Transaction Status request. No field says which.
type result struct {
	ResultType, ResultCode, ResultDesc      provider.Text
	OriginatorConversationID, TransactionID provider.Text
	ResultParameters                        struct{ ResultParameter provider.OneOrMany[item] }
	ReferenceData                           provider.Optional[struct{ ReferenceItem provider.OneOrMany[item] }]
}

func (r *result) value(key string) string { return valueOf(r.ResultParameters.ResultParameter, key) }

// read passes on as a notice whatever it cannot be sure of.
func (r *result) read(account provider.Account) (provider.Reading, error) {
	done := r.ResultCode == "0"
	// A failure has no parameters, and only the address of Safaricom's own queue shows what it answers.
	fromB2C := strings.Contains(valueOf(r.ReferenceData.Value.ReferenceItem, "QueueTimeoutURL"), "/b2cresults/")
	switch {
	case cmp.Or(r.ResultType, "0") != "0" || r.ResultCode == "": // More is to come.
	case r.value("OriginalTransactionID") != "":
		if done {
			return r.reversal(account), nil
		}
	case r.value("TransactionStatus") != "":
		if done {
			return r.status(account)
		}
	case r.OriginatorConversationID != "" && (fromB2C || r.value("TransactionReceipt") != ""):
		return r.payout()
	}
	return provider.Reading{Type: "result", Notice: true}, nil
}

// reversal carries no amount or time: those in the body are the reversal's own.
func (r *result) reversal(account provider.Account) provider.Reading {
	o := &payment.Observation{Kind: payment.KindPayment, Status: payment.Reversed}
	if o.Receipt = receiptOf(r.value("OriginalTransactionID")); o.Receipt == "" {
		return provider.Reading{Type: "reversal.result", Notice: true}
	}
	if isOurs(account, r.value("CreditPartyPublicName")) && !isOurs(account, r.value("DebitPartyPublicName")) {
		o.Kind = payment.KindPayout // The money came back to the merchant.
	}
	return provider.Reading{Type: "reversal.result", Observation: o}
}

func (r *result) payout() (provider.Reading, error) {
	o := &payment.Observation{Kind: payment.KindPayout, Status: payment.Failed}
	o.TransactionID = payment.TransactionID(r.OriginatorConversationID)
	var err error
	if r.ResultCode == "0" {
		o.Status, o.Receipt = payment.Succeeded, receiptOf(cmp.Or(r.value("TransactionReceipt"), string(r.TransactionID)))
		o.Payer = partyOf(r.value("ReceiverPartyPublicName"))
		o.PaidAt = provider.ParseTime("02.01.2006 15:04:05", r.value("TransactionCompletedDateTime"), nairobi)
		o.Amount, err = optionalAmount(r.value("TransactionAmount"))
	} else {
		o.Reason = string(cmp.Or(r.ResultDesc, r.ResultCode))
	}
	return provider.Reading{Type: "b2c.result", Observation: o}, err
}

var transactionStatuses = map[string]payment.Status{
	"Completed": payment.Succeeded, "Cancelled": payment.Cancelled, "Declined": payment.Failed, "Expired": payment.Expired,
}

// status reads the answer to a Transaction Status request, which may be about any movement on the account. So
// it makes no new payment, and money that left the account is never read as money in.
func (r *result) status(account provider.Account) (provider.Reading, error) {
	reading := provider.Reading{Type: "status.result", Notice: true}
	words := r.value("TransactionStatus")
	o := &payment.Observation{Kind: payment.KindPayment, Status: cmp.Or(transactionStatuses[words], payment.Pending)}
	o.Receipt = receiptOf(r.value("ReceiptNo"))
	debited, credited := r.parties()
	switch {
	case debited != "" && !isOurs(account, debited):
		if credited != "" && !isOurs(account, credited) {
			return reading, nil // The receipt is real, and for money paid to someone else.
		}
		o.Placement, o.Payer = payment.PlaceIfKnown, partyOf(debited)
	case debited != "" && strings.Contains(strings.ToLower(r.value("ReasonType")), "business payment"):
		o.Kind, o.TransactionID = payment.KindPayout, payment.TransactionID(r.value("OriginatorConversationID"))
		if o.Status != payment.Succeeded {
			o.Receipt = ""
		}
	default:
		return reading, nil
	}
	if o.TransactionID == "" && o.Receipt == "" {
		return reading, nil
	}
	var err error
	if o.Status == payment.Succeeded {
		o.PaidAt = provider.ParseTime(stampLayout, r.value("FinalisedTime"), nairobi)
		o.Amount, err = optionalAmount(r.value("Amount"))
	} else if o.Status.Final() {
		if o.Reason = words; o.Kind == payment.KindPayout {
			o.Status = payment.Failed // A payout has no other way to fail.
		}
	}
	reading.Observation = o
	return reading, err
}

// parties reads the two sides of a status result. Both have the key DebitPartyName, and the second is the one credited.
func (r *result) parties() (debited, credited string) {
	const key = "DebitPartyName"
	items := r.ResultParameters.ResultParameter
	first := slices.IndexFunc(items, func(it item) bool { return it.Key == key })
	return valueOf(items, key), valueOf(items[first+1:], key)
}

// partyOf reads "254700000104 - DALILA MFANO".
func partyOf(text string) payment.Payer {
	number, name, _ := strings.Cut(text, "-")
	return payment.Payer{Phone: phoneOf(number), Name: strings.TrimSpace(name)}
}

// isOurs reports whether a party, such as "600123 - EXAMPLE TRADERS LTD", is the merchant.
func isOurs(account provider.Account, party string) bool {
	number, _, _ := strings.Cut(party, "-")
	return slices.Contains(shortcodes(account.Settings), strings.TrimSpace(number))
}
