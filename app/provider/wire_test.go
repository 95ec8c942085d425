package provider_test

import (
	"encoding/json"
	"testing"

	"github.com/pokea-gateway/pokea/app/provider"
)

func TestTextKeepsAValueAsItWasWritten(t *testing.T) {
	t.Parallel()
	read := func(value string) (provider.Text, error) {
		body := struct{ Amount provider.Text }{"stale"}
		err := json.Unmarshal([]byte(`{"amount": `+value+`}`), &body)
		return body.Amount, err
	}
	for value, want := range map[string]provider.Text{
		`12345678901234567891`: "12345678901234567891", `100.10`: "100.10", `1E2`: "1E2", `true`: "true", `null`: "",
		`"null"`: "null", `"caf\u00e9 \"A\""`: `café "A"`, "\"caf\xe9\"": "caf\uFFFD",
	} {
		if got, err := read(value); got != want || err != nil {
			t.Errorf("%s gave %q (%v), want %q", value, got, err, want)
		}
	}
	for _, value := range []string{`{"value": 5}`, `[5]`} {
		if got, err := read(value); err == nil {
			t.Errorf("%s gave %q, want an error", value, got)
		}
	}
}
