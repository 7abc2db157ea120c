package explore

import (
	"fmt"
	"slices"
	"strings"
)

// addForeignKey records a key from the columns of r to those of the table with that label.
func (r *relation) addForeignKey(columns []string, table string, targets []string) {
	for i, name := range columns {
		ref := reference{table: table}
		if len(targets) > 0 {
			ref.column = targets[i]
		}
		if col := r.column(name); col != nil {
			col.references = append(col.references, ref)
		}
	}

	if len(columns) > 1 {
		key := fmt.Sprintf("(%s) -> %s(%s)", strings.Join(columns, ", "), table, strings.Join(targets, ", "))
		r.foreignKeys = append(r.foreignKeys, strings.TrimSuffix(key, "()"))
		return
	}
	if col := r.column(columns[0]); col != nil {
		col.target = strings.TrimSuffix(table+"."+strings.Join(targets, ""), ".")
	}
}

// A reference is where a foreign key's column takes its values from.
type reference struct {
	table  string // its label
	column string // its name or label, or "" for the primary key
}

// isToHidden reports whether the reference is to a hidden column of r.
func (ref reference) isToHidden(r *relation) bool {
	return strings.EqualFold(ref.table, r.label) && slices.ContainsFunc(r.columns, func(col *column) bool {
		isNamed := strings.EqualFold(ref.column, col.name) || ref.column == col.label
		return col.hidden && (isNamed || ref.column == "" && col.isKey)
	})
}

// hideReferences hides the columns of r that hold what is hidden of target, by a
// foreign key or as its whole rows. It reports whether it hid any.
func (r *relation) hideReferences(target *relation) (changed bool) {
	for _, col := range r.columns {
		refers := slices.ContainsFunc(col.references, func(ref reference) bool { return ref.isToHidden(target) })
		if !col.hidden && (refers || col.rowOf == target) {
			col.hidden = true
			changed = true
		}
	}
	return changed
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
