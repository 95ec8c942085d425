package operator_test

import (
	"bytes"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pquerna/otp/totp"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/tenants"
)

func names(t *testing.T, g *apptest.Gateway, query string) []string {
	t.Helper()
	rows, _ := g.DB.Pool.Query(t.Context(), query)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	apptest.Must(t, err)
	return found
}

const allTables = `SELECT relname::text FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace`

// dump returns every table's rows as PostgreSQL prints them, each followed by its byte strings as they are.
func dump(t *testing.T, g *apptest.Gateway) map[string][]byte {
	t.Helper()
	tables := map[string][]byte{}
	for _, table := range names(t, g, allTables) {
		rows, _ := g.DB.Pool.Query(t.Context(), `SELECT whole::text, whole.* FROM `+table+` whole`)
		all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		apptest.Must(t, err)
		for _, row := range all {
			tables[table] = fmt.Appendln(tables[table], row[0])
			for _, value := range row {
				raw, _ := value.([]byte)
				tables[table] = append(tables[table], raw...)
			}
		}
	}
	return tables
}

// spellings returns a secret, and the bytes that it encodes, as they are, in hex and in base64 at each alignment.
func spellings(secret string) (all [][]byte) {
	forms, bare := [][]byte{[]byte(secret)}, secret[strings.LastIndex(secret, "_")+1:]
	for _, decode := range []func(string) ([]byte, error){
		hex.DecodeString, base64.StdEncoding.DecodeString, base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString,
	} {
		if raw, err := decode(bare); err == nil && len(raw) >= 16 {
			forms = append(forms, raw)
		}
	}
	for _, form := range forms {
		all = append(all, form, hex.AppendEncode(nil, form))
		for shift := range 3 {
			whole := form[shift:]
			whole = whole[:len(whole)/3*3]
			all = append(all, base64.StdEncoding.AppendEncode(nil, whole), base64.URLEncoding.AppendEncode(nil, whole))
		}
	}
	return all
}

func findSecrets(secrets []string, files map[string][]byte) (found []string) {
	for _, secret := range slices.Compact(slices.Sorted(slices.Values(secrets))) {
		forms := spellings(secret)
		for name, content := range files {
			if slices.ContainsFunc(forms, func(form []byte) bool { return bytes.Contains(content, form) }) {
				found = append(found, name+" holds "+secret)
			}
		}
	}
	return found
}

// trade takes a payment through a connection, and has the logs forbid each secret that it involves.
func trade(shop *apptest.Shop, p provider.Provider) {
	logs, account := shop.Gateway.Logs, shop.Connect(string(p.Spec().ID))
	account.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, credential, sent := strings.Cut(r.Header.Get("Authorization"), " "); sent {
			logs.Forbid(credential)
		}
		account.FakeAPI.ServeHTTP(w, r)
	}))
	if master, isPayDunya := account.Account.Settings["master_key"]; isPayDunya {
		logs.Forbid(fmt.Sprintf("%x", sha512.Sum512([]byte(master))))
	}
	sale := account.Sale(provider.Sale{})
	for name, value := range sale.Details {
		if strings.HasSuffix(name, "token") {
			logs.Forbid(value)
		}
	}
	account.Register(sale)
	if callback, sent := p.Fake().Callback(account.Account, sale); sent {
		account.Receive(callback)
	}
}

var apiKeyPattern = regexp.MustCompile(`\w+_live_\w{20,}`)

func TestNoSecretIsInADumpAnExportOrTheLogs(t *testing.T) {
	t.Parallel()
	box := apptest.NewMailbox(t)
	box.Refuse(451) // so that mail stays in the outbox
	g := apptest.New(t, box.Option)
	ctx, forbid := t.Context(), g.Logs.Forbid
	link := func(url string, err error) {
		t.Helper()
		apptest.Must(t, err)
		forbid(path.Base(url))
	}
	shop := g.Shop("SN")
	merchant := shop.Merchant(apptest.Object{"event_types": []string{"payment.succeeded", "provider.notice"}})
	for _, p := range g.Providers {
		trade(shop, p)
	}
	g.Pass(2 * time.Minute)
	apptest.Equal(t, "payments delivered", len(merchant.Events()), len(g.Providers))
	rotated := apptest.JSON[api.Connection](shop.Post(shop.Connect("wave").Path()+"/rotate-url", nil))
	link(rotated.CallbackURLs["default"], nil)
	forbid(apptest.JSON[api.EndpointWithSecret](shop.Post("/v1/endpoints/"+merchant.Endpoint.String()+"/rotate-secret", nil)).SigningSecret)

	visitor := shop.Visitor()
	session := visitor.Session
	owner := tenants.Actor{User: session.User.ID, Name: shop.Owner}
	forbid(apptest.Password, shop.PasswordToken, session.Token, g.Options.SecretKey.Reveal())
	_, key, err := g.Tenants.CreateOrganisationKey(ctx, owner, shop.Tenant.Organisation, "Agency")
	link(key, err)
	otp, err := g.Tenants.ProposeSecondFactor(ctx, session)
	apptest.Must(t, err)
	code, err := totp.GenerateCode(otp.Secret(), g.Clock.Now())
	apptest.Must(t, err)
	recovery, err := g.Tenants.EnableSecondFactor(ctx, session, apptest.Password, code)
	apptest.Must(t, err)
	forbid(append(recovery, otp.Secret())...)
	link(g.Operator.SetupLink(ctx))
	link(g.Operator.Invite(ctx, "Awa"))
	link(g.Tenants.VerificationLink(ctx, g.Shop("KE").Owner))
	_, err = g.Tenants.Invite(ctx, owner, tenants.NewInvitation{Organisation: shop.Tenant.Organisation, Whole: true, Email: "awa@example.com", Role: "finance"})
	apptest.Must(t, err)
	apptest.Must(t, g.Tenants.RequestReset(ctx, g.Shop("KE").Owner))
	// The answer to a form is kept, and this one shows a key.
	shown := apiKeyPattern.FindString(visitor.Get("/keys").Submit("/keys", "name", "Till").Text())
	apptest.Equal(t, "a key is shown", shown != "", true)
	forbid(shown)

	files := dump(t, g)
	maps.Copy(files, export(t, shop))
	waiting := g.Count(`SELECT count(*) FROM outbox`)
	box.Refuse(0)
	g.Clock.Advance(time.Hour)
	g.DrainMail()
	link(box.Next("awa@example.com").Link(), nil)
	for _, email := range names(t, g, `SELECT email FROM users WHERE NOT verified`) {
		for _, mail := range box.To(email) {
			link(mail.Link(), nil)
		}
	}
	apptest.Equal(t, "mail was waiting", waiting >= 2, true)
	apptest.Equal(t, "tokens were kept", g.Count(`SELECT count(token) FROM provider_sessions`) >= 5, true)

	files["the log"] = []byte(g.Logs.String())
	for _, leak := range findSecrets(g.Logs.Secrets(), files) {
		t.Error(leak)
	}
	planted := fmt.Appendf(nil, `{"body":%q}`, base64.StdEncoding.EncodeToString([]byte("x"+shop.Key)))
	apptest.Equal(t, "the search finds a planted secret", len(findSecrets([]string{shop.Key}, map[string][]byte{"": planted})), 1)
}
