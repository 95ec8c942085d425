package outbound_test

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/outbound"
)

var (
	strict   = outbound.NewGuard(nil)
	loopback = outbound.NewGuard([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")})
)

// serve starts a loopback server with httptest's Start or StartTLS.
func serve(t *testing.T, start func(*httptest.Server), handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(server)
	t.Cleanup(server.Close)
	return server
}

func get(ctx context.Context, guard *outbound.Guard, o outbound.Options, url string) (status int, err error) {
	client, err := guard.Client(o)
	if err != nil {
		return 0, err
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestGuardPermitsOnlyPublicAndAllowedAddresses(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"0.0.0.0", "127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.1.1", "224.0.0.1", "255.255.255.255",
		"::", "::1", "fe80::1%eth0", "fd00::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::",
	} {
		if err := loopback.Permit(netip.MustParseAddr(text), false); !errors.Is(err, outbound.ErrPrivateAddress) {
			t.Errorf("%s gives %v", text, err)
		}
	}
	for _, text := range []string{"41.90.0.1", "::ffff:41.90.0.1", "2c0f:fe38::1"} {
		address := netip.MustParseAddr(text)
		if secure, plain := strict.Permit(address, false), strict.Permit(address, true); secure != nil || !errors.Is(plain, outbound.ErrPlainHTTP) {
			t.Errorf("%s gives %v, and %v for live traffic in clear", text, secure, plain)
		}
	}
	if err := loopback.Permit(netip.MustParseAddr("::ffff:127.0.0.1"), true); err != nil {
		t.Errorf("an allowed address gives %v", err)
	}
}

func TestTypedURLIsTidiedOrRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		guard       *outbound.Guard
		live        bool
		typed, want string
	}{
		{strict, true, " HTTPS://shop.example/hook?a=1#top\n", "https://shop.example/hook?a=1"},
		{strict, false, "http://shop.example", "http://shop.example"},
		{loopback, true, "http://localhost:9000/", "http://localhost:9000/"},
		{strict, true, "http://shop.example", ""},
		{strict, false, "http://localhost:9000", ""},
		{strict, false, "http://LocalHost:9000", ""},
		{strict, false, "https://[::1]/", ""},
		{strict, false, "https://shop.example:99999/", ""},
		{strict, false, "https://user:password@shop.example", ""},
		{strict, false, "shop.example/hook", ""},
		{strict, false, "ftp://shop.example", ""},
		{strict, false, "https://shop.example/" + strings.Repeat("a", outbound.MaxURL), ""},
	} {
		got, err := c.guard.CheckURL("url", c.typed, c.live)
		if got != c.want || fault.Is(err, fault.KindInvalid) != (c.want == "") {
			t.Errorf("%.50q gives %q (%v), want %q", c.typed, got, err, c.want)
		}
	}
}

func TestPrivateAddressIsRefusedWhenDiallingEvenBehindAName(t *testing.T) {
	t.Parallel()
	server := serve(t, (*httptest.Server).Start, func(http.ResponseWriter, *http.Request) { t.Error("the server was reached") })
	for _, url := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
		if _, err := get(t.Context(), strict, outbound.Options{}, url); outbound.Classify(err) != outbound.FailureBlocked {
			t.Errorf("%s gives %v", url, err)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	target := serve(t, (*httptest.Server).Start, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	server := serve(t, (*httptest.Server).Start, http.RedirectHandler(target.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if status, err := get(t.Context(), loopback, outbound.Options{Live: true}, server.URL); status != http.StatusTemporaryRedirect {
		t.Errorf("got %d (%v)", status, err)
	}
}

func TestCertificateIsTrustedOnlyWhenGiven(t *testing.T) {
	t.Parallel()
	server := serve(t, (*httptest.Server).StartTLS, http.NotFound)
	if _, err := get(t.Context(), loopback, outbound.Options{}, server.URL); outbound.Classify(err) != outbound.FailureTLS {
		t.Errorf("an unknown certificate gives %v", err)
	}
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if status, err := get(t.Context(), loopback, outbound.Options{Certificates: string(root)}, server.URL); status != http.StatusNotFound {
		t.Errorf("a given certificate gives %d (%v)", status, err)
	}
	if _, err := loopback.Client(outbound.Options{Certificates: "not PEM"}); err == nil {
		t.Error("text that holds no certificate was taken")
	}
}

func TestFailuresAreNamedWithoutTheURL(t *testing.T) {
	t.Parallel()
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	silent := serve(t, (*httptest.Server).Start, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	rude := serve(t, (*httptest.Server).Start, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	failure := func(ctx context.Context, url string) error {
		_, err := get(ctx, loopback, outbound.Options{}, url+"/hook?token=hunter2")
		return err
	}
	// The local end of an open connection is a port of ours on which nothing listens.
	conn, err := net.Dial("tcp", rude.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	unknown := &net.DNSError{Name: "shop.example", Server: "127.0.0.1:53", Err: "no such host"}

	for want, err := range map[outbound.Failure]error{
		outbound.FailureTimeout:    failure(impatient, silent.URL),
		outbound.FailureConnection: failure(t.Context(), rude.URL),
		outbound.FailureTLS:        failure(t.Context(), strings.Replace(rude.URL, "http", "https", 1)),
		outbound.FailureRefused:    failure(t.Context(), "http://"+conn.LocalAddr().String()),
		outbound.FailureDNS:        &url.Error{URL: "https://shop.example/?token=hunter2", Err: &net.OpError{Op: "dial", Err: unknown}},
	} {
		words := outbound.Describe(err)
		if got := outbound.Classify(err); got != want || strings.Contains(words, "hunter2") || strings.Contains(words, "127.0.0.1") {
			t.Errorf("%v is %s and reads %q, want %s", err, got, words, want)
		}
	}
}

func TestRetryAfterIsReadAndBounded(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": 24 * time.Hour,
		"Sat, 02 Jan 2027 10:00:30 GMT": 30 * time.Second, "Sat, 02 Jan 2027 09:00:00 GMT": 0, "Fri, 31 Dec 9999 23:59:59 GMT": 24 * time.Hour,
	} {
		if got := outbound.RetryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q gives %v, want %v", value, got, want)
		}
	}
}
