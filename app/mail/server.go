package mail

import (
	"cmp"
	"errors"
	"net"
	"net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// smtpTimeout bounds connecting, and then each message.
const smtpTimeout = 20 * time.Second

// A Server is the SMTP server that takes Pokea's mail, and the address that the mail is from.
type Server struct {
	From mail.Address

	host     string
	port     int
	tlsFirst bool // as opposed to STARTTLS
	login    *url.Userinfo
}

// ParseServer reads smtp://user:password@host:587 or smtps://…:465. Its error quotes nothing of the URL.
func ParseServer(text string) (*Server, error) {
	wrong := errors.New("use the form smtp://user:password@host:587 (STARTTLS) or smtps://user:password@host:465, " +
		"with signs in the password percent-encoded; or unset it, and Pokea sends no mail")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(text, "?#") {
		return nil, wrong
	}
	usual, known := map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	if !known || err != nil || port == 0 {
		return nil, wrong
	}
	return &Server{host: strings.ToLower(u.Hostname()), port: int(port), tlsFirst: u.Scheme == "smtps", login: u.User}, nil
}

// String keeps the password out of logs.
func (s *Server) String() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

// client speaks in clear only to this machine: the links in the mail are as secret as the password.
func (s *Server) client() (*gomail.Client, error) {
	options := []gomail.Option{gomail.WithPort(s.port), gomail.WithTimeout(smtpTimeout), gomail.WithoutNoop()}
	auth := gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover)
	switch {
	case s.tlsFirst:
		options = append(options, gomail.WithSSL())
	case s.host == "localhost" || net.ParseIP(s.host).IsLoopback():
		options, auth = append(options, gomail.WithTLSPolicy(gomail.NoTLS)), gomail.WithSMTPAuth(gomail.SMTPAuthPlainNoEnc)
	default:
		options = append(options, gomail.WithTLSPolicy(gomail.TLSMandatory))
	}
	if s.login != nil {
		password, _ := s.login.Password()
		options = append(options, auth, gomail.WithUsername(s.login.Username()), gomail.WithPassword(password))
	}
	return gomail.NewClient(s.host, options...)
}

// compose gives every attempt at one letter the same Message-ID, so that a mailbox can drop a repeat.
func (s *Server) compose(l letter, key string, at time.Time) (*gomail.Msg, error) {
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(&s.From)
	m.Subject(l.Subject)
	m.SetDateWithValue(at)
	m.SetMessageIDWithValue(key + s.From.Address[strings.LastIndex(s.From.Address, "@"):])
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	m.SetBodyString(gomail.TypeTextPlain, l.Body)
	return m, m.To(l.To)
}
