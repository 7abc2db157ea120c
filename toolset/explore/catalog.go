package explore

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// A catalog is a database's tables and views, with what is hidden of them. Once made, it does not change.
type catalog struct {
	product   string // such as "MariaDB"
	login     string // empty for SQLite
	relations []*relation
	// isPartial says that the login cannot see the names of what it cannot read.
	isPartial bool
}

// A relation is a table or a view.
type relation struct {
	schema, name string // the schema is empty where there is only one
	label        string // as a query writes it
	kind         string // empty for a table, or such as "view"
	comment      string
	columns      []*column
	foreignKeys  []string // those of several columns, as the schema shows them
	rows         int64    // the database's estimate, or 0
	rowSecurity  bool
	isPart       bool // a partition, or a table that serves a virtual one; the schema leaves it out

	// family holds its parents and children, which share their rows with it.
	family []*relation
	// reveals, if not nil, reports whether it shows something that is hidden of another relation.
	reveals func(other *relation) bool
	// isOpaque says that nothing tells where its rows come from.
	isOpaque bool

	hidden  bool
	derived bool // it is hidden only for what it may reveal
}

type column struct {
	name, label string
	dataType    string
	comment     string
	nullable    bool
	isKey       bool
	target      string    // of its foreign key
	rowOf       *relation // whose row type it has, if any
	references  []reference
	generated   bool

	hidden  bool
	granted bool // the login can read it
}

func (r *relation) column(name string) *column {
	for _, c := range r.columns {
		if c.name == name {
			return c
		}
	}
	return nil
}

// hasHidden reports whether all or some of the relation is hidden.
func (r *relation) hasHidden() bool {
	return r.hidden || slices.ContainsFunc(r.columns, func(c *column) bool { return c.hidden })
}

// unhidden returns the columns that the config allows to be read.
func (r *relation) unhidden() []*column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return r.hidden || c.hidden })
}

// readable returns the columns that a query can read.
func (r *relation) readable() []*column {
	return slices.DeleteFunc(r.unhidden(), func(c *column) bool { return !c.granted })
}

// readable returns the relations that a model is told of.
func (c *catalog) readable() []*relation {
	return slices.DeleteFunc(slices.Clone(c.relations), func(r *relation) bool {
		return r.isPart || len(r.readable()) == 0
	})
}

// hide marks what the source's patterns name, and then all that would reveal it.
func (c *catalog) hide(source Source) error {
	for _, pattern := range source.Hide {
		if !c.hideMatches(pattern) && !c.isPartial {
			return fmt.Errorf("`hide` has %q, which matches no table or column%s", pattern, c.nearestName(pattern))
		}
	}

	var pending []*relation // those whose hidden parts have yet to be followed
	for _, r := range c.relations {
		if r.isOpaque && len(source.Hide) > 0 {
			r.hideAsDerived(source.Trust)
		}
		if r.hasHidden() {
			pending = append(pending, r)
		}
	}
	for len(pending) > 0 {
		pending = append(pending[1:], c.spread(pending[0], source.Trust)...)
	}
	return nil
}

// hideMatches hides what one pattern names, and reports whether it names anything.
func (c *catalog) hideMatches(pattern string) (found bool) {
	for _, r := range c.relations {
		if r.matches(pattern) {
			r.hidden = true
			found = true
		}
		for _, col := range r.columns {
			if matches(pattern, r.schema, r.name, col.name) {
				col.hidden = true
				found = true
			}
		}
	}
	return found
}

func (r *relation) matches(pattern string) bool { return matches(pattern, r.schema, r.name) }

// matches reports whether pattern, in any case, is the last of names, or the last few joined by dots.
func matches(pattern string, names ...string) bool {
	plain := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") } // * passes a slash
	pattern = plain(pattern)

	qualified := ""
	for _, name := range slices.Backward(names) {
		if name == "" {
			break
		}
		qualified = strings.TrimSuffix(plain(name)+"."+qualified, ".")
		if matched, _ := path.Match(pattern, qualified); matched || pattern == qualified {
			return true
		}
	}
	return false
}

