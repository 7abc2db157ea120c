package explore

import (
	"fmt"
	"strings"
)

// addForeignKey records a key from the columns of r to those of the table with that label.
func (r *relation) addForeignKey(columns []string, table string, targets []string) {
	if len(columns) > 1 {
		key := fmt.Sprintf("(%s) -> %s(%s)", strings.Join(columns, ", "), table, strings.Join(targets, ", "))
		r.foreignKeys = append(r.foreignKeys, strings.TrimSuffix(key, "()"))
		return
	}
	if col := r.column(columns[0]); col != nil {
		col.target = strings.TrimSuffix(table+"."+strings.Join(targets, ""), ".")
	}
}

// A keyRow is one column of a foreign key, as SQLite and MySQL list them.
type keyRow struct {
	relation           *relation
	key                string // the same for all columns of one key
	column             string
	table, tableColumn string
}

// addForeignKeys takes the rows of each key together and in order.
func addForeignKeys(rows []keyRow) {
	for len(rows) > 0 {
		first := rows[0]
		var columns, targets []string
		for len(rows) > 0 && rows[0].relation == first.relation && rows[0].key == first.key {
			columns = append(columns, rows[0].column)
			if rows[0].tableColumn != "" { // else it is the primary key
				targets = append(targets, rows[0].tableColumn)
			}
			rows = rows[1:]
		}
		if first.relation != nil {
			first.relation.addForeignKey(columns, first.table, targets)
		}
	}
}
