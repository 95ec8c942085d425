package server

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/pokea-gateway/pokea/app/report"
)

func (s *Server) wireReports() error {
	s.Reports = &report.Store{DB: s.DB, Reconcile: s.Reconcile}
	s.Ledger.Followers = append(s.Ledger.Followers, s.Reports)
	s.chores["figures"] = s.Reports.Fold
	return nil
}

// WithClock opens a second Server on the same data, for the demo to play its past on. Its commits do not wait for
// the disk.
func (s *Server) WithClock(ctx context.Context, now func() time.Time) (*Server, error) {
	address, err := url.Parse(s.options.DatabaseURL)
	if err != nil {
		return nil, errors.New("the demo's database has no URL")
	}
	query := address.Query()
	query.Set("synchronous_commit", "off")
	address.RawQuery = query.Encode()
	options := s.options
	options.Now, options.DatabaseURL = now, address.String()
	return Open(ctx, options)
}
