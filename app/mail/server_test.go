package mail

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	gomail "github.com/wneessen/go-mail"
)

func TestOnlyThisMachineIsSpokenToInClear(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]gomail.TLSPolicy{
		"smtp://a:b@LOCALHOST:25": gomail.NoTLS, "smtp://127.0.0.1": gomail.NoTLS, "smtp://[::1]": gomail.NoTLS,
		"smtp://a:b@mail.example:25": gomail.TLSMandatory, "smtp://10.0.0.1": gomail.TLSMandatory,
		"smtp://a:b@localhost.mail.example": gomail.TLSMandatory, "smtps://a:b@127.0.0.1": gomail.TLSMandatory,
	} {
		server, err := ParseServer(url)
		if err != nil {
			t.Fatal(err)
		}
		if client, err := server.client(); err != nil || client.TLSPolicy() != want.String() {
			t.Errorf("%s is not %s (%v)", url, want, err)
		}
	}
}

// doorman is an SMTP session that only notes the password.
type doorman struct {
	smtp.Session
	heard *atomic.Value
}

func (doorman) Reset()                   {}
func (doorman) Logout() error            { return nil }
func (doorman) AuthMechanisms() []string { return []string{sasl.Plain} }

func (d doorman) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		d.heard.Store(password)
		return nil
	}), nil
}

func TestThePasswordIsHeardOnlyOverTrustedTLS(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil) // for its certificate, which names example.com
	defer certified.Close()
	trust := &tls.Config{ServerName: "example.com", RootCAs: certified.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
	for name, c := range map[string]struct {
		scheme           string
		offered, trusted *tls.Config
		want             any
	}{
		"no STARTTLS":                         {"smtp", nil, trust, nil},
		"STARTTLS and an unknown certificate": {"smtp", certified.TLS, nil, nil},
		"STARTTLS and a trusted certificate":  {"smtp", certified.TLS, trust, "p@ss"},
		"smtps to a port in clear":            {"smtps", nil, trust, nil},
		"smtps and an unknown certificate":    {"smtps", certified.TLS, nil, nil},
		"smtps and a trusted certificate":     {"smtps", certified.TLS, trust, "p@ss"},
	} {
		var heard atomic.Value
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		address := listener.Addr().String()
		remote := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return doorman{heard: &heard}, nil }))
		remote.TLSConfig, remote.AllowInsecureAuth, remote.ErrorLog = c.offered, true, log.New(io.Discard, "", 0)
		if c.scheme == "smtps" && c.offered != nil {
			listener = tls.NewListener(listener, c.offered)
		}
		go func() { _ = remote.Serve(listener) }()

		server, _ := ParseServer("smtps://pokea:p%40ss@" + address)
		client, _ := server.client()
		if c.scheme == "smtp" { // Only a name that is not this machine's gets STARTTLS, and it is led here.
			server, _ = ParseServer("smtp://pokea:p%40ss@example.com")
			client, _ = server.client()
			_ = gomail.WithDialContextFunc(func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) })(client)
		}
		_ = client.SetTLSConfig(c.trusted) // nil leaves the system's roots
		if err := client.DialWithContext(t.Context()); heard.Load() != c.want || (err == nil) != (c.want != nil) {
			t.Errorf("with %s the server heard %v (%v)", name, heard.Load(), err)
		}
		_ = remote.Close()
	}
}
