package ingress

import (
	"testing"

	"github.com/pokea-gateway/pokea/app/payment"
)

func TestTheDictionaryThatStoredCallbacksNeedIsUnchanged(t *testing.T) {
	if got := payment.Digest(string(fieldNames)); got != "3c304d24b1447122ff154b4ec43d07a058fe2acedd9f578da8c598a778219bf7" {
		t.Errorf("its digest is now %s: callbacks already stored could not be read", got)
	}
}
