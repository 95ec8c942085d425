package apptest

import (
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	netmail "net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/server"
)

// mailboxPassword is what a Mailbox asks of its clients.
const mailboxPassword = "postmaster-password"

// A Mailbox is an SMTP server on loopback that keeps all it is sent.
//
//	box := apptest.NewMailbox(t)
//	gw := apptest.New(t, box.Option)
//	link := box.Next("awa@example.com").Link()
type Mailbox struct {
	Addr string

	tb      testing.TB
	refusal atomic.Int64
	mu      sync.Mutex
	mails   []Mail
	read    map[string]int
}

// A Mail is a message as its reader sees it.
type Mail struct {
	To, Subject, Body string
	Header            netmail.Header
}

var linkPattern = regexp.MustCompile(`https?://\S+`)

// Link returns the first URL in the body.
func (m Mail) Link() string { return linkPattern.FindString(m.Body) }

// NewMailbox starts a Mailbox.
func NewMailbox(tb testing.TB) *Mailbox {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(tb, err)
	box := &Mailbox{Addr: listener.Addr().String(), tb: tb, read: map[string]int{}}
	s := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{box: box}, nil }))
	s.AllowInsecureAuth = true
	go func() { _ = s.Serve(listener) }() // It ends with its listener.
	tb.Cleanup(func() { _ = listener.Close() })
	return box
}

// Option is the [Option] that has a Gateway send its mail here.
func (b *Mailbox) Option(o *server.Options) {
	var err error
	o.SMTP, err = mail.ParseServer("smtp://pokea:" + mailboxPassword + "@" + b.Addr)
	Must(b.tb, err)
	o.SMTP.From = netmail.Address{Name: "Pokea", Address: "pokea@example.com"}
}

// Next waits for the first mail to an address that Next has not yet returned.
func (b *Mailbox) Next(to string) Mail {
	b.tb.Helper()
	b.mu.Lock()
	index := b.read[to]
	b.read[to]++
	b.mu.Unlock()
	Eventually(b.tb, "mail to "+to, func() bool { return len(b.To(to)) > index })
	return b.To(to)[index]
}

// To returns all the mail that an address has had so far. Call [Gateway.DrainMail] before counting it.
func (b *Mailbox) To(address string) []Mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.mails), func(m Mail) bool { return m.To != address })
}

// Refuse answers every recipient with an SMTP code, such as 451 or 550. With 0, mail is taken again.
func (b *Mailbox) Refuse(code int) { b.refusal.Store(int64(code)) }

// DrainMail waits until no mail is due or under way.
func (g *Gateway) DrainMail() {
	g.tb.Helper()
	Eventually(g.tb, "the outbox to be empty", func() bool {
		return g.Count(`SELECT count(*) FROM outbox WHERE due_at <= $1`, g.Clock.Now()) == 0
	})
}

type mailSession struct {
	box      *Mailbox
	signedIn bool
	to       []string
}

func (s *mailSession) Reset()                 { s.to = nil }
func (*mailSession) Logout() error            { return nil }
func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		if s.signedIn = password == mailboxPassword; !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if code := s.box.refusal.Load(); code != 0 {
		return &smtp.SMTPError{Code: int(code), Message: "No mail for " + to}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := netmail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err != nil {
		return err
	}
	s.box.mu.Lock()
	defer s.box.mu.Unlock()
	for _, to := range s.to {
		s.box.mails = append(s.box.mails,
			Mail{To: to, Subject: subject, Body: strings.ReplaceAll(string(body), "\r\n", "\n"), Header: message.Header})
	}
	return nil
}
