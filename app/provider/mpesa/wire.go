package mpesa

import (
	"regexp"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// Daraja names no currency and no zone: amounts are shillings and times are Nairobi's.
const kes payment.Currency = "KES"

var nairobi = time.FixedZone("EAT", 3*60*60)

const stampLayout = "20060102150405"

// An item is one entry of Daraja's lists of values. A push calls its label Name, and a result Key.
type item struct {
	Name  string                           `json:"Name"`
	Key   string                           `json:"Key"`
	Value provider.Optional[provider.Text] `json:"Value"`
}

// valueOf returns the first value with the label. Positions mean nothing, as any item may be absent.
func valueOf(items []item, label string) string {
	for _, it := range items {
		if it.Name == label || it.Key == label {
			return strings.TrimSpace(string(it.Value.Value))
		}
	}
	return ""
}

// optionalAmount reads an amount that may be absent, and is then unknown.
func optionalAmount(text string) (payment.Money, error) {
	if text == "" {
		return payment.Money{}, nil
	}
	return payment.ParseMoney(text, kes)
}

// phoneOf gives nothing for a masked or hashed number.
func phoneOf[T ~string](text T) payment.Phone { return payment.ParsePhone(string(text), "KE") }

var (
	receiptShape = regexp.MustCompile(`^[A-Z0-9]{10}$`)
	placeholder  = regexp.MustCompile(`^\w{3}0{7}$`)
)

// receiptOf drops fillers such as MBN0000000, which unrelated results share.
func receiptOf[T ~string](text T) payment.Receipt {
	receipt := strings.TrimSpace(string(text))
	if placeholder.MatchString(receipt) {
		return ""
	}
	return payment.Receipt(receipt)
}
