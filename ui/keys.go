package ui

import (
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/tenants"
)

func keyRoutes() []Route {
	return []Route{
		get("/keys", tenants.Configure, func(r *request) error { return r.showKeys("") }),
		post("/keys", tenants.Configure, "key.create", createKey),
		post("/keys/:id/rename", tenants.Configure, "key.rename", renameKey),
		post("/keys/:id/revoke", tenants.Configure, "key.revoke", revokeKey),
	}
}

// showKeys lists the keys, under the text of one that has just been made, if any.
func (r *request) showKeys(fresh string) error {
	keys, err := r.Tenants.Keys(r.ctx, r.Scope)
	if err != nil {
		return err
	}
	return r.render(keysPage(r, keys, fresh))
}

func createKey(r *request) error {
	key, text, err := r.Tenants.CreateKey(r.ctx, r.Scope, r.field("name"))
	if err != nil && !r.blame(err) {
		return err
	}
	r.subject = key.ID.String()
	return r.showKeys(text)
}

func renameKey(r *request) error {
	err := r.Tenants.RenameKey(r.ctx, r.Scope, id.Parse[tenants.KeyID](r.param("id")), r.field("name"))
	switch {
	case err == nil:
		return r.done("/keys", r.T("common.saved"))
	case r.blame(err):
		return r.showKeys("")
	}
	return err
}

func revokeKey(r *request) error {
	if err := r.Tenants.RevokeKey(r.ctx, r.Scope, id.Parse[tenants.KeyID](r.param("id"))); err != nil {
		return err
	}
	return r.done("/keys", r.T("keys.revoked"))
}
