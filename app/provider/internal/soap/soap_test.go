package soap_test

import (
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/provider/internal/soap"
)

func TestElementsAreFoundHoweverTheyAreSpelt(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`<?xml version="1.0" encoding="utf-16"?><s:Envelope><x:status> 0 </x:status></s:Envelope>`: "0",
		"\uFEFF<Envelope><a>r\xe9ussi</a><status><![CDATA[0]]></status></Envelope>":                "0",
		`<Envelope><status>0</status><status>92</status><status>0</status></Envelope>`:             "",
	} {
		if got, err := soap.Parse([]byte(body)); err != nil || got["status"] != want {
			t.Errorf("%q: got %v, %v", body, got, err)
		}
	}
}

func TestOnlyAWholeEnvelopeIsRead(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"", "<html><status>0</status></html>", "<Envelope><status>0</status>",
		`<!DOCTYPE e [<!ENTITY x "0">]><Envelope><status>&x;</status></Envelope>`,
		"<Envelope>" + strings.Repeat("<a>", 40) + strings.Repeat("</a>", 40) + "</Envelope>",
	} {
		if got, err := soap.Parse([]byte(body)); err == nil {
			t.Errorf("%q was read as %v", body, got)
		}
	}
}
