package orangesonatel

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

type fakeTransaction struct {
	Amount    amount                `json:"amount"`
	Partner   party                 `json:"partner"`
	Customer  party                 `json:"customer"`
	Reference string                `json:"reference,omitzero"`
	Type      string                `json:"type"`
	ID        payment.TransactionID `json:"transactionId"`
	Status    string                `json:"status"`
	CreatedAt string                `json:"createdAt,omitzero"`
}

var fakeStatuses = map[payment.Status]string{
	payment.Pending: "PENDING", payment.Succeeded: "SUCCESS", payment.Failed: "FAILED", payment.Cancelled: "CANCELLED", payment.Expired: "FAILED",
}

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{
		clientID: "sonatel-client-" + serial, clientSecret: "sonatel-secret-" + serial, merchantCode: serial,
		callbackKey: "sonatel-callback-" + serial,
	}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID("MP" + sale.Serial[:6] + "." + sale.Serial[6:10] + ".C000" + sale.Serial[10:])
	return sale
}

func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status == payment.Pending {
		return provider.Callback{}, false
	}
	callback := provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}, Body: provider.FakeJSON(fakeState(account, sale))}
	if key := account.Settings[callbackKey]; key != "" {
		callback.Header.Set("Authorization", keyScheme+key)
	}
	if secret := account.Settings[signingSecret]; secret != "" {
		stamp := strconv.FormatInt(max(0, sale.At.Unix()), 10)
		mac := provider.MAC(sha256.New, secret, []byte(stamp+stampSeparator), callback.Body)
		callback.Header.Set(signatureHeader, fmt.Sprintf("t=%s,v1=%x", stamp, mac))
	}
	return callback, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	secret := account.Settings[clientSecret]
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+cmp.Or(account.Settings[tokenPath], currentTokenPath), func(w http.ResponseWriter, r *http.Request) {
		known := r.PostFormValue(clientID) == account.Settings[clientID] && provider.MatchesSecret(r.PostFormValue(clientSecret), secret)
		provider.FakeGrant(w, known && r.PostFormValue("grant_type") == "client_credentials", secret, 300)
	})
	mux.HandleFunc("GET "+searchPath, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.ParseUint(r.FormValue("page"), 10, 16)
		size, err := strconv.Atoi(cmp.Or(r.FormValue("size"), "20"))
		switch {
		case !provider.HasFakeToken(r, secret) || r.Header.Get(keyHeader) != account.Settings[apiKey]:
			fakeProblem(w, http.StatusUnauthorized, "Simulated: invalid credentials")
		case r.Header.Get("Content-Type") != "application/json":
			fakeProblem(w, http.StatusUnsupportedMediaType, "Simulated: content type not supported")
		case err != nil || size < 1 || size > pageSize:
			fakeProblem(w, http.StatusBadRequest, "Simulated: invalid page size")
		default:
			found := fakeSearch(r, sales)
			found = found[min(len(found), int(page)*size):]
			items := make([]fakeTransaction, min(len(found), size))
			for i := range items {
				items[i] = fakeState(account, found[i])
				items[i].CreatedAt = found[i].At.UTC().Format(time.RFC3339)
			}
			provider.FakeReply(w, http.StatusOK, items)
		}
	})
	return mux
}

func fakeSearch(r *http.Request, sales provider.Sales) []provider.Sale {
	id, reference := r.FormValue("transactionId"), r.FormValue("reference")
	if id == "" && reference == "" {
		return sales.Between(r.Context(),
			provider.ParseTime(time.RFC3339, r.FormValue("fromDateTime"), time.UTC),
			provider.ParseTime(time.RFC3339, r.FormValue("toDateTime"), time.UTC))
	}
	return slices.DeleteFunc(slices.Clone(sales.Find(r.Context(), cmp.Or(id, reference))), func(sale provider.Sale) bool {
		return id != "" && string(sale.TransactionID) != id || reference != "" && sale.Reference != reference
	})
}

func fakeState(account provider.Account, sale provider.Sale) fakeTransaction {
	return fakeTransaction{
		ID: sale.TransactionID, Status: fakeStatuses[sale.Status], Type: merchantPayment, Reference: sale.Reference,
		Partner:  party{"CODE", provider.Text(codeOf(account.Settings))},
		Customer: party{"MSISDN", provider.Text(strings.TrimPrefix(string(sale.Phone), "+221"))},
		Amount:   amount{json.Number(sale.Amount.Decimal()), sale.Amount.Currency},
	}
}

func fakeProblem(w http.ResponseWriter, status int, detail string) {
	provider.FakeReply(w, status, map[string]string{"title": http.StatusText(status), "status": strconv.Itoa(status), "detail": detail})
}
