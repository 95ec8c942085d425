package ui

import (
	"slices"
	"strings"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/period"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A connectionForm is what the form for a new or a stored connection starts from. It holds no secret.
type connectionForm struct {
	spec     *provider.Spec
	name     string
	currency payment.Currency
	values   provider.Settings
	secrets  []string // the names of those that are set
	// simulated hides the settings, which are made up: changing one would send the rest to the real provider.
	simulated bool
}

func settingField(f provider.Field) string { return "settings." + f.Name }

// split parts the settings that most shops fill in from those that few need.
func (f connectionForm) split(live bool) (usual, advanced []provider.Field) {
	api := &f.spec.API
	mustGiveURL := api.URL(live) == "" && api.URL(!live) != ""
	for _, field := range f.spec.Fields {
		switch {
		case f.simulated:
		case field.Rare && !slices.Contains(f.secrets, field.Name) && f.values[field.Name] == "":
			advanced = append(advanced, field)
		case field.Required, field.Type == provider.FieldText, field.Type == provider.FieldSecret, field.Name == provider.BaseURL && mustGiveURL:
			usual = append(usual, field)
		default:
			advanced = append(advanced, field)
		}
	}
	return usual, advanced
}

// blames reports whether the form was refused over one of the named fields.
func (r *request) blames(names ...string) bool {
	return r.mistake != nil && slices.Contains(names, r.mistake.Field)
}

func (r *request) blamesAdvanced(fields []provider.Field) bool {
	return r.blames("name", "currency", "from") || slices.ContainsFunc(fields, func(f provider.Field) bool { return r.blames(settingField(f)) })
}

func plainOptions[Text ~string](values []Text) []option {
	options := make([]option, len(values))
	for i, value := range values {
		options[i] = option{Value: string(value), Label: string(value)}
	}
	return options
}

// read returns the changes that were posted. A secret left blank stays as it is.
func (f connectionForm) read(r *request) (connection.Changes, error) {
	changes := connection.Changes{Name: new(r.field("name")), Settings: provider.Settings{}}
	if currency := strings.TrimSpace(r.field("currency")); currency != "" {
		changes.Currency = &currency
	}
	for _, field := range slices.Concat(f.split(r.Scope.Live)) {
		value := strings.TrimSpace(strings.ReplaceAll(r.field(settingField(field)), "\r\n", "\n"))
		if field.Type != provider.FieldSecret || value != "" || slices.Contains(r.fields("remove"), field.Name) {
			changes.Settings[field.Name] = value
		}
	}
	start, err := period.Parse(r.field("from"), "", r.Shop.Zone())
	if !start.From.IsZero() {
		changes.StartsAt = &start.From
	}
	return changes, err
}

func (r *request) blankConnectionForm(providerID string) (connectionForm, error) {
	p, err := r.Connections.Provider(providerID)
	if err != nil {
		return connectionForm{}, fault.ErrNotFound
	}
	return connectionForm{spec: p.Spec(), currency: r.Shop.Currency}, nil
}

func storedConnectionForm(c *connection.Connection) connectionForm {
	f := connectionForm{spec: c.Spec(), name: c.Name, currency: c.Account.Currency, simulated: c.Simulated}
	f.values, f.secrets = c.PublicSettings()
	return f
}

func newConnection(r *request) error {
	if r.query("provider") == "" {
		return r.render(pickProviderPage(r))
	}
	f, err := r.blankConnectionForm(r.query("provider"))
	if err != nil {
		return err
	}
	return r.render(newConnectionPage(r, f))
}

func createConnection(r *request) error {
	f, err := r.blankConnectionForm(r.field("provider"))
	if err != nil {
		return err
	}
	var c *connection.Connection
	changes, err := f.read(r)
	if err == nil {
		c, err = r.Connections.Create(r.ctx, r.Scope, string(f.spec.ID), changes)
	}
	if err != nil {
		return r.invalid(err, newConnectionPage(r, f))
	}
	r.subject = c.ID.String()
	return r.done(connectionPath(c), r.T("connections.created", "Name", c.Title()))
}

func editConnection(r *request, c *connection.Connection) error {
	return r.render(editConnectionPage(r, c, storedConnectionForm(c)))
}

func updateConnection(r *request, c *connection.Connection) error {
	f := storedConnectionForm(c)
	var updated *connection.Connection
	var settled int
	changes, err := f.read(r)
	if err == nil {
		updated, settled, err = r.Ingress.Amend(r.ctx, r.Scope, c.ID, changes)
	}
	if err != nil {
		return r.invalid(err, editConnectionPage(r, c, f))
	}
	r.flash(good, r.T("common.saved"))
	switch {
	case settled > 0:
		r.flash(good, r.T("common.saved")+" "+r.N("callbacks.settled", settled))
	case c.LacksSecret() && r.secretFitsNothing(updated):
		r.flash(warning, r.T("connections.secret_unfit", "Provider", c.Spec().Name))
	}
	return r.redirect(connectionPath(c))
}

// secretFitsNothing reports whether a connection's latest callback fails the check with its secret.
func (r *request) secretFitsNothing(c *connection.Connection) bool {
	latest, err := r.Ledger.Callbacks(r.ctx, c.ID, "", database.Paging{})
	return err == nil && len(latest.Data) > 0 && latest.Data[0].Reason == ledger.ReasonWrongSignature
}

func (r *request) settingControl(setting provider.Field, value string, stored bool) field {
	f := field{
		Name: settingField(setting), Label: setting.Label.In(r.Lang), Help: setting.Help.In(r.Lang), Value: value,
		Required: setting.Required && !stored, Verbatim: true,
	}
	if stored {
		f.Placeholder = r.T("connections.stored")
	} else if setting.Required {
		f.Label = r.T("connections.required", "Label", f.Label)
	}
	r.holdsSecret = r.holdsSecret || r.resent() // A refused form comes back with what was pasted into it.
	return f
}
