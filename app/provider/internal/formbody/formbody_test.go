package formbody_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/provider/internal/formbody"
)

func TestAFormReadsAsTheObjectThatItsBracketsSpell(t *testing.T) {
	t.Parallel()
	for form, want := range map[string]string{
		"a[b][c]=1&a%5Bd%5D=x+y&e.f=\n": `{"a":{"b":{"c":"1"},"d":"x y"},"e.f":""}`,
		"a=1&a[b]=2":                    `{"a":{"b":"2"}}`,
		"a=%zz&b=2":                     `{"b":"2"}`,
		"\r\n{\"a\":1}":                 `{"a":1}`,
	} {
		var got json.RawMessage
		if err := formbody.Decode([]byte(form), &got); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v; want %s", form, got, err, want)
		}
	}
}

func TestEndlessBracketsAreNotFollowed(t *testing.T) {
	t.Parallel()
	var got json.RawMessage
	err := formbody.Decode([]byte("a"+strings.Repeat("[b]", 50_000)+"=1"), &got)
	if depth := strings.Count(string(got), "{"); err != nil || depth != 16 {
		t.Errorf("got depth %d, %v", depth, err)
	}
}
