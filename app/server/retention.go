package server

import "github.com/pokea-gateway/pokea/app/retention"

func (s *Server) wireRetention() error {
	s.Retention = &retention.Service{DB: s.DB, Ledger: s.Ledger, Now: s.Now}
	s.chores["retention"] = s.Retention.PurgeDue
	return nil
}
