package database_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pokea-gateway/pokea/app/apptest/services"
	"github.com/pokea-gateway/pokea/app/database"
)

func TestStatementsOfOneRoundTripKeepTheirOwnRowsWhateverTheirSize(t *testing.T) {
	t.Parallel()
	columns := database.Columns[string]{
		database.Col("lower", "text", strings.ToLower),
		database.Col("upper", "text", strings.ToUpper),
	}
	for _, mode := range []string{"cache_statement", "cache_describe"} {
		db := services.Open(t, services.EmptyDatabase(t)+"&default_query_exec_mode="+mode)
		var got, want []string
		err := db.Pipeline(t.Context(), func(p *database.Pipeline) error {
			for i, size := range []int{1, 500, 0, 20_000, 3, 200_000, 40} {
				rows := []string{strings.Repeat(string(rune('a'+i)), size), "z"}
				database.Collect(p, &got, pgx.RowTo[string], "SELECT lower || $3 || upper FROM "+columns.Unnest("r"), columns.Args(rows, "-")...)
				want = append(want, rows[0]+"-"+strings.ToUpper(rows[0]), "z-Z")
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %.20q, %v; want %.20q", mode, got, err, want)
		}
	}
}
