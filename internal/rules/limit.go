package rules

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// A limit holds over any stretch of its period, and not from midnight to midnight.
// Each call is a row of limit_uses, with the running total up to it. So what has
// been used is the difference between two rows, however many calls there were.

const giveBackTimeout = 30 * time.Second

var periods = map[string]time.Duration{
	"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "month": 30 * 24 * time.Hour,
}

// exact adds and subtracts without rounding.
var exact = &apd.BaseContext

type limit struct {
	max    *apd.Decimal
	unit   string
	period time.Duration
	key    string // of its counters
}

func (r Rule) parseLimit() (*limit, error) {
	number, unit, _ := strings.Cut(r.Limit, "/")
	l := &limit{unit: strings.ToLower(strings.TrimSpace(unit))}
	l.period = periods[l.unit]
	var err error
	l.max, _, err = apd.NewFromString(strings.TrimSpace(number))
	if err != nil || l.max.Form != apd.Finite || l.max.Negative || l.period == 0 {
		return nil, errors.New("write a number and minute, hour, day or month, such as 500/day")
	}
	if _, err := l.max.Int64(); err != nil && r.Sum == "" {
		return nil, errors.New("without a `sum` it counts calls, so it is a whole number")
	}

	// What is counted names the counter. So it outlasts a change of the number, the members or the order.
	counted := cmp.Or(r.Name, fmt.Sprintf("%q %q", slices.Sorted(slices.Values(r.Tools)), r.If))
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", counted, r.Sum, l.unit))
	l.key = fmt.Sprintf("%x", sum[:12])
	return l, nil
}

// A use is what one call takes of one rule's limit. Rules that count the same share a counter.
type use struct {
	rule    *rule
	counter string
	amount  *apd.Decimal
}

// A row is one earlier use.
type row struct {
	at            int64
	amount, total *apd.Decimal
}

const selectRows = `SELECT at, amount, total FROM limit_uses WHERE counter = $1 `

func scanRow(source db.Row) (row, error) {
	r := row{amount: new(apd.Decimal), total: new(apd.Decimal)}
	err := source.Scan(&r.at, r.amount, r.total)
	return r, err
}

// idOf gives a keyed call the same id each time, since its repeat makes no second change.
func idOf(call *miniclaw.Call) string {
	if call.Tool.Keyed && call.Key != "" {
		return call.Key
	}
	return call.ID
}

// checkRoom returns the first denial by a limit that is full or else, joined, the
// questions of those that ask and have not been answered.
func checkRoom(tx *db.Tx, call *miniclaw.Call, uses []use) error {
	var questions []error
	for _, u := range uses {
		if call.Approval != nil && slices.Contains(call.Approval.Rules, u.rule.title) {
			continue
		}
		shortage, err := u.shortage(tx, call)
		switch {
		case err != nil:
			return u.rule.failed(call, err)
		case shortage == "":
		case u.rule.Then == ask:
			questions = append(questions, u.rule.question(shortage))
		default:
			return u.rule.denial(call, shortage)
		}
	}
	return errors.Join(questions...)
}

// shortage says why the limit has no room for u, and when it will. It is "" if there is room.
func (u use) shortage(tx *db.Tx, call *miniclaw.Call) (string, error) {
	l := u.rule.limit
	isCounted, err := u.isCounted(tx, call)
	if isCounted || u.amount.IsZero() || err != nil {
		return "", err
	}

	now := call.Caller.Now()
	start := now.Add(-l.period).UnixMicro()
	used, err := u.usedSince(tx, start)
	if err != nil {
		return "", err
	}
	excess := subtract(add(used, u.amount), l.max)
	if excess.Sign() <= 0 {
		return "", nil
	}

	text := fmt.Sprintf("%s has used %s of %s in the last %s, and this call needs %s",
		call.Caller.Name, used.Text('f'), l.max.Text('f'), l.unit, u.amount.Text('f'))
	if u.amount.Cmp(l.max) > 0 {
		return text + "; there will never be room for that much", nil
	}
	at, err := u.timeOfTotal(tx, start, excess)
	room := time.UnixMicro(at).Add(l.period).Truncate(time.Second).Add(time.Second).In(now.Location())
	return fmt.Sprintf("%s; there will be room for it at %s, in %s",
		text, room.Format(time.DateTime+" MST"), room.Sub(now).Round(time.Second)), err
}

