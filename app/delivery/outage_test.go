package delivery_test

import (
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/delivery"
)

func TestEndpointsOfOneRegisteredDomainGoTogether(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"https://awa.agence.example/hook?token=secret": "agence.example",
		"https://Keur.Agence.example.:8443/":           "agence.example",
		"https://www.duka.co.ke/hook":                  "duka.co.ke",
		"https://duka.vercel.app/hook":                 "duka.vercel.app",
		"http://127.0.0.1:3000/hook":                   "127.0.0.1:3000",
		"http://[::1]:3000/hook":                       "[::1]:3000",
		"http://localhost:3000/hook":                   "localhost:3000",
	} {
		apptest.Equal(t, url, delivery.Domain(url), want)
	}
}
