// Package providertest helps a provider's package test itself, on its samples and against its fake.
package providertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/provider"
)

// Sample returns a file of the calling package's testdata folder.
func Sample(tb testing.TB, name string) []byte {
	tb.Helper()
	body, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return body
}

// Client returns a client whose base_url is a loopback server that runs api.
func Client(tb testing.TB, p provider.Provider, account provider.Account, api http.Handler) *provider.Client {
	tb.Helper()
	server := httptest.NewServer(api)
	tb.Cleanup(server.Close)
	settings := provider.Settings{provider.BaseURL: server.URL}
	for name, value := range account.Settings {
		if name != provider.BaseURL {
			settings[name] = value
		}
	}
	account.Settings = settings
	return &provider.Client{
		Account: account, Spec: p.Spec(), HTTP: onlyTo{server}, Tokens: &tokens{}, Now: time.Now,
		CallbackURLs: map[string]string{"result": server.URL + "/c/result", "timeout": server.URL + "/c/timeout"},
	}
}

// onlyTo refuses, without dialling, any request that is not for the test's own server.
type onlyTo struct{ server *httptest.Server }

func (o onlyTo) Do(r *http.Request) (*http.Response, error) {
	if r.URL.Host != o.server.Listener.Addr().String() {
		return nil, provider.Fail(provider.CauseUnavailable, "the request ignores base_url: "+r.URL.Host)
	}
	return o.server.Client().Do(r)
}

type tokens struct{ kept string }

func (t *tokens) Token(ctx context.Context, refused string, fetch func(context.Context) (provider.Token, error)) (string, error) {
	if t.kept != "" && t.kept != refused {
		return t.kept, nil
	}
	token, err := fetch(ctx)
	t.kept = token.Value
	return t.kept, err
}

// Answer returns a handler that gives one answer to every request.
func Answer(status int, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}
}

// Sales are a fake provider's books, in memory. The zero value is ready to use.
type Sales struct {
	mu    sync.RWMutex
	sales []provider.Sale
	byKey map[string][]int
}

// Put records a sale, or the new state of the one with the same serial.
func (s *Sales) Put(sale provider.Sale) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.byKey[string(sale.TransactionID)] {
		if s.sales[i].Serial == sale.Serial {
			s.sales[i] = sale
			return
		}
	}
	if s.byKey == nil {
		s.byKey = map[string][]int{}
	}
	keys := []string{string(sale.TransactionID), string(sale.Receipt), sale.Reference}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if key != "" {
			s.byKey[key] = append(s.byKey[key], len(s.sales))
		}
	}
	s.sales = append(s.sales, sale)
}

// Find implements provider.Sales.
func (s *Sales) Find(_ context.Context, key string) []provider.Sale {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []provider.Sale
	for _, i := range s.byKey[key] {
		found = append(found, s.sales[i])
	}
	return found
}

// Between implements provider.Sales.
func (s *Sales) Between(_ context.Context, from, to time.Time) []provider.Sale {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []provider.Sale
	for _, sale := range s.sales {
		if !sale.At.Before(from) && sale.At.Before(to) {
			found = append(found, sale)
		}
	}
	slices.SortStableFunc(found, func(a, b provider.Sale) int { return a.At.Compare(b.At) })
	return found
}

// Fuzz feeds a provider's callback reader with mutations of the samples in testdata. It skips the signature,
// which a fuzzer cannot forge, so that the parser behind it is reached.
func Fuzz(f *testing.F, p provider.Provider, account provider.Account) {
	f.Helper()
	receiver, ok := p.(provider.Receiver)
	if !ok {
		f.Fatalf("%s takes no callbacks", p.Spec().ID)
	}
	routes := append(slices.Clone(p.Spec().Callbacks.Routes), "")
	samples, _ := filepath.Glob(filepath.Join("testdata", "*.*"))
	for _, path := range samples {
		if name := filepath.Base(path); !strings.HasPrefix(name, "vectors") {
			f.Add(Sample(f, name), "t=1,v1=00")
		}
	}
	f.Fuzz(func(t *testing.T, body []byte, header string) {
		for _, route := range routes {
			callback := &provider.Callback{Route: route, Header: http.Header{}, Body: body}
			for _, name := range p.Spec().Callbacks.Headers {
				callback.Header.Set(name, header)
			}
			checkReading(t, receiver, account, callback)
		}
		if redactor, ok := p.(provider.Redactor); ok {
			redactor.Redact(body)
		}
	})
}
