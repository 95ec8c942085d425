package mail_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/server"
)

const link = "https://pay.shop.example/password/ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func alertTo(address string) mail.Message {
	return mail.Message{Kind: mail.Alert, To: address, Subject: "Échec", Body: "Voilà :\n.\n" + link + "\n"}
}

func TestMailIsSealedUntilOneOfSeveralWorkersSendsIt(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	gw.Restart(server.Web)
	for range 10 {
		apptest.Must(t, gw.Mail.Send(t.Context(), alertTo("awa@example.com")))
	}
	undone := errors.New("undone")
	err := gw.DB.Gorm.Transaction(func(tx *gorm.DB) error {
		return errors.Join(gw.Mail.SendIn(tx, alertTo("awa@example.com")), undone)
	})
	apptest.Equal(t, "the transaction's error", err.Error(), "undone")
	apptest.Equal(t, "sealed mails", gw.Count(`SELECT count(*) FROM outbox WHERE encode(sealed, 'escape') !~ 'example'`), 10)

	gw.Sibling(server.Worker)
	gw.Sibling(server.Worker)
	gw.DrainMail()
	apptest.Equal(t, "mails", len(box.To("awa@example.com")), 10)
	got := box.Next("awa@example.com")
	apptest.Equal(t, "mail", got.Header.Get("From")+got.Subject+got.Body, `"Pokea" <pokea@example.com>`+"ÉchecVoilà :\n.\n"+link+"\n")
	apptest.Equal(t, "link", got.Link(), link)
}

func TestALinkDoesNotWaitBehindAlerts(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	gw.Restart(server.Web)
	apptest.Must(t, gw.Mail.Send(t.Context(), alertTo("awa@example.com")))
	apptest.Must(t, gw.Mail.Send(t.Context(), mail.Message{Kind: mail.Reset, To: "awa@example.com", Subject: "Reset"}))
	apptest.Must(t, gw.Mail.SendDue(t.Context()))
	apptest.Equal(t, "order", box.Next("awa@example.com").Subject+", "+box.Next("awa@example.com").Subject, "Reset, Échec")
}

func TestMailIsRetriedUntilItIsRefusedForGoodOrTooOld(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)
	gw.Logs.Forbid(link, "awa@example.com")
	attempt := func(code int, after time.Duration, wantLeft int) {
		t.Helper()
		box.Refuse(code)
		if gw.Clock.Advance(after); after == 0 {
			apptest.Must(t, gw.Mail.Send(t.Context(), alertTo("awa@example.com")))
		}
		gw.DrainMail()
		apptest.Equal(t, "mails left", gw.Count(`SELECT count(*) FROM outbox`), wantLeft)
	}
	attempt(451, 0, 1)
	attempt(451, 30*time.Second, 1)
	attempt(0, 59*time.Second, 1)
	attempt(0, time.Second, 0)
	attempt(550, 0, 0)
	attempt(451, 0, 1)
	attempt(451, 72*time.Hour, 0)
	apptest.Equal(t, "mails", len(box.To("awa@example.com")), 1)
}

func TestUsersCannotAbuseMail(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	gw := apptest.New(t, box.Option)

	t.Run("their text stays text in headers", func(t *testing.T) {
		m := alertTo("awa@example.com")
		m.Subject = "Shop\r\nBcc: eve@example.com =?utf-8?q?x?= " + strings.Repeat("x", 1000)
		apptest.Must(t, gw.Mail.Send(t.Context(), m))
		got := box.Next("awa@example.com")
		if !strings.HasPrefix(got.Subject, "Shop Bcc: eve@example.com = ?utf-8?q?x?= x") || len([]rune(got.Subject)) != mail.MaxSubject || got.Header.Get("Bcc") != "" {
			t.Errorf("the header is %q", got.Header)
		}
		for _, to := range []string{"", "a@example.com, b@example.com", "a@example.com\r\nBcc: b@example.com", "A <a@example.com>"} {
			apptest.Equal(t, "refusal of "+to, fault.Is(gw.Mail.Send(t.Context(), alertTo(to)), fault.KindInvalid), true)
		}
	})

	t.Run("a tenant and a mailbox each have a share", func(t *testing.T) {
		accepted := func(pattern string) (n int) {
			for tenant := gw.Shop("SN").Tenant.ID; ; n++ {
				err := gw.Mail.Send(t.Context(), mail.Message{Kind: mail.Invitation, Tenant: tenant, To: fmt.Sprintf(pattern, n)})
				if fault.Is(err, fault.KindLimited) {
					return n
				}
				apptest.Must(t, err)
			}
		}
		apptest.Equal(t, "invitations to one mailbox", accepted("ali+%d@example.com"), 10)
		apptest.Equal(t, "more from another tenant", accepted("ali+more%d@example.com"), 0)
		apptest.Equal(t, "invitations from one tenant", accepted("guest%d@example.com"), 50)
		apptest.Must(t, gw.Mail.Send(t.Context(), alertTo("ali@example.com")))
	})
}
