package delivery_test

import (
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/lang"
)

func TestEveryFailureHasItsOwnCauseAndARemedy(t *testing.T) {
	t.Parallel()
	for want, attempt := range map[string]delivery.Attempt{
		"(TLS)": {Failure: "tls"}, "within 15 seconds": {Failure: "timeout"}, "(DNS)": {Failure: "dns"}, "refused the connection": {Failure: "refused"},
		"may not call": {Failure: "blocked"}, "broke": {Failure: "connection"},
		"another address (308)": {Failure: "redirect", Status: 308}, "gone (410)": {Failure: "gone", Status: 410},
		"refused access (419)": {Failure: "status", Status: 419}, "this URL (405)": {Failure: "status", Status: 405},
		"too many requests (429)": {Failure: "status", Status: 429}, "rejected the event (400)": {Failure: "status", Status: 400},
		"overloaded (521)": {Failure: "status", Status: 521}, "of its own (500)": {Failure: "status", Status: 500},
	} {
		d := attempt.Diagnose()
		if !strings.Contains(d.Cause.EN, want) {
			t.Errorf("got %q, want %q", d.Cause.EN, want)
		}
		for _, text := range []lang.Text{d.Cause, d.Remedy} {
			if text.EN == "" || text.FR == "" || strings.Contains(text.EN+text.FR, "%") {
				t.Errorf("%s: %+v", want, text)
			}
		}
	}
}
