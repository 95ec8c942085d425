// Command watch prints each event that the stock Standard Webhooks library verifies. It stores nothing, so it is for
// looking, not for copying.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 || os.Args[2] == "" {
		log.Fatal("usage: watch 127.0.0.1:3000 whsec_...")
	}
	verifier, err := standardwebhooks.NewWebhook(os.Args[2])
	if err != nil {
		log.Fatalf("this is not an endpoint's secret: %v", err)
	}
	http.HandleFunc("POST /hook", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 2<<20))
		if err == nil {
			err = verifier.Verify(body, r.Header)
		}
		if err != nil {
			log.Print("refused: ", err)
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		var event struct {
			Type string
			Data struct {
				Provider, Reference, Currency string
				Amount                        int64
			}
		}
		if err := json.Unmarshal(body, &event); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Println("verified", event.Type, event.Data.Provider, event.Data.Amount, event.Data.Currency, event.Data.Reference)
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
