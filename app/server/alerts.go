package server

import "github.com/pokea-gateway/pokea/app/alert"

func (s *Server) wireAlerts() error {
	s.Alerts = &alert.Service{
		DB: s.DB, Ledger: s.Ledger, Tenants: s.Tenants, Reports: s.Reports, Mail: s.Mail, Providers: s.Providers,
		PublicURL: s.PublicURL, Now: s.Now,
	}
	s.chores["alerts"] = s.Alerts.Watch
	if s.Mail.Enabled() {
		s.chores["summaries"] = s.Alerts.Summarise
	}
	return nil
}
