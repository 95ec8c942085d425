package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/apptest"
	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/receiver"
	"github.com/pokea-gateway/pokea/app/server"
)

// A shopDatabase runs SQL on a receiver's database, and returns the values of the last statement's one column.
type shopDatabase struct {
	address string
	run     func(sql string) string
}

func onSQLite(t *testing.T, prefix string) shopDatabase {
	file := filepath.Join(t.TempDir(), "shop.db")
	return shopDatabase{prefix + file, func(sql string) string {
		out, err := exec.Command("sqlite3", "-cmd", ".timeout 30000", file, " "+sql).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.Join(strings.Fields(string(out)), " ")
	}}
}

func onPostgreSQL(t *testing.T) shopDatabase {
	url := services.EmptyDatabase(t)
	url, _, _ = strings.Cut(url, "?") // Its options are for Pokea's pool.
	conn, err := pgx.Connect(t.Context(), url)
	apptest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return shopDatabase{url, func(sql string) string {
		results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
		apptest.Must(t, err)
		return string(bytes.Join(slices.Concat(results[len(results)-1].Rows...), []byte(" ")))
	}}
}

// launchers say how each language's receiver is run from app/receiver, and on what.
var launchers = map[string]func(t *testing.T, port string) ([]string, shopDatabase){
	"Go": func(t *testing.T, _ string) ([]string, shopDatabase) {
		program := filepath.Join(t.TempDir(), "receiver")
		if out, err := exec.Command("go", "build", "-o", program, checkout+"/app/receiver/go").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return []string{program}, onPostgreSQL(t)
	},
	"Node.js": func(t *testing.T, _ string) ([]string, shopDatabase) {
		services.Interpreters(t, "node")
		services.NodeModules(t)
		return []string{"node", "node/receiver.mjs"}, onPostgreSQL(t)
	},
	"PHP": func(t *testing.T, port string) ([]string, shopDatabase) {
		services.Interpreters(t, "php", "sqlite3")
		return []string{"php", "-d", "display_errors=1", "-S", "127.0.0.1:" + port, "php/receiver.php"}, onSQLite(t, "sqlite:")
	},
	"Python": func(t *testing.T, _ string) ([]string, shopDatabase) {
		services.Interpreters(t, "python3", "sqlite3")
		return []string{"python3", "python/receiver.py"}, onSQLite(t, "")
	},
}

// A backend is a running receiver, with the shop whose endpoint it is.
type backend struct {
	shopDatabase
	t        *testing.T
	shop     *apptest.Shop
	endpoint api.EndpointWithSecret
}

func startBackend(t *testing.T, g *apptest.Gateway, language string) *backend {
	port := sparePort()
	command, db := launchers[language](t, port)
	b := &backend{shopDatabase: db, t: t, shop: g.Shop("KE").OtherMode()}
	b.run(receiver.Schema)
	b.endpoint = apptest.JSON[api.EndpointWithSecret](b.shop.Post("/v1/endpoints",
		apptest.Object{"url": "http://127.0.0.1:" + port + "/hook", "retry_delays": slices.Repeat([]int{1}, 30)}))
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = checkout + "/app/receiver"
	cmd.Env = append(os.Environ(), "POKEA_WEBHOOK_SECRET="+b.endpoint.SigningSecret, "POKEA_MODE=test", "SHOP_DATABASE="+db.address, "PORT="+port)
	startJob(t, cmd).await("the receiver listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return b
}

func (b *backend) pending() []delivery.Delivery {
	return apptest.List[delivery.Delivery](b.shop, "/v1/deliveries?state=pending")
}

// wantCredits waits until the receiver has taken every event.
func (b *backend) wantCredits(when, want string) {
	b.t.Helper()
	apptest.Eventually(b.t, "the deliveries "+when, func() bool { return len(b.pending()) == 0 })
	apptest.Equal(b.t, "credits "+when, b.run(`SELECT reference || '=' || amount FROM credits ORDER BY amount`), want)
}

func (b *backend) replay() {
	b.shop.Post("/v1/deliveries/replay", apptest.Object{"state": "delivered"}).Want(http.StatusOK, `"replayed":1`)
}

// sign returns a success for the order "forged", and headers with a signature for each secret.
func (b *backend) sign(live bool, at time.Time, secrets ...string) (http.Header, []byte) {
	event := payment.NewEnvelope(payment.Scope{Live: live}, payment.PaymentSucceeded, at,
		apptest.Object{"id": id.New[payment.ID](), "reference": "forged", "amount": 900, "currency": "KES"})
	body, err := json.Marshal(event)
	apptest.Must(b.t, err)
	var signatures []string
	for _, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		apptest.Must(b.t, err)
		signature, err := signer.Sign(event.ID.String(), at, body)
		apptest.Must(b.t, err)
		signatures = append(signatures, signature)
	}
	return http.Header{
		"Webhook-Id": {event.ID.String()}, "Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)}, "Webhook-Signature": {strings.Join(signatures, " ")},
	}, body
}

