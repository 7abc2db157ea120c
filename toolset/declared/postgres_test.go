package declared_test

import "testing"

func TestPostgresValueInSelectAndGroupBy(t *testing.T) {
	d := newDatabase(t, "postgres")
	const params = "unit: {type: string}, n: {type: integer}, q: {type: string}"
	const args = `{"unit":"month","n":10,"q":"0b0e7c3e-5f1d-4c3a-9a57-3c2f6d1e8b11"}`

	for query, want := range map[string]string{
		"SELECT date_trunc({{unit}}, placed)::date AS v FROM orders WHERE id = 1 " +
			"GROUP BY date_trunc( {{unit}},placed )": `"2025-03-01"`,
		"SELECT id / {{n}} AS v FROM orders WHERE id < {{n}} GROUP BY id / {{n}}":                      `0`,
		"SELECT DISTINCT {{unit}} || status AS v FROM orders WHERE id = 1 ORDER BY {{unit}} || status": `"monthpaid"`,
		// Here q is a UUID in one place and text in another.
		"SELECT id / {{n}} AS v FROM orders WHERE uid = {{q}} OR status = {{q}} GROUP BY id / {{n}}": `0`,
	} {
		f := d.tool(t, params, query)
		if err := f.check(t, "q"); err != nil {
			t.Error(err)
		}
		f.gives(t, "q", args, `{"rows":[{"v":`+want+`}]}`)
	}
	d.tool(t, params, "SELECT status FROM orders GROUP BY id / {{n}}").refuses(t, "q", args, "GROUP BY")
}

func TestPostgresListIsWhatItsPlaceNeeds(t *testing.T) {
	d := newDatabase(t, "postgres")
	d.exec(t, "CREATE DOMAIN document AS jsonb")
	d.exec(t, "CREATE TYPE mood AS ENUM ('a', 'b')")
	d.exec(t, "CREATE TABLE docs (j jsonb, d document, words text[], moods mood[])")

	f := d.tool(t, "v: {type: array, items: {type: string}}",
		"INSERT INTO docs VALUES ({{v}}, {{v}}, {{v}}, {{v}}) RETURNING *", "effect: irreversible")
	f.gives(t, "q", `{"v":["a","b"]}`, `{"rows":[{"j":["a","b"],"d":["a","b"],"words":["a","b"],"moods":"{a,b}"}]}`)
	f.gives(t, "q", `{"v":[]}`, `{"rows":[{"j":[],"d":[],"words":[],"moods":"{}"}]}`)

	d.tool(t, "v: {type: array}", "SELECT {{v}}::jsonb AS j, array_ndims({{v}}::int8[]) AS n").
		gives(t, "q", `{"v":[[9007199254740993],[2]]}`, `{"rows":[{"j":[[9007199254740993],[2]],"n":2}]}`)
	d.tool(t, "v: {type: array, items: {type: object}}", "SELECT {{v}}::jsonb[] AS j").
		gives(t, "q", `{"v":[{"a":"\""}]}`, `{"rows":[{"j":[{"a":"\""}]}]}`)
}
