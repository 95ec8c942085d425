package database

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// A Column turns one field of many rows into one array parameter.
type Column[Row any] struct {
	name, sqlType string
	values        func([]Row) any
}

// Col declares a Column.
func Col[Row, V any](name, sqlType string, value func(Row) V) Column[Row] {
	return Column[Row]{name: name, sqlType: sqlType, values: func(rows []Row) any {
		values := make(pgtype.FlatArray[V], len(rows)) // pgx would walk a plain slice by reflection.
		for i, row := range rows {
			values[i] = value(row)
		}
		return array[V]{values}
	}}
}

// Columns send any number of rows in one statement.
type Columns[Row any] []Column[Row]

// Names lists the columns, separated by commas.
func (columns Columns[Row]) Names() string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	return strings.Join(names, ", ")
}

// Unnest is SQL for the rows as a table of the given name. It takes the first parameters of its statement.
// In a select list the arrays are read in step; in a FROM clause each would first be copied into a table of its own.
func (columns Columns[Row]) Unnest(alias string) string {
	arrays := make([]string, len(columns))
	for i, column := range columns {
		arrays[i] = fmt.Sprintf("unnest($%d::%s[])", i+1, column.sqlType)
	}
	return fmt.Sprintf("(SELECT %s) AS %s (%s)", strings.Join(arrays, ", "), alias, columns.Names())
}

// Insert is SQL that inserts the rows, in order.
func (columns Columns[Row]) Insert(table string) string {
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM %s", table, columns.Names(), columns.Unnest("r"))
}

// Update is SQL that rewrites the rows, which its first keys columns identify.
func (columns Columns[Row]) Update(table string, keys int) string {
	var match, set []string
	for i, column := range columns {
		if i < keys {
			match = append(match, fmt.Sprintf("t.%s = r.%[1]s", column.name))
		} else {
			set = append(set, fmt.Sprintf("%s = r.%[1]s", column.name))
		}
	}
	return fmt.Sprintf("UPDATE %s t SET %s FROM %s WHERE %s",
		table, strings.Join(set, ", "), columns.Unnest("r"), strings.Join(match, " AND "))
}

// Args returns the parameters for [Columns.Unnest], followed by more.
func (columns Columns[Row]) Args(rows []Row, more ...any) []any {
	args := make([]any, 0, len(columns)+len(more))
	for _, column := range columns {
		args = append(args, column.values(rows))
	}
	return append(args, more...)
}

// Queue adds a statement built on the columns to a pipeline, unless there are no rows.
func (columns Columns[Row]) Queue(p *Pipeline, sql string, rows []Row, more ...any) {
	if len(rows) > 0 {
		p.Queue(sql, columns.Args(rows, more...)...)
	}
}
