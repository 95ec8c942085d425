package ui

import "github.com/pokea-gateway/pokea/app/payment"

func (r *request) showSimulated(p payment.Payment) error {
	r.subject = p.ID.String()
	return r.done("/payments/"+p.ID.String(), r.T("checklist.sent"))
}