func (u use) isCounted(tx *db.Tx, call *miniclaw.Call) (bool, error) {
	if idOf(call) == call.ID {
		return false, nil
	}
	own, err := db.First(db.Query(tx, scanRow, selectRows+`AND call = $2`, u.counter, idOf(call)))
	return own != nil, err
}

func (u use) usedSince(tx *db.Tx, start int64) (*apd.Decimal, error) {
	first, err := db.First(db.Query(tx, scanRow, selectRows+`AND at > $2 ORDER BY at LIMIT 1`, u.counter, start))
	if err != nil || first == nil {
		return apd.New(0, 0), err
	}
	last, err := u.lastRow(tx)
	if err != nil {
		return nil, err
	}
	return add(subtract(last.total, first.total), first.amount), nil
}

func (u use) lastRow(tx *db.Tx) (row, error) {
	last, err := db.First(db.Query(tx, scanRow, selectRows+`ORDER BY at DESC LIMIT 1`, u.counter))
	if last == nil {
		return row{total: apd.New(0, 0)}, err
	}
	return *last, nil
}

// timeOfTotal returns the time by which the uses after start had come to wanted.
func (u use) timeOfTotal(tx *db.Tx, start int64, wanted *apd.Decimal) (int64, error) {
	const rowsAtOnce = 100
	for {
		rows, err := db.All(db.Query(tx, scanRow,
			selectRows+`AND at > $2 ORDER BY at LIMIT $3`, u.counter, start, rowsAtOnce))
		if err != nil || len(rows) == 0 {
			return start, err
		}
		for _, r := range rows {
			start = r.at
			wanted = subtract(wanted, r.amount)
			if wanted.Sign() <= 0 {
				return r.at, nil
			}
		}
	}
}

// take counts the call against all of its limits or, if one has no room, against none.
// It returns the uses that it has added.
func take(tx *db.Tx, call *miniclaw.Call, uses []use) (taken []use, err error) {
	if err := lockCounters(tx, call); err != nil {
		return nil, err
	}
	if err := checkRoom(tx, call, uses); err != nil {
		return nil, err
	}
	for _, u := range uses {
		added, err := u.insert(tx, call)
		if err != nil {
			return nil, u.rule.failed(call, err)
		}
		if added {
			taken = append(taken, u)
		}
	}
	return taken, nil
}

func lockCounters(tx *db.Tx, call *miniclaw.Call) error {
	return tx.Lock("limits " + call.Caller.Owner)
}

func (u use) insert(tx *db.Tx, call *miniclaw.Call) (added bool, err error) {
	now := time.Now()
	_, err = tx.Exec(`DELETE FROM limit_uses WHERE counter = $1 AND at <= $2`,
		u.counter, now.Add(-u.rule.limit.period).UnixMicro())
	if err != nil {
		return false, err
	}
	last, err := u.lastRow(tx)
	if err != nil {
		return false, err
	}
	at := max(now.UnixMicro(), last.at+1) // another replica's clock may be ahead
	rows, err := tx.Exec(`INSERT INTO limit_uses VALUES ($1, $2, $3, $4, $5) ON CONFLICT (call, counter) DO NOTHING`,
		u.counter, at, idOf(call), u.amount.Text('f'), add(last.total, u.amount).Text('f'))
	return rows > 0, err
}

// giveBack takes a call's rows out, and its amounts out of the totals that came after.
func giveBack(tx *db.Tx, call *miniclaw.Call, taken []use) error {
	if err := lockCounters(tx, call); err != nil {
		return err
	}
	for _, u := range taken {
		var at int64
		found, err := tx.Get(`DELETE FROM limit_uses WHERE counter = $1 AND call = $2 RETURNING at`, u.counter, idOf(call)).
			Into(&at)
		if err != nil || !found { // they were saved together, or not at all
			return err
		}
		later, err := db.All(db.Query(tx, scanRow, selectRows+`AND at > $2`, u.counter, at))
		if err != nil {
			return err
		}
		for _, r := range later {
			_, err := tx.Exec(`UPDATE limit_uses SET total = $3 WHERE counter = $1 AND at = $2`,
				u.counter, r.at, subtract(r.total, u.amount).Text('f'))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// add and subtract cannot fail, since package formula bounds the size of a number.
func add(x, y *apd.Decimal) *apd.Decimal {
	sum := new(apd.Decimal)
	_, _ = exact.Add(sum, x, y)
	return sum
}

func subtract(x, y *apd.Decimal) *apd.Decimal { return add(x, new(apd.Decimal).Neg(y)) }
