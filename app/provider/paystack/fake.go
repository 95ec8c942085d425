package paystack

import (
	"cmp"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

func domain(live bool) string {
	if live {
		return "live"
	}
	return "test"
}

func (fake) Settings(live bool, serial string) provider.Settings {
	return provider.Settings{secretKey: "sk_" + domain(live) + "_simulated_" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.Reference = cmp.Or(sale.Reference, "T"+sale.Serial)
	sale.TransactionID, sale.Receipt = payment.TransactionID(sale.Reference), payment.Receipt(sale.Serial)
	return sale
}

type fakeCharge struct {
	ID              json.Number           `json:"id"`
	Domain          string                `json:"domain"`
	Status          string                `json:"status"`
	Reference       payment.TransactionID `json:"reference"`
	Amount          int64                 `json:"amount"`
	Currency        payment.Currency      `json:"currency"`
	Channel         string                `json:"channel"`
	GatewayResponse string                `json:"gateway_response"`
	PaidAt          *time.Time            `json:"paid_at"`
	Metadata        string                `json:"metadata"`
	Customer        customer              `json:"customer"`
}

func chargeOf(account provider.Account, sale provider.Sale) fakeCharge {
	charge := fakeCharge{
		ID: json.Number(sale.Receipt), Domain: domain(account.Live), Reference: sale.TransactionID, Channel: "mobile_money",
		Amount: sale.Amount.Minor * 100 / int64(math.Pow10(sale.Amount.Currency.Digits())), Currency: sale.Amount.Currency,
		Customer: customer{Phone: provider.Text(sale.Phone)},
	}
	switch sale.Status {
	case payment.Succeeded:
		charge.Status, charge.GatewayResponse, charge.PaidAt = "success", "Approved", new(sale.At.UTC().Truncate(time.Second))
	case payment.Failed, payment.Cancelled:
		charge.Status, charge.GatewayResponse = "failed", "Declined"
	default:
		charge.Status, charge.GatewayResponse = "abandoned", "The transaction was not completed"
	}
	return charge
}

func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status != payment.Succeeded {
		return provider.Callback{}, false
	}
	body := provider.FakeJSON(struct {
		Event string     `json:"event"`
		Data  fakeCharge `json:"data"`
	}{"charge.success", chargeOf(account, sale)})
	signature := hex.EncodeToString(provider.MAC(sha512.New, account.Settings[secretKey], body))
	return provider.Callback{Body: body, Header: http.Header{"Content-Type": {"application/json"}, signatureHeader: {signature}}}, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	api := fakeAPI{account, sales}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /transaction/verify/{reference}", api.verify)
	mux.HandleFunc("GET /transaction/{id}", api.verify)
	mux.HandleFunc("GET /transaction", api.list)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+account.Settings[secretKey] {
			provider.FakeReply(w, http.StatusUnauthorized, envelope{Message: "Invalid key"})
			return
		}
		mux.ServeHTTP(w, r)
	})
}

type fakeAPI struct {
	account provider.Account
	sales   provider.Sales
}

func (api fakeAPI) verify(w http.ResponseWriter, r *http.Request) {
	reference, id := r.PathValue("reference"), r.PathValue("id")
	for _, sale := range api.sales.Find(r.Context(), reference+id) {
		if string(sale.TransactionID) == reference || string(sale.Receipt) == id {
			data := provider.FakeJSON(chargeOf(api.account, sale))
			provider.FakeReply(w, http.StatusOK, envelope{Status: true, Message: "Verification successful", Data: data})
			return
		}
	}
	provider.FakeReply(w, http.StatusBadRequest, envelope{Message: "Transaction reference not found", Code: "transaction_not_found"})
}

// list gives Paystack's default page whatever size is asked for, so that a client has to follow the cursor.
func (api fakeAPI) list(w http.ResponseWriter, r *http.Request) {
	meta := struct {
		Next    *string `json:"next"`
		PerPage int     `json:"perPage"`
	}{PerPage: 50}
	sales := api.sales.Between(r.Context(),
		provider.ParseTime(time.RFC3339, r.FormValue("from"), time.UTC), provider.ParseTime(time.RFC3339, r.FormValue("to"), time.UTC))
	start, _ := strconv.Atoi(r.FormValue("next"))
	charges := []fakeCharge{}
	for i := max(0, start); i < len(sales); i++ {
		if len(charges) == meta.PerPage {
			meta.Next = new(strconv.Itoa(i))
			break
		}
		charges = append(charges, chargeOf(api.account, sales[i]))
	}
	provider.FakeReply(w, http.StatusOK, envelope{
		Status: true, Message: "Transactions retrieved", Data: provider.FakeJSON(charges), Meta: provider.FakeJSON(meta),
	})
}