func (b *backend) post(header http.Header, body []byte) apptest.Response {
	return apptest.Send(b.t, http.MethodPost, b.endpoint.URL, header, body)
}

func (b *backend) refusesWhatPokeaDidNotSend() {
	const other = "whsec_c29tZW9uZSBlbHNlJ3Mgc2VjcmV0LCAzMiBieXRlcyE="
	secret, now := b.endpoint.SigningSecret, time.Now()
	b.post(b.sign(false, now, other)).Want(http.StatusUnauthorized)
	b.post(b.sign(false, now)).Want(http.StatusUnauthorized)
	b.post(b.sign(false, now.Add(-10*time.Minute), secret)).Want(http.StatusUnauthorized)
	b.post(b.sign(false, now.Add(10*time.Minute), secret)).Want(http.StatusUnauthorized)
	b.post(b.sign(true, now, secret)).Want(http.StatusBadRequest, "wrong mode")
	header, body := b.sign(false, now, secret)
	b.post(nil, body).Want(http.StatusUnauthorized)
	b.post(header, bytes.Replace(body, []byte(":900"), []byte(":901"), 1)).Want(http.StatusUnauthorized)
	apptest.Equal(b.t, "events recorded", b.run(`SELECT count(*) FROM pokea_events`), "0")
}

func TestEachReceiverCreditsAnOrderOnceAndOnlyIfPaid(t *testing.T) {
	t.Parallel()
	g := apptest.New(t, func(o *server.Options) { o.Now = time.Now })
	for _, sample := range receiver.Samples() {
		t.Run(sample.Language, func(t *testing.T) {
			t.Parallel()
			b := startBackend(t, g, sample.Language)
			b.run(`INSERT INTO orders VALUES ('café-1', 1000, 'KES'), ('short', 1001, 'KES'), ('dollars', 1000, 'USD'), ('forged', 900, 'KES'),
				('retried', 1000, 'KES'), ('INV-1001', 150000, 'KES'), ('inv 1002', 70000, 'KES')`)
			b.refusesWhatPokeaDidNotSend()
			b.shop.Post("/v1/endpoints/"+b.endpoint.ID.String()+"/test", nil).Want(http.StatusOK, `"status":200`)

			paystack := b.shop.Connect("paystack")
			pay := func(reference string) {
				sale := provider.Sale{Reference: reference, Price: payment.Money{Minor: 1000, Currency: "KES"}, At: time.Now()}
				paystack.Notify(paystack.Sale(sale)).Want(http.StatusOK)
			}
			pay("café-1")
			b.wantCredits("after a payment", "café-1=1000")
			b.replay()
			b.wantCredits("after a replay", "café-1=1000")
			b.run(`DELETE FROM credits`)
			b.replay()
			b.wantCredits("after a replay that only the event's id can stop", "")

			b.shop.Post("/v1/endpoints/"+b.endpoint.ID.String()+"/rotate-secret", nil).Want(http.StatusOK) // Its secret now signs second.
			pay("short")
			pay("dollars")
			pay("unknown")
			b.wantCredits("after the wrong amount, currency and order", "")

			b.run(`ALTER TABLE credits RENAME TO broken`)
			pay("retried")
			apptest.Eventually(t, "a failed attempt", func() bool {
				return slices.ContainsFunc(b.pending(), func(d delivery.Delivery) bool { return d.Attempts > 0 })
			})
			b.run(`ALTER TABLE broken RENAME TO credits`)
			b.wantCredits("after a failure and a retry", "retried=1000")

			mpesa := b.shop.Connect("mpesa", provider.Settings{"shortcode": "600123", "passkey": ""})
			daraja := func(route, file string) {
				mpesa.Receive(provider.Callback{Route: route, Body: []byte(readPage(t, "app/provider/mpesa/testdata/"+file))}).Want(http.StatusOK)
			}
			daraja("stk", "stk-success.json")
			b.wantCredits("after a success with no reference", "retried=1000")
			daraja("confirmation", "c2b-confirmation-v1-hashed.json")
			daraja("confirmation", "c2b-confirmation-v2-masked.json")
			b.wantCredits("once the reference is known", "retried=1000 inv 1002=70000 INV-1001=150000")
			daraja("result", "reversal-success.json")
			b.wantCredits("after a reversal", "retried=1000 INV-1001=150000")
		})
	}
}
