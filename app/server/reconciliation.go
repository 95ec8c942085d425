package server

import "github.com/pokea-gateway/pokea/app/reconcile"

func (s *Server) wireReconciliation() error {
	s.Reconcile = &reconcile.Service{
		DB: s.DB, Box: s.Box, Connections: s.Connections, Ledger: s.Ledger, Polls: s.Polls, Gaps: s.Gaps, Log: s.Log, Now: s.Now,
	}
	s.Gaps.Reconsider = s.Reconcile.Reconsider
	s.chores["reconciliation"], s.chores["listings"], s.chores["statements"] = s.Reconcile.Schedule, s.Reconcile.List, s.Reconcile.Import
	return nil
}
