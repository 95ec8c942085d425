package server

import (
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
)

func (s *Server) wireAccounts() error {
	s.Limits = &limit.Limiter{DB: s.DB, Box: s.Box, Now: s.Now}
	s.Mail = &mail.Sender{Server: s.options.SMTP, DB: s.DB, Box: s.Box, Limits: s.Limits, Log: s.Log, Now: s.Now}
	s.Tenants.Mail, s.Tenants.PublicURL = s.Mail, s.PublicURL
	s.chores["limits"] = s.Limits.Purge
	s.chores["sessions"] = s.Tenants.PurgeExpired
	if s.Mail.Enabled() {
		s.chores["mail"] = s.Mail.SendDue
	}
	return nil
}