// spread hides what would reveal the hidden parts of r, and returns the relations that it changed.
func (c *catalog) spread(r *relation, trusted []string) (changed []*relation) {
	for _, col := range r.columns {
		col.hidden = col.hidden || col.generated // it may be computed from a hidden one
	}
	for _, relative := range r.family {
		if relative.hideLike(r) {
			changed = append(changed, relative)
		}
	}
	for _, other := range c.relations {
		if other.hideReferences(r) {
			changed = append(changed, other)
		}
		if other != r && !other.hidden && other.reveals != nil && other.reveals(r) && other.hideAsDerived(trusted) {
			changed = append(changed, other)
		}
	}
	return changed
}

// hideLike hides in r what is hidden in a relative, and reports whether that changed r.
func (r *relation) hideLike(relative *relation) (changed bool) {
	if relative.hidden && !r.hidden {
		r.hidden = true
		changed = true
	}
	for _, col := range r.columns {
		if theirs := relative.column(col.name); theirs != nil && theirs.hidden && !col.hidden {
			col.hidden = true
			changed = true
		}
	}
	return changed
}

// hideAsDerived hides r, and reports that it did, unless it is hidden already or trusted.
func (r *relation) hideAsDerived(trusted []string) bool {
	if r.hidden || slices.ContainsFunc(trusted, r.matches) {
		return false
	}
	r.hidden = true
	r.derived = true
	return true
}

func (c *catalog) nearestName(pattern string) string {
	var names []string
	for _, r := range c.relations {
		if !strings.Contains(pattern, ".") {
			names = append(names, r.name)
		}
		for _, col := range r.columns {
			names = append(names, r.name+"."+col.name)
		}
	}
	if near := suggest.Nearest(pattern, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// mentions reports whether SQL may hold a name. Both are in small letters. It errs toward yes.
func mentions(text, name string) bool {
	return strings.Contains(text, name) || strings.ContainsAny(name, "\"'`") // which would be escaped
}

var errImplicitJoin = errors.New("NATURAL and USING cannot join a table of which something is hidden; join with ON")

// mayUseHidden reports whether SQL may name a relation of which something is hidden.
func (c *catalog) mayUseHidden(text string) bool {
	text = strings.ToLower(text)
	return c.isPartial || slices.ContainsFunc(c.relations, func(r *relation) bool {
		return r.hasHidden() && mentions(text, strings.ToLower(r.name))
	})
}

// rowSecurityNote warns of the tables that SQL may name, and of which the login is shown only some rows, or none.
func (c *catalog) rowSecurityNote(text string) string {
	text = strings.ToLower(text)
	var names []string
	for _, r := range c.relations {
		if r.rowSecurity && mentions(text, strings.ToLower(r.name)) {
			names = append(names, r.name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("rows may be missing: row security shows of %s only what a policy allows the login %s",
		listSome(names, 3), c.login)
}

func (c *catalog) summary() string {
	summary := fmt.Sprintf("%d tables and views on %s", len(c.readable()), c.product)
	if c.login != "" {
		summary += ", as " + c.login
	}

	var hidden []string
	for _, r := range c.relations {
		if r.hidden && !r.isPart {
			hidden = append(hidden, r.name)
		}
		for _, col := range r.columns {
			if col.hidden && !r.hidden && !r.isPart {
				hidden = append(hidden, r.name+"."+col.name)
			}
		}
	}
	if hidden != nil {
		summary += "; hidden: " + listSome(hidden, 20)
	}
	if c.isPartial {
		summary += "; this login cannot see what it cannot read, so the spelling in `hide` is not checked"
	}
	return summary
}

// listSome joins the first few names, and counts the rest.
func listSome(names []string, maxNames int) string {
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
}
