package interpreter_test

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/miniclaw/miniclaw/toolset/declared/internal/interpreter"
)

// These commands are only judged, and never run.
const (
	runsItsInput = `
		sh
		/bin/bash -e -o pipefail
		bash -s -- one
		bash /dev/stdin
		uv run -
		wsl -d Debian
		python3 -m sqlite3 a.db
		python3 -m code
		python3 manage.py shell
		sh -c psql
		bash -lc 'cat | python3'
		sh -c 'eval "$(cat)"'
		sh -c '. /dev/stdin'
		sh -c 'cd /srv && exec mysql shop'
		python3
		'C:\Python312\python.exe' -u -
		python3 -W ignore
		python3 -i run.py
		node --input-type module
		deno run -A -
		perl -w
		ruby -r json
		php
		psql shop
		psql -U reader -dcrm
		psql -f - shop
		psql shop --file=/dev/stdin
		mysql -uroot -psecret shop
		mariadb shop
		mongosh mongodb://db.example/shop
		redis-cli -h cache
		sqlite3 shop.db
		sqlite3 -cmd '.mode csv' -json shop.db
		sqlite3 shop.db '.read /dev/stdin'
		ssh host
		ssh -p 22 host -T
		ssh host sudo bash -s
		xargs wc
		awk -f -
		make -f -
		at now
		pwsh -NoProfile
		powershell -Command -
		pwsh -c '$input | iex'
		cmd
		su deploy
		sudo -i
		env A=1 bash
		sudo -u postgres psql
		timeout 5 nice python3
		docker exec -i db psql -U app
		docker run -i --rm python python
		docker compose exec -T mysql mysql shop
		kubectl exec -i pod -- sh
		uv run python -`

	readsData = `
		cat
		grep python
		uv run script.py
		wsl cat
		python3 manage.py loaddata
		jq .name
		./run.sh bash
		sh run.sh
		bash -e run.sh -s
		sh -c 'tr a-z A-Z | sort'
		sh -c 'python3 run.py'
		python3 run.py -i -
		python3 -u run.py
		python3 -m json.tool
		python3 -c 'print(input())'
		node run.js
		deno run -A run.ts
		perl -ne print
		perl -pe s/a/b/
		awk '{print}' -
		sed -n 1p
		psql shop -c 'COPY t FROM STDIN'
		psql -f load.sql
		mysql shop -e 'SELECT 1'
		redis-cli -x set key
		sqlite3 shop.db '.import /dev/stdin t'
		ssh host 'cat >notes.txt'
		pwsh -File run.ps1
		sudo -u app tee -i notes.txt
		env python3 run.py --shell bash
		docker exec -i app python3 run.py
		uv run run.py`
)

func TestRunsStdin(t *testing.T) {
	for lines, want := range map[string]bool{runsItsInput: true, readsData: false} {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			words, err := shell.Fields(line, nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := interpreter.RunsStdin(words); got != want {
				t.Errorf("%q: got %v", words, got)
			}
		}
	}
}
