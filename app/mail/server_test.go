package mail

import (
	"testing"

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
