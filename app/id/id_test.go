package id_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/id"
)

type thingType struct{}

func (thingType) Prefix() string { return "thg" }

type thing = id.ID[thingType]

func TestIDsSortInTheOrderTheyWereMade(t *testing.T) {
	t.Parallel()
	last := id.New[thing]()
	for range 1000 {
		next := id.New[thing]()
		if next.String() <= last.String() {
			t.Fatalf("%s came after %s", next, last)
		}
		last = next
	}
}

func TestIDSurvivesTextAndJSON(t *testing.T) {
	t.Parallel()
	for _, want := range []thing{id.New[thing](), {}} {
		got := id.New[thing]()
		text, _ := json.Marshal(want)
		if err := json.Unmarshal(text, &got); err != nil || got != want || id.Parse[thing](" "+want.String()+"\n") != want {
			t.Errorf("%s came back as %s (%v)", text, got, err)
		}
	}
}

func TestAnyOtherTextIsTheZeroID(t *testing.T) {
	t.Parallel()
	digits := strings.Repeat("ab", 16)
	for _, text := range []string{"", digits, "pay_" + digits, "thg_" + digits[2:], "thg_" + digits + "ab", "thg_zz" + digits[2:]} {
		if got := id.Parse[thing](text); !got.IsZero() {
			t.Errorf("%q is %s", text, got)
		}
	}
}

func TestIDSurvivesPostgreSQLAndZeroIsNull(t *testing.T) {
	t.Parallel()
	db := services.Open(t, services.EmptyDatabase(t))
	for _, want := range []thing{id.New[thing](), {}} {
		for driver, row := range map[string]interface{ Scan(...any) error }{
			"pgx":  db.Pool.QueryRow(t.Context(), `SELECT $1::uuid, $1::uuid IS NULL`, want),
			"GORM": db.Gorm.Raw(`SELECT ?::uuid, ?::uuid IS NULL`, want, want).Row(),
		} {
			got, null := id.New[thing](), false
			if err := row.Scan(&got, &null); err != nil || got != want || null != want.IsZero() {
				t.Errorf("through %s, %q came back as %q, null %v (%v)", driver, want, got, null, err)
			}
		}
	}
}
