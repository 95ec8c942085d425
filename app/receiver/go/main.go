// Command receiver takes Pokea's events into PostgreSQL.
//
//	go mod init receiver && go mod tidy
//	POKEA_WEBHOOK_SECRET=whsec_... POKEA_MODE=test SHOP_DATABASE=postgres://... PORT=3000 go run .
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

type event struct {
	ID, Type string
	Livemode bool
	Data     json.RawMessage // Its shape depends on the type.
}

func main() {
	secret, live := os.Getenv("POKEA_WEBHOOK_SECRET"), os.Getenv("POKEA_MODE") != "test"
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil || secret == "" {
		log.Fatal("set POKEA_WEBHOOK_SECRET to the endpoint's secret")
	}
	db, err := pgxpool.New(context.Background(), os.Getenv("SHOP_DATABASE"))
	if err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("POST /hook", func(w http.ResponseWriter, r *http.Request) {
		// Verify compares in constant time, tries each signature, and refuses a time over five minutes off.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 2<<20))
		if err != nil || verifier.Verify(body, r.Header) != nil {
			http.Error(w, "wrong signature", http.StatusUnauthorized)
			return
		}
		var e event
		if json.Unmarshal(body, &e) != nil || e.Livemode != live {
			http.Error(w, "wrong mode", http.StatusBadRequest)
			return
		}
		err = pgx.BeginFunc(r.Context(), db, func(tx pgx.Tx) error { return handle(r.Context(), tx, e, body) })
		if err != nil {
			log.Print(err)
			w.WriteHeader(http.StatusInternalServerError) // Pokea will send it again.
		}
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"), nil))
}

// handle runs in one transaction. Leave slow work, such as mail, to a job that reads the credits.
func handle(ctx context.Context, tx pgx.Tx, e event, body []byte) error {
	added, err := tx.Exec(ctx, `INSERT INTO pokea_events VALUES ($1, $2) ON CONFLICT DO NOTHING`, e.ID, string(body))
	if err != nil || added.RowsAffected() == 0 {
		return err // No row means that it was handled before.
	}
	switch e.Type {
	case "payment.succeeded", "payment.updated": // An update can bring the reference that the success lacked.
		var p struct {
			ID, Reference, Currency string
			Amount                  int64
		}
		if err := json.Unmarshal(e.Data, &p); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO credits SELECT $1, reference, $2 FROM orders
			WHERE reference = $3 AND currency = $4 AND amount <= $2 ON CONFLICT DO NOTHING`,
			p.ID, p.Amount, p.Reference, p.Currency)
	case "payment.reversed":
		var p struct{ ID string }
		if err := json.Unmarshal(e.Data, &p); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `DELETE FROM credits WHERE payment = $1`, p.ID)
	}
	return err
}
