// Package app gathers Pokea's services, so that the API, the pages and the worker call the same functions.
// Package server builds them.
package app

import (
	"log/slog"
	"time"

	"github.com/pokea-gateway/pokea/app/alert"
	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/gap"
	"github.com/pokea-gateway/pokea/app/ingress"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/poll"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/report"
	"github.com/pokea-gateway/pokea/app/retention"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/simulate"
	"github.com/pokea-gateway/pokea/tenants"
)

// Services are all that Pokea can do.
type Services struct {
	PublicURL string
	Proxies   edge.Proxies
	Log       *slog.Logger
	Now       func() time.Time
	Box       *secret.Box
	Providers provider.Catalog

	Tenants     *tenants.Store
	Connections *connection.Store
	Ledger      *ledger.Ledger
	Ingress     *ingress.Service
	Deliveries  *delivery.Store
	Polls       *poll.Service
	Simulator   *simulate.Simulator
	Gaps        *gap.Store
	Reconcile   *reconcile.Service
	Reports     *report.Store
	Alerts      *alert.Service
	Operator    *operator.Service
	Retention   *retention.Service
	Mail        *mail.Sender
	Limits      *limit.Limiter
}
