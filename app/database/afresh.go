package database

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// Afresh has a query planned for its own values. After five runs PostgreSQL may settle on one plan for all values,
// made for the average tenant, and in the largest that plan can read a million rows to fill a page.
func Afresh(query *gorm.DB) *gorm.DB {
	query = query.WithContext(query.Statement.Context) // for a statement of its own
	query.Statement.ConnPool = unprepared{query.Statement.ConnPool}
	return query
}

type unprepared struct{ gorm.ConnPool }

func (u unprepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return u.ConnPool.QueryContext(ctx, query, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
}
