package mpesa

import (
	"cmp"
	"errors"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A push is the outcome of an STK prompt. The callback and STK Query give the same fields, but only the
// callback has the metadata.
type push struct {
	CheckoutRequestID      payment.TransactionID
	ResultCode, ResultDesc provider.Text
	CallbackMetadata       struct{ Item provider.OneOrMany[item] }
}

// pushStatuses are the known result codes. The wording of each varies, and is never relied on.
var pushStatuses = map[provider.Text]payment.Status{
	"0": payment.Succeeded, "4999": payment.Pending, "1032": payment.Cancelled, "1037": payment.Expired, "1019": payment.Expired,
	"1": payment.Failed, "2": payment.Failed, "3": payment.Failed, "4": payment.Failed, "8": payment.Failed, "17": payment.Failed,
	"1001": payment.Failed, "1025": payment.Failed, "2001": payment.Failed, "2028": payment.Failed, "8006": payment.Failed,
	"9999": payment.Failed, "SFC_IC0003": payment.Failed,
}

// outcome gives the status otherwise to a code that is not known.
func (p *push) outcome(otherwise payment.Status) (payment.Observation, error) {
	if p.CheckoutRequestID == "" || p.ResultCode == "" {
		return payment.Observation{}, errors.New("the push result has no CheckoutRequestID or no ResultCode")
	}
	o := payment.Observation{Kind: payment.KindPayment, Status: cmp.Or(pushStatuses[p.ResultCode], otherwise)}
	if o.TransactionID = p.CheckoutRequestID; o.Status.Final() && o.Status != payment.Succeeded {
		o.Reason = string(cmp.Or(p.ResultDesc, p.ResultCode))
	}
	return o, nil
}

func (p *push) read(account provider.Account, proof payment.Proof) (provider.Reading, error) {
	o, err := p.outcome(payment.Failed)
	o.StatusIsHint = canQueryPush(account) && proof != payment.ByPerson
	if items := p.CallbackMetadata.Item; o.Status == payment.Succeeded {
		o.Receipt = receiptOf(valueOf(items, "MpesaReceiptNumber"))
		o.Payer.Phone = phoneOf(valueOf(items, "PhoneNumber"))
		o.PaidAt = provider.ParseTime(stampLayout, valueOf(items, "TransactionDate"), nairobi)
		o.Amount, err = optionalAmount(valueOf(items, "Amount"))
	}
	return provider.Reading{Type: "stk.result", Observation: &o}, err
}
