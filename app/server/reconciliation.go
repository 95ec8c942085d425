package server

import "github.com/pokea-gateway/pokea/app/reconcile"

func (s *Server) wireReconciliation() error {
	s.Reconcile = &reconcile.Service{DB: s.DB}
	return nil
}
