package mpesa

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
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

// Settings name no initiator, since a fake's API cannot send the callback that answers a status request.
func (fake) Settings(_ bool, serial string) provider.Settings {
	return provider.Settings{
		shortcode:   fmt.Sprint(crc32.ChecksumIEEE([]byte(serial))),
		consumerKey: "simulated-key-" + serial, consumerSecret: "simulated-secret-" + serial, passkey: "simulated-passkey-" + serial,
	}
}

func (fake) Open(sale provider.Sale) provider.Sale {
	serial, _ := strconv.ParseInt(sale.Serial, 10, 64) // Twelve digits make eight in base 36.
	sale.TransactionID = payment.TransactionID("ws_CO_" + sale.Serial)
	sale.Receipt = payment.Receipt("UC" + strings.ToUpper(strconv.FormatInt(serial, 36)))
	return sale
}

var fakeResults = map[payment.Status]struct{ code, words string }{
	payment.Pending:   {"4999", "The transaction is still under processing"},
	payment.Succeeded: {"0", "The service request is processed successfully."},
	payment.Failed:    {"1", "The balance is insufficient for the transaction."},
	payment.Cancelled: {"1032", "Request cancelled by user"},
	payment.Expired:   {"1037", "No response from user."},
}

// A fakePush has a number for its code in a callback, and text in a look-up.
type fakePush[Code ~string] struct {
	ResponseCode      string `json:",omitzero"`
	MerchantRequestID string
	CheckoutRequestID payment.TransactionID
	ResultCode        Code
	ResultDesc        string
	CallbackMetadata  struct{ Item []fakeItem } `json:",omitzero"`
}

type fakeItem struct {
	Name  string
	Value json.RawMessage `json:",omitzero"`
}

func pushOf[Code ~string](sale provider.Sale) fakePush[Code] {
	result := fakeResults[sale.Status]
	return fakePush[Code]{
		MerchantRequestID: "sim-" + sale.Serial, CheckoutRequestID: sale.TransactionID, ResultCode: Code(result.code), ResultDesc: result.words,
	}
}

func (fake) Callback(account provider.Account, sale provider.Sale) (provider.Callback, bool) {
	if !sale.Status.Final() {
		return provider.Callback{}, false
	}
	var body struct {
		Body struct {
			Push fakePush[json.Number] `json:"stkCallback"`
		}
	}
	body.Body.Push = pushOf[json.Number](sale)
	if sale.Status == payment.Succeeded {
		items := []fakeItem{
			{"Amount", json.RawMessage(sale.Amount.Decimal())}, {"MpesaReceiptNumber", provider.FakeJSON(sale.Receipt)},
			{Name: "Balance"}, {"TransactionDate", json.RawMessage(sale.At.In(nairobi).Format(stampLayout))},
		}
		if sale.Phone != "" {
			items = append(items, fakeItem{"PhoneNumber", json.RawMessage(strings.TrimPrefix(string(sale.Phone), "+"))})
		}
		body.Body.Push.CallbackMetadata.Item = items
	}
	callback := provider.Callback{Route: routeSTK, Header: http.Header{"Content-Type": {"application/json"}}, Body: provider.FakeJSON(body)}
	if networks := sources(account); len(networks) > 0 {
		callback.From = networks[0].Addr()
	}
	return callback, true
}

func (fake) API(account provider.Account, sales provider.Sales) http.Handler {
	api := fakeAPI{account.Settings, sales}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+tokenPath, api.issueToken)
	mux.HandleFunc("POST "+queryPath, authorised(api, api.query))
	mux.HandleFunc("POST "+statusPath, authorised(api, api.status))
	mux.HandleFunc("POST "+pullPath, authorised(api, api.pull))
	return mux
}

type fakeAPI struct {
	settings provider.Settings
	sales    provider.Sales
}

var wrongCredentials = refusal{"500.001.1001", "Wrong credentials"}

func (api fakeAPI) issueToken(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != provider.BasicAuth(api.settings[consumerKey], api.settings[consumerSecret]) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	provider.FakeReply(w, http.StatusOK, tokenReply{provider.Text(provider.FakeToken(api.settings[consumerSecret])), "3599"})
}

func authorised[Body any](api fakeAPI, answer func(*http.Request, Body) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body Body
		switch {
		case !provider.HasFakeToken(r, api.settings[consumerSecret]):
			provider.FakeReply(w, http.StatusNotFound, refusal{"404.001.03", "Invalid Access Token"})
		case json.NewDecoder(io.LimitReader(r.Body, 16<<10)).Decode(&body) != nil:
			provider.FakeReply(w, http.StatusBadRequest, refusal{"400.002.02", "Bad Request"})
		default:
			status, reply := answer(r, body)
			provider.FakeReply(w, status, reply)
		}
	}
}

func (api fakeAPI) query(r *http.Request, q pushQuery) (int, any) {
	if q.BusinessShortCode != api.settings[shortcode] || q.Password != password(api.settings, q.Timestamp) {
		return http.StatusInternalServerError, wrongCredentials
	}
	for _, sale := range api.sales.Find(r.Context(), string(q.CheckoutRequestID)) {
		if sale.TransactionID == q.CheckoutRequestID {
			answer := pushOf[string](sale)
			answer.ResponseCode = "0"
			return http.StatusOK, answer
		}
	}
	return http.StatusInternalServerError, refusal{"500.001.1001", "The transaction does not Exist"}
}

func (api fakeAPI) status(_ *http.Request, q statusRequest) (int, any) {
	if q.Initiator != api.settings[initiatorName] || q.SecurityCredential != api.settings[securityCredential] {
		return http.StatusInternalServerError, wrongCredentials
	}
	return http.StatusOK, acceptance{"0", "Accept the service request successfully."}
}

func (api fakeAPI) pull(r *http.Request, q pullRequest) (int, any) {
	const pageSize = 100
	if q.ShortCode != api.settings[shortcode] {
		return http.StatusInternalServerError, wrongCredentials
	}
	from, to := provider.ParseTime(time.DateTime, q.StartDate, nairobi), provider.ParseTime(time.DateTime, q.EndDate, nairobi)
	paid := slices.DeleteFunc(slices.Clone(api.sales.Between(r.Context(), from, to)), func(sale provider.Sale) bool {
		return sale.Status != payment.Succeeded
	})
	offset, _ := strconv.Atoi(q.OffSetValue)
	if offset < 0 || offset >= len(paid) {
		return http.StatusOK, pullPage{ResponseCode: pullEmpty, ResponseMessage: "No transactions available for the selected time period."}
	}
	var lines []pullLine
	for _, sale := range paid[offset:min(offset+pageSize, len(paid))] {
		lines = append(lines, pullLine{
			TransactionID: provider.Text(sale.Receipt), Date: provider.Text(sale.At.In(nairobi).Format(pullLayout) + "Z"),
			MSISDN: provider.Text(strings.TrimPrefix(string(sale.Phone), "+254")), BillReference: provider.Text(sale.Reference),
			Amount: provider.Text(sale.Amount.Decimal()),
		})
	}
	return http.StatusOK, pullPage{ResponseCode: pullFound, ResponseMessage: "Success", Response: []provider.OneOrMany[pullLine]{lines}}
}
