package listen

import (
	"bytes"
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pokea-gateway/pokea/app/outbound"
)

// maxAnswer is how much of a refusal is shown.
const maxAnswer = 200

// Secret returns the signing secret that goes with an API key. The key cannot be worked out from it.
func Secret(apiKey string) (string, error) {
	if apiKey = strings.TrimSpace(apiKey); apiKey == "" {
		return "", errors.New("the API key is empty: set POKEA_API_KEY, or give --key")
	}
	key, err := hkdf.Key(sha256.New, []byte(apiKey), nil, "pokea listen", sha256.Size)
	return "whsec_" + base64.StdEncoding.EncodeToString(key), err
}

type receiver struct {
	url    string
	signer *standardwebhooks.Webhook
	client *http.Client
}

func newReceiver(address, secret string) (*receiver, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	guard := outbound.Unguarded()
	address, err := guard.CheckURL("--forward-to", address, false)
	if err != nil {
		return nil, err
	}
	client, err := guard.Client(outbound.Options{})
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	return &receiver{url: address, signer: signer, client: client}, err
}

// post sends an event once. Anything but a 2xx is an error.
func (r *receiver) post(ctx context.Context, event string, body []byte) (status string, err error) {
	now := time.Now()
	signature, err := r.signer.Sign(event, now, body)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, event)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := r.client.Do(request)
	if err != nil {
		return "", errors.New(outbound.Describe(err))
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // The status has decided.
		return "", fmt.Errorf("%s %q", response.Status, bytes.TrimSpace(answer))
	}
	return response.Status, nil
}
