package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

// splitSteps cuts a provider's steps at the first that needs a callback URL, which exists only once the connection
// does. The URL's host alone is known beforehand.
func splitSteps(spec *provider.Spec) (first, later []lang.Text) {
	i := slices.IndexFunc(spec.Steps, func(step lang.Text) bool {
		return strings.Contains(step.EN, "URL") && !strings.Contains(step.EN, "callback host")
	})
	if i < 0 {
		return spec.Steps, nil
	}
	return spec.Steps[:i], spec.Steps[i:]
}
