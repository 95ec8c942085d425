// Package outbound makes every HTTP client that dials an address a user supplied. Its guard looks at the
// address after DNS, at the moment of dialling, so a name that changes its answer gains nothing.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// Timeout bounds a whole request, from DNS to the last byte read.
const Timeout = 15 * time.Second

// MaxURL is the longest URL taken, in characters.
const MaxURL = 2048

// The guard's refusals.
var (
	ErrPrivateAddress = errors.New("the address is private, and outside POKEA_ALLOW_NETWORKS")
	ErrPlainHTTP      = errors.New("live traffic must use HTTPS, unless it stays inside POKEA_ALLOW_NETWORKS")
)

// A Guard decides which addresses may be dialled.
type Guard struct {
	allowed []netip.Prefix
	public  *ssrf.Guardian
}

// NewGuard returns a Guard that allows public addresses and the given networks.
func NewGuard(allowed []netip.Prefix) *Guard {
	return &Guard{allowed: allowed, public: ssrf.New(ssrf.WithAnyPort())}
}

// Unguarded returns a Guard that allows every address, for a URL typed by the person whose machine dials it.
func Unguarded() *Guard {
	return NewGuard([]netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")})
}

// Permit judges one address. exposed says that live traffic would cross it unencrypted.
func (g *Guard) Permit(address netip.Addr, exposed bool) error {
	address = address.Unmap().WithZone("")
	switch {
	case slices.ContainsFunc(g.allowed, func(network netip.Prefix) bool { return network.Contains(address) }):
		return nil
	case g.public.SafeAddr(address) != nil:
		return ErrPrivateAddress
	case exposed:
		return ErrPlainHTTP
	}
	return nil
}

// CheckURL tidies a typed URL, and refuses at once one that can be seen never to work. It resolves no name:
// the verdict that counts is given when dialling.
func (g *Guard) CheckURL(field, text string, live bool) (string, error) {
	text, err := fault.Line(field, text, MaxURL)
	if err != nil {
		return "", err
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || !validPort(u.Port()) {
		return "", fault.Invalid(field, lang.T(
			"Give a full address, such as https://shop.example/hook.", "Indiquez une adresse complète, comme https://boutique.example/hook."))
	}
	if u.User != nil {
		return "", fault.Invalid(field, lang.T(
			"Leave the user name and password out of the address.", "Retirez l’identifiant et le mot de passe de l’adresse."))
	}
	exposed := live && u.Scheme == "http"
	address, literal := netip.ParseAddr(u.Hostname())
	switch {
	case literal == nil:
		err = g.Permit(address, exposed)
	case strings.EqualFold(u.Hostname(), "localhost") && g.Permit(netip.IPv6Loopback(), exposed) != nil:
		err = g.Permit(netip.AddrFrom4([4]byte{127, 0, 0, 1}), exposed)
	case exposed && len(g.allowed) == 0:
		err = ErrPlainHTTP
	}
	switch {
	case errors.Is(err, ErrPrivateAddress):
		return "", fault.Invalid(field, lang.T(
			"This address is private. Use a public one, or have the operator add its network to POKEA_ALLOW_NETWORKS.",
			"Cette adresse est privée. Utilisez une adresse publique, ou faites ajouter son réseau à POKEA_ALLOW_NETWORKS."))
	case err != nil:
		return "", fault.Invalid(field, lang.T("In live mode the address must start with https://.", "En mode réel, l’adresse doit commencer par https://."))
	}
	u.Fragment = ""
	return u.String(), nil
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && port > 0
}

// Options shape a client.
type Options struct {
	Live     bool
	IPv4Only bool
	// Certificates are PEM roots to trust beside the system's.
	Certificates string
}

// Client returns a client that obeys the guard, follows no redirect, uses no proxy and gives up after [Timeout].
func (g *Guard) Client(o Options) (*http.Client, error) {
	secure := g.transport(o, false)
	if o.Certificates != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("load the system's certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM([]byte(o.Certificates)) {
			return nil, errors.New("no PEM certificate found")
		}
		secure.TLSClientConfig.RootCAs = roots
	}
	return &http.Client{
		Transport:     byScheme{secure: secure, plain: g.transport(o, o.Live)},
		Timeout:       Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

func (g *Guard) transport(o Options, exposed bool) *http.Transport {
	dialer := &net.Dialer{Timeout: Timeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.Permit(target.Addr(), exposed)
	}}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if o.IPv4Only {
				network = "tcp4"
			}
			return dialer.DialContext(ctx, network, address)
		},
		TLSClientConfig:        &tls.Config{MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    Timeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    256,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// byScheme keeps plain and encrypted connections apart, as the guard judges them differently.
type byScheme struct{ secure, plain *http.Transport }

func (t byScheme) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "https" {
		return t.secure.RoundTrip(r)
	}
	return t.plain.RoundTrip(r)
}

func (t byScheme) CloseIdleConnections() {
	t.secure.CloseIdleConnections()
	t.plain.CloseIdleConnections()
}
