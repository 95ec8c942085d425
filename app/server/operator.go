package server

import (
	"context"

	"github.com/pokea-gateway/pokea/app/operator"
)

func (s *Server) wireOperator() error {
	s.Operator = &operator.Service{
		DB: s.DB, Tenants: s.Tenants, Connections: s.Connections, Ledger: s.Ledger, Ingress: s.Ingress, Deliveries: s.Deliveries,
		Gaps: s.Gaps, Alerts: s.Alerts, Reports: s.Reports, PublicURL: s.PublicURL, Log: s.Log, Now: s.Now,
	}
	s.Tenants.SignUpOpen = func(ctx context.Context) (bool, error) {
		settings, err := s.Operator.Settings(ctx)
		return settings.OpenSignUp, err
	}
	s.Ingress.Full = s.Operator.Full
	s.chores["storage"], s.chores["erasures"] = s.Operator.Measure, s.Operator.EraseDue
	return nil
}
