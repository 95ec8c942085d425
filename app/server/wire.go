package server

import (
	"context"

	"github.com/pokea-gateway/pokea/app"
	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider/all"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/app/retention"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/tenants"
)

// wire builds the services that carry a payment from its provider to its merchant, then the rest.
func (s *Server) wire(box *secret.Box) error {
	o, db := s.options, s.DB
	guard := outbound.NewGuard(o.AllowNetworks)
	deliveries, err := delivery.NewStore(db, box, guard, s.redis.reminders, o.Now)
	if err != nil {
		return err
	}
	s.Services = &app.Services{
		PublicURL: o.PublicURL, Proxies: o.TrustedProxies, Log: o.Log, Now: o.Now, Box: box, Providers: all.Providers(),
		Tenants: tenants.New(db, box, o.Now), Ledger: &ledger.Ledger{DB: db, Box: box, Now: o.Now}, Deliveries: deliveries,
	}
	s.Connections = &connection.Store{
		DB: db, Box: box, Tenants: s.Tenants, Providers: s.Providers, Guard: guard, PublicURL: o.PublicURL, Now: o.Now,
	}
	s.intake = ledger.NewIntake(s.Ledger, o.Log)
	s.Ingress = &ingress.Service{
		Connections: s.Connections, Ledger: s.Ledger, Intake: s.intake, Box: box, Log: o.Log, Now: o.Now, Patience: o.Patience,
	}
	s.Simulator = &simulate.Simulator{
		DB: db, Connections: s.Connections, Ledger: s.Ledger, Ingress: s.Ingress, Now: o.Now,
		Check: func(ctx context.Context, p *payment.Payment) error {
			_, err := s.Polls.Check(ctx, p)
			return err
		},
	}
	s.Polls = &poll.Service{
		DB: db, Box: box, Guard: guard, Queue: s.redis.reminders, Connections: s.Connections, Ledger: s.Ledger, Log: o.Log, Now: o.Now,
		StandIn: s.Simulator.StandIn,
	}
	s.Gaps = &gap.Store{DB: db, Ledger: s.Ledger, Connections: s.Connections}
	s.Ledger.Followers = []ledger.Follower{s.Deliveries, s.Polls, s.Gaps}
	s.chores = map[string]func(context.Context) error{
		"deadlines": func(ctx context.Context) error { return s.Ledger.ReviewDue(ctx, s.Connections) },
	}
	s.wireBooks()
	s.wirePeople()
	for _, name := range o.Without {
		delete(s.chores, name)
	}
	return nil
}

// wireBooks adds what checks, sums up and purges payments.
func (s *Server) wireBooks() {
	s.Reconcile = &reconcile.Service{
		DB: s.DB, Box: s.Box, Connections: s.Connections, Ledger: s.Ledger, Polls: s.Polls, Gaps: s.Gaps, Log: s.Log, Now: s.Now,
		GiveWay: s.intake.GiveWay,
	}
	s.Gaps.Reconsider = s.Reconcile.Reconsider
	s.chores["reconciliation"], s.chores["listings"], s.chores["statements"] = s.Reconcile.Schedule, s.Reconcile.List, s.Reconcile.Import

	s.Reports = &report.Store{DB: s.DB, Reconcile: s.Reconcile}
	s.Ledger.Followers = append(s.Ledger.Followers, s.Reports)
	s.chores["figures"] = s.Reports.Fold

	s.Retention = &retention.Service{DB: s.DB, Ledger: s.Ledger, Now: s.Now, GiveWay: s.intake.GiveWay}
	s.chores["retention"] = s.Retention.PurgeDue
}

// wirePeople adds what serves users and the operator.
func (s *Server) wirePeople() {
	s.Limits = &limit.Limiter{DB: s.DB, Box: s.Box, Now: s.Now}
	s.Mail = &mail.Sender{Server: s.options.SMTP, DB: s.DB, Box: s.Box, Limits: s.Limits, Log: s.Log, Now: s.Now}
	s.Tenants.Mail, s.Tenants.PublicURL = s.Mail, s.PublicURL
	s.chores["limits"] = s.Limits.Purge
	s.chores["sessions"] = s.Tenants.PurgeExpired
	if s.Mail.Enabled() {
		s.chores["mail"] = s.Mail.SendDue
	}

	s.Alerts = &alert.Service{
		DB: s.DB, Ledger: s.Ledger, Tenants: s.Tenants, Reports: s.Reports, Mail: s.Mail, Providers: s.Providers,
		PublicURL: s.PublicURL, Now: s.Now,
	}
	s.chores["alerts"] = s.Alerts.Watch
	if s.Mail.Enabled() {
		s.chores["summaries"] = s.Alerts.Summarise
	}

	s.Operator = &operator.Service{
		DB: s.DB, Tenants: s.Tenants, Connections: s.Connections, Ledger: s.Ledger, Ingress: s.Ingress, Deliveries: s.Deliveries,
		Gaps: s.Gaps, Alerts: s.Alerts, Reports: s.Reports, PublicURL: s.PublicURL, Log: s.Log, Now: s.Now,
	}
	s.Tenants.SignUpOpen = func(ctx context.Context) (bool, error) {
		settings, err := s.Operator.Settings(ctx)
		return settings.OpenSignUp, err
	}
	s.Ingress.Full, s.Reconcile.Full = s.Operator.Full, s.Operator.Full
	s.chores["storage"], s.chores["erasures"] = s.Operator.Measure, s.Operator.EraseDue
}
