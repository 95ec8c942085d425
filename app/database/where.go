package database

import (
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// ForUpdate locks the rows that a query reads.
var ForUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

// A Condition is part of a filter that the user may have left out.
type Condition struct {
	sql   string
	value any
}

// If is a condition on one value, which counts only if that value is not zero.
func If[T comparable](sql string, value T) Condition {
	var zero T
	if value == zero {
		return Condition{}
	}
	return Condition{sql: sql, value: value}
}

// Where adds to a query the conditions that count.
func Where(query *gorm.DB, conditions ...Condition) *gorm.DB {
	for _, condition := range conditions {
		if condition.sql != "" {
			query = query.Where(condition.sql, condition.value)
		}
	}
	return query
}

// UnionAll joins subqueries.
func UnionAll(queries []any) clause.Expr {
	return gorm.Expr(strings.Repeat("(?) UNION ALL ", len(queries)-1)+"(?)", queries...)
}
