package server

import (
	"context"
	"time"

	"github.com/pokea-gateway/pokea/app/report"
)

func (s *Server) wireReports() error {
	s.Reports = &report.Store{DB: s.DB, Reconcile: s.Reconcile}
	s.Ledger.Followers = append(s.Ledger.Followers, s.Reports)
	s.chores["figures"] = s.Reports.Fold
	return nil
}

// WithClock opens a second Server on the same data, for the demo to play its past on.
func (s *Server) WithClock(ctx context.Context, now func() time.Time) (*Server, error) {
	options := s.options
	options.Now = now
	return Open(ctx, options)
}
