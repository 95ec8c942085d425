package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
)

// A Fake plays a provider in its own wire format. It keeps no state: the caller owns the sales.
// Its codes are the provider's. Words of its own, where the provider's are not known, start with "Simulated".
type Fake interface {
	// Settings returns made-up credentials, complete but for base_url, that differ for each serial.
	Settings(live bool, serial string) Settings
	// Open returns the sale with the transaction id, receipt and details that the provider would give it, each
	// derived from its serial. The receipt is kept from the wire until the sale is paid, as the provider would.
	Open(Sale) Sale
	// Callback returns what the provider sends, signed for the account, when a sale reaches its present status.
	// It reports false if the provider sends nothing then.
	Callback(Account, Sale) (Callback, bool)
	// API answers token requests, look-ups and listings for one account, at paths below the base URL, and refuses
	// other credentials as the provider does.
	API(Account, Sales) http.Handler
}

// FakeURL is the base_url of a fake that answers in process. Its name is reserved, and can never resolve.
const FakeURL = "https://provider.invalid"

// A Sale is one payment in a fake provider's books.
type Sale struct {
	Serial        string                `json:"serial"` // 12 random digits, the first not 0
	TransactionID payment.TransactionID `json:"transaction_id"`
	Receipt       payment.Receipt       `json:"receipt"`
	Reference     string                `json:"reference"`
	Details       Settings              `json:"details"` // what the merchant registers besides the id
	Price         payment.Money         `json:"price"`   // what the merchant asked for
	Amount        payment.Money         `json:"amount"`  // what the payer pays
	Phone         payment.Phone         `json:"phone"`
	// Status is Pending, Succeeded, Failed, Cancelled or Expired. A fake uses the nearest that its protocol has.
	Status payment.Status `json:"status"`
	At     time.Time      `json:"at"` // when it reached that status
}

// Sales are the books of one account at a fake provider.
type Sales interface {
	// Find returns the sales that have this transaction id, receipt or reference.
	Find(ctx context.Context, key string) []Sale
	// Between returns the sales with from ≤ At < to, oldest first.
	Between(ctx context.Context, from, to time.Time) []Sale
}

// FakeJSON encodes a body that a fake sends.
func FakeJSON(body any) []byte {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err) // A fake's bodies are plain structs, so this is a bug in the fake.
	}
	return encoded
}

// FakeReply answers a request to a fake's API with JSON.
func FakeReply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(FakeJSON(body)) // The caller has gone if this fails.
}
