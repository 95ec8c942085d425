package config

import (
	"cmp"
	"errors"
	netmail "net/mail"

	"github.com/pokea-gateway/pokea/app/mail"
)

func readMail(env *environment) *mail.Server {
	if env.get("POKEA_SMTP_URL") == "" {
		return nil
	}
	server, from := read(env, "POKEA_SMTP_URL", mail.ParseServer), read(env, "POKEA_MAIL_FROM", parseFrom)
	if server != nil {
		server.From = from
	}
	return server
}

func parseFrom(text string) (netmail.Address, error) {
	from, err := netmail.ParseAddress(text)
	if err != nil {
		return netmail.Address{}, errors.New("with POKEA_SMTP_URL, give the address that mail is from, " +
			"such as pokea@shop.example or Pokea <pokea@shop.example>")
	}
	return netmail.Address{Name: cmp.Or(from.Name, "Pokea"), Address: from.Address}, nil
}
