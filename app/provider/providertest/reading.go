package providertest

import (
	"encoding/json"
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// checkReading asserts what must hold of any reading of any bytes.
func checkReading(t *testing.T, receiver provider.Receiver, account provider.Account, callback *provider.Callback) {
	t.Helper()
	_, _ = receiver.Verify(account, callback)
	for _, proof := range []payment.Proof{payment.BySignature, payment.BySecretURL, payment.Unproven} {
		reading, err := receiver.Read(account, callback, proof)
		if err != nil {
			continue
		}
		if reading.Notice && !json.Valid(callback.Body) {
			t.Errorf("a body that is not JSON is passed on as a notice")
		}
		o := reading.Observation
		if o == nil || o.Clean() != nil {
			continue
		}
		if o.Proof != payment.Unproven && o.Proof != proof {
			t.Errorf("proof %q was raised to %q", proof, o.Proof)
		}
		if o.Amount.Minor < 0 || o.Amount.Minor > payment.MaxMinor || o.Amount.Minor != 0 && !o.Amount.Known() {
			t.Errorf("amount %+v is out of range", o.Amount)
		}
	}
}
