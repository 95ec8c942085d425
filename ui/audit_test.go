package ui

import (
	"testing"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/tenants"
)

func TestTheAuditLogHasWordsForEveryAction(t *testing.T) {
	t.Parallel()
	r := &request{Lang: lang.French}
	for _, route := range Routes() {
		if action := tenants.Action(route.Action); route.audits() && r.deed(action) == route.Action {
			t.Errorf(`%s %s: add "audit.did.%s" to locales/audit.*.toml`, route.Method, route.Path, action)
		}
	}
}
