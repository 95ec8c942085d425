package server

import "github.com/pokea-gateway/pokea/app/report"

func (s *Server) wireReports() error {
	s.Reports = &report.Store{DB: s.DB, Reconcile: s.Reconcile}
	s.Ledger.Followers = append(s.Ledger.Followers, s.Reports)
	s.chores["figures"] = s.Reports.Fold
	return nil
}
