package secret_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/secret"
)

func TestSealedDataOpensOnlyUnalteredUnderItsKeyAndRecord(t *testing.T) {
	t.Parallel()
	box, owner, plain := secret.NewBox(secret.NewKey()), [16]byte{1}, []byte("a credential")
	sealed := box.Seal(plain, owner)
	if got, err := box.Open(sealed, owner); err != nil || !bytes.Equal(got, plain) {
		t.Fatalf("opened %q (%v)", got, err)
	}
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, box.Seal(plain, owner)) {
		t.Error("sealed data shows what it holds")
	}
	refused := func(what string, box *secret.Box, sealed []byte, owner [16]byte) {
		if _, err := box.Open(sealed, owner); !errors.Is(err, secret.ErrUnreadable) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	refused("another key", secret.NewBox(secret.NewKey()), sealed, owner)
	refused("another record", box, sealed, [16]byte{2})
	for i := range sealed {
		altered := bytes.Clone(sealed)
		altered[i] ^= 1
		refused("an altered byte", box, altered, owner)
		refused("a part", box, sealed[:i], owner)
	}
}

func TestDerivedKeysAndFingerprintsDependOnKeyAndInput(t *testing.T) {
	t.Parallel()
	key := secret.NewKey()
	for _, f := range []func(*secret.Box, string) []byte{(*secret.Box).Derive, (*secret.Box).Fingerprint} {
		first := f(secret.NewBox(key), "a")
		if !bytes.Equal(first, f(secret.NewBox(key), "a")) {
			t.Error("the same key and input gave another result")
		}
		if bytes.Equal(first, f(secret.NewBox(key), "b")) || bytes.Equal(first, f(secret.NewBox(secret.NewKey()), "a")) {
			t.Error("another key or input gave the same result")
		}
	}
}

func TestKeyIsNeverPrinted(t *testing.T) {
	t.Parallel()
	var logged bytes.Buffer
	key := secret.NewKey()
	slog.New(slog.NewJSONHandler(&logged, nil)).Info("start", "key", key)
	nested, _ := json.Marshal(struct{ Key *secret.Key }{&key})
	for _, text := range []string{fmt.Sprint(key), logged.String(), string(nested)} {
		if !strings.Contains(text, "(secret)") {
			t.Errorf("the key shows in %s", text)
		}
	}
}

func TestProcessesThatStartTogetherShareOneDataKey(t *testing.T) {
	t.Parallel()
	db, key := services.DB(t), secret.NewKey()
	var all sync.WaitGroup
	prints := make([][]byte, 6)
	for i := range prints {
		all.Go(func() {
			box, err := secret.Unlock(t.Context(), db.Gorm, key)
			if err != nil {
				t.Error(err)
				return
			}
			prints[i] = box.Fingerprint("a")
		})
	}
	all.Wait()
	for _, got := range prints {
		if !bytes.Equal(got, prints[0]) {
			t.Fatal("two processes got different keys")
		}
	}
}

func TestWrongSecretKeyIsCaughtAndHarmsNothing(t *testing.T) {
	t.Parallel()
	db, key := services.DB(t), secret.NewKey()
	box, err := secret.Unlock(t.Context(), db.Gorm, key)
	if err != nil {
		t.Fatal(err)
	}
	sealed := box.Seal([]byte("kept"), [16]byte{})
	if _, err := secret.Unlock(t.Context(), db.Gorm, secret.NewKey()); !errors.Is(err, secret.ErrWrongKey) {
		t.Fatalf("a wrong key gives %v", err)
	}
	if box, err = secret.Unlock(t.Context(), db.Gorm, key); err != nil {
		t.Fatal(err)
	}
	if got, err := box.Open(sealed, [16]byte{}); string(got) != "kept" {
		t.Errorf("opened %q (%v)", got, err)
	}
}
