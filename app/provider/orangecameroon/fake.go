package orangecameroon

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Fake implements provider.Provider.
func (Provider) Fake() provider.Fake { return fake{} }

type fake struct{}

type fakeReply struct {
	Message string           `json:"message"`
	Data    *fakeTransaction `json:"data"`
}

type fakeTransaction struct {
	notification
	TxnID      *payment.Receipt `json:"txnid"`
	Amount     *json.Number     `json:"amount"`
	Subscriber *string          `json:"subscriberMsisdn"`
	CreateTime string           `json:"createtime"`
}

func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{username: "cm-user-" + serial, password: "cm-password-" + serial, authToken: "cm-auth-" + serial}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	sale.TransactionID = payment.TransactionID("MP" + sale.Serial + "A0B1C2D3E4F5A6")
	sale.Receipt = payment.Receipt("MP" + sale.Serial[:6] + "." + sale.Serial[6:10] + ".B000" + sale.Serial[10:])
	return sale
}

func (fake) Callback(_ provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if sale.Status == payment.Pending || sale.Status == payment.Expired {
		return provider.Callback{}, false
	}
	body := provider.FakeJSON(struct {
		notification
		Message string `json:"message"`
	}{fakeState(sale).notification, "Transaction completed"})
	return provider.Callback{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	secret := account.Settings[password]
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		provider.FakeGrant(w, provider.MatchesSecret(r.Header.Get("Authorization"), provider.BasicAuth(account.Settings[username], secret)), secret, 3600)
	})
	mux.HandleFunc("GET "+statusPath+"{payToken}", func(w http.ResponseWriter, r *http.Request) {
		if !provider.HasFakeToken(r, secret) || !provider.MatchesSecret(r.Header.Get(authHeader), account.Settings[authToken]) {
			provider.FakeReply(w, http.StatusUnauthorized, fakeReply{Message: "Simulated: invalid credentials"})
			return
		}
		for _, sale := range sales.Find(r.Context(), r.PathValue("payToken")) {
			if string(sale.TransactionID) == r.PathValue("payToken") {
				provider.FakeReply(w, http.StatusOK, fakeReply{"Transaction retrieved successfully", fakeState(sale)})
				return
			}
		}
		provider.FakeReply(w, http.StatusNotFound, fakeReply{Message: "Simulated: transaction not found"})
	})
	return mux
}

func fakeState(sale provider.Sale) *fakeTransaction {
	t := &fakeTransaction{notification: notification{sale.TransactionID, "PENDING"}, CreateTime: strconv.FormatInt(sale.At.Unix(), 10)}
	switch sale.Status {
	case payment.Expired:
		t.Status = "EXPIRED"
		return t
	case payment.Succeeded:
		t.Status, t.TxnID = successful, &sale.Receipt
	case payment.Failed, payment.Cancelled:
		t.Status = "FAILED"
	}
	t.Amount = new(json.Number(sale.Amount.Decimal()))
	t.Subscriber = new(strings.TrimPrefix(string(sale.Phone), "+237"))
	return t
}
