package ingress

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/pokea-gateway/pokea/app/connection"
	"github.com/pokea-gateway/pokea/app/ledger"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/provider"
)

// A request is stored as a line of JSON for its route, headers and address, then its body. It is the largest part
// of what a payment costs in space and is mostly field names, so it is compressed against a dictionary of those.
// The dictionary is part of the stored format, and must never change.
var (
	//go:embed dictionary.txt
	fieldNames []byte

	// Only an invalid option makes these fail.
	packer, _ = zstd.NewWriter(nil, zstd.WithEncoderDictRaw(dictionaryID, fieldNames), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithNoEntropyCompression(true), zstd.WithEncoderCRC(false), zstd.WithWindowSize(64<<10))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderDictRaw(dictionaryID, fieldNames))
)

const dictionaryID = 1

func (s *Service) seal(request *provider.Callback, id payment.CallbackID) ([]byte, error) {
	head, err := json.Marshal(request)
	plain := bytes.Join([][]byte{head, request.Body}, []byte("\n"))
	return s.Box.Seal(packer.EncodeAll(plain, nil), id), err
}

// open reverses seal.
func (s *Service) open(callback ledger.Callback) (*provider.Callback, error) {
	plain, err := s.Box.Open(callback.Request, callback.ID)
	if err == nil {
		plain, err = unpacker.DecodeAll(plain, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("open callback %s: %w", callback.ID, err)
	}
	head, body, _ := bytes.Cut(plain, []byte("\n"))
	request := &provider.Callback{Body: body}
	return request, json.Unmarshal(head, request)
}

// Body returns a stored callback's body as text, less its secrets.
func (s *Service) Body(c *connection.Connection, callback ledger.Callback) (string, error) {
	request, err := s.open(callback)
	if err != nil {
		return "", err
	}
	return string(bytes.ToValidUTF8(c.Redact(request.Body), []byte("\uFFFD"))), nil
}
