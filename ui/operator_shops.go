package ui

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/limit"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/tenants"
)

// shopExports bounds the costliest thing that a free account can ask for.
var shopExports = limit.Rule{Name: "shop exports", Count: 10, Per: time.Hour}

func hostedShopPath(tenant payment.TenantID) string { return "/operator/shops/" + tenant.String() }

// onHostedShop is forOperator for a page about any one tenant.
func onHostedShop(handle func(*request, operator.Shop) error) func(*request) error {
	return forOperator(func(r *request) error {
		shop, err := r.Operator.Shop(r.ctx, id.Parse[payment.TenantID](r.param("id")))
		if err != nil {
			return err
		}
		return handle(r, shop)
	})
}

// auditHosted writes what the operator did in the log of the shop concerned, which is not the current one.
func auditHosted(r *request, shop operator.Shop, action tenants.Action) error {
	return r.Tenants.Audit(r.ctx, payment.Scope{Tenant: shop.ID, Live: true}, r.actor(), action, shop.Name)
}

// changedHosted answers a form on a tenant's page.
func changedHosted(r *request, shop operator.Shop, action tenants.Action, err error) error {
	if err != nil {
		return r.invalid(err, hostedShopPage(r, shop))
	}
	if err := auditHosted(r, shop, action); err != nil {
		return err
	}
	return r.done(hostedShopPath(shop.ID), r.T("common.saved"))
}

func listHostedShops(r *request) error {
	shops, err := r.Operator.Shops(r.ctx, r.query("q"), r.paging())
	if err != nil {
		return err
	}
	return r.render(hostedShopsPage(r, shops))
}

func showHostedShop(r *request, shop operator.Shop) error { return r.render(hostedShopPage(r, shop)) }

func setShopQuota(r *request, shop operator.Shop) (err error) {
	var quota operator.Size
	if typed := strings.TrimSpace(r.field("quota")); typed != "" {
		quota, err = operator.ParseSize("quota", typed)
	}
	if err == nil {
		err = r.Operator.SetQuota(r.ctx, shop.ID, quota)
	}
	return changedHosted(r, shop, "operator.quota", err)
}

func suspendShop(r *request, shop operator.Shop) error {
	return changedHosted(r, shop, "operator.suspend", r.Operator.Suspend(r.ctx, shop.ID, r.field("reason")))
}

func reinstateShop(r *request, shop operator.Shop) error {
	return changedHosted(r, shop, "operator.reinstate", r.Operator.Reinstate(r.ctx, shop.ID))
}

func exportHostedShop(r *request, shop operator.Shop) error {
	if err := auditHosted(r, shop, "operator.export"); err != nil {
		return err
	}
	return downloadShop(r, shop.Tenant)
}

func exportOwnShop(r *request) error {
	if err := r.Limits.Take(r.ctx, shopExports.For(limit.ID(r.Shop.ID))); err != nil {
		return err
	}
	return downloadShop(r, r.Shop)
}

func downloadShop(r *request, shop tenants.Tenant) error {
	service, name := r.Operator, "pokea-"+shop.ID.String()+"-"+r.Now().In(shop.Zone()).Format(time.DateOnly)+".zip"
	return edge.Download(r.c, r.Log, name, "application/zip", func(ctx context.Context, w io.Writer) error { return service.Export(ctx, shop, w) })
}

func eraseHostedShop(r *request, shop operator.Shop) error {
	if err := r.Operator.Erase(r.ctx, shop.Tenant, r.field("name"), r.Session.User.ID); err != nil {
		return r.invalid(err, hostedShopPage(r, shop))
	}
	return r.done("/operator/shops", r.T("data.erased", "Name", shop.Name))
}

func showShopData(r *request) error {
	shop, err := r.Operator.Shop(r.ctx, r.Shop.ID)
	if err != nil {
		return err
	}
	return r.render(shopDataPage(r, shop))
}

func eraseOwnShop(r *request) error {
	if err := r.Operator.Erase(r.ctx, r.Shop, r.field("name"), r.Session.User.ID); err != nil {
		return r.showAgain(err, showShopData)
	}
	next := "/shops"
	if len(r.Shops) == 1 && !isOperator(r) {
		next = "/signin"
	}
	return r.done(next, r.T("data.erased", "Name", r.Shop.Name))
}
