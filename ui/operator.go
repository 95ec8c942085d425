package ui

import (
	"cmp"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/tenants"
)

func operatorRoutes() []Route {
	return []Route{
		get("/operator/setup/:token", Anyone, showOperatorSetup),
		post("/operator/setup/:token", Anyone, "operator.appoint", setUpOperator),
		get("/operator/join/:token", Anyone, showJoin),
		post("/operator/join/:token", Anyone, "operator.admit", admitInvited),

		get("/operator", SignedIn, forOperator(showInstallationHealth)),
		get("/operator/settings", SignedIn, forOperator(func(r *request) error { return showInstallation(r, "") })),
		post("/operator/settings", SignedIn, "operator.configure", forOperator(configureInstallation)),
		post("/operator/invitations", SignedIn, "operator.invite", forOperator(inviteToSignUp)),
		post("/operator/invitations/:id/withdraw", SignedIn, "operator.withdraw", forOperator(withdrawSignUpLink)),

		get("/operator/shops", SignedIn, forOperator(listHostedShops)),
		get("/operator/shops/:id", SignedIn, onHostedShop(showHostedShop)),
		post("/operator/shops/:id/quota", SignedIn, "operator.quota", onHostedShop(setShopQuota)),
		post("/operator/shops/:id/suspend", SignedIn, "operator.suspend", onHostedShop(suspendShop)),
		post("/operator/shops/:id/reinstate", SignedIn, "operator.reinstate", onHostedShop(reinstateShop)),
		get("/operator/shops/:id/export.zip", SignedIn, onHostedShop(exportHostedShop)).audited("operator.export"),
		post("/operator/shops/:id/erase", SignedIn, "operator.erase", onHostedShop(eraseHostedShop)),

		get("/settings/data", tenants.Administer, showShopData),
		get("/settings/data/export.zip", tenants.Administer, exportOwnShop).audited("shop.export"),
		post("/settings/data/erase", tenants.Administer, "shop.erase", eraseOwnShop),
	}
}

// isOperator reports whether the menu leads to the operator's pages.
func isOperator(r *request) bool {
	is, err := r.Operator.Is(r.ctx, r.Session.User.ID)
	return is && err == nil
}

// forOperator hides a page from everyone else.
func forOperator(handle func(*request) error) func(*request) error {
	return func(r *request) error {
		if is, err := r.Operator.Is(r.ctx, r.Session.User.ID); err != nil {
			return err
		} else if !is {
			return fault.ErrNotFound
		}
		return handle(r)
	}
}

func showInstallationHealth(r *request) error {
	health, err := r.Operator.Health(r.ctx)
	if err != nil {
		return err
	}
	return r.render(installationHealthPage(r, health))
}

// showInstallation draws the settings, with a link that has just been made if there is one.
func showInstallation(r *request, link string) error {
	settings, err := r.Operator.Settings(r.ctx)
	if err != nil {
		return err
	}
	invitations, err := r.Operator.Invitations(r.ctx)
	if err != nil {
		return err
	}
	return r.render(installationPage(r, settings, invitations, link))
}

func configureInstallation(r *request) error {
	live, liveErr := operator.ParseSize("live_quota", r.field("live_quota"))
	test, testErr := operator.ParseSize("test_quota", r.field("test_quota"))
	if err := cmp.Or(liveErr, testErr); r.blame(err) {
		return showInstallation(r, "")
	}
	settings := operator.Settings{OpenSignUp: r.field("sign_up") == "open", LiveQuota: live, TestQuota: test}
	if err := r.Operator.Configure(r.ctx, settings); err != nil {
		return err
	}
	return r.done("/operator/settings", r.T("common.saved"))
}

func inviteToSignUp(r *request) error {
	link, err := r.Operator.Invite(r.ctx, r.field("note"))
	if err != nil && !r.blame(err) {
		return err
	}
	return showInstallation(r, link)
}

func withdrawSignUpLink(r *request) error {
	if err := r.Operator.Withdraw(r.ctx, id.Parse[operator.LinkID](r.param("id"))); err != nil {
		return err
	}
	return r.done("/operator/settings", r.T("operator.withdrawn"))
}
