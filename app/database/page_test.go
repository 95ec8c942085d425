package database_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/fault"
)

// list pages through the numbers from 1 to last.
func list(t *testing.T, last int, p database.Paging) database.Page[int] {
	t.Helper()
	after, err := database.Position[int](p)
	if err != nil {
		t.Fatal(err)
	}
	var rows []int
	for n := after + 1; n <= last && len(rows) < p.Fetch(); n++ {
		rows = append(rows, n)
	}
	same := func(n *int) int { return *n }
	return database.NewPage(p, rows, same, same)
}

func TestPagesHoldEveryRowOnceAndTheLastCursorResumes(t *testing.T) {
	t.Parallel()
	for last := range 8 {
		paging, seen := database.Paging{Limit: 3}, 0
		for more := true; more; {
			page := list(t, last, paging)
			for _, n := range page.Data {
				if seen++; n != seen {
					t.Fatalf("of %d rows, %d came in place of %d", last, n, seen)
				}
			}
			if more, paging.After = page.HasMore, page.Next; more != (seen < last) || page.Data == nil || page.Next == "" {
				t.Fatalf("after %d of %d rows the page is %+v", seen, last, page)
			}
		}
		paging.After = list(t, last, paging).Next
		if got := list(t, last+1, paging).Data; !slices.Equal(got, []int{last + 1}) {
			t.Errorf("after %d rows and an empty page, resuming gives %v", last, got)
		}
	}
}

func TestLimitHasADefaultAndACeiling(t *testing.T) {
	t.Parallel()
	for limit, want := range map[int]int{-1: 100, 0: 100, 7: 7, 9999: 500} {
		page := database.MapPage(list(t, 1000, database.Paging{Limit: limit}), func(n *int) string { return strconv.Itoa(*n) })
		if len(page.Data) != want || page.Data[0] != "1" || !page.HasMore || page.Next == "" {
			t.Errorf("a limit of %d gives %d rows", limit, len(page.Data))
		}
	}
}

func TestCursorOfAnotherListIsRefused(t *testing.T) {
	t.Parallel()
	for _, after := range []string{"not base64!", "bm90IGpzb24", "InRleHQi"} {
		_, err := database.Position[int](database.Paging{After: after})
		if e, ok := fault.As(err); !ok || e.Field != "after" {
			t.Errorf("%q gives %v", after, err)
		}
	}
}
