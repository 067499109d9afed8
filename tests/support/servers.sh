#!/usr/bin/env bash
# Usage: servers.sh BATCHRUN FOLDER  Imports into and exports from PouchDB and json-server, which it
# installs in FOLDER and runs on loopback. What a server holds is compared with the report.
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
mkdir -p "$2"
installed=$(realpath "$2") work=$(mktemp -d)
packages=(pouchdb-server@4.2.0 json-server@0.17.4)
servers=()
trap 'status=$?; ((${#servers[@]} == 0)) || kill "${servers[@]}"
      ((status == 0)) || tail -n 20 "$work"/*.log; rm -rf "$work"' EXIT
export DO_NOT_TRACK=1 NO_UPDATE_NOTIFIER=1 SCARF_ANALYTICS=false

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# In memory, PouchDB needs none of the native code that the packages' scripts would build.
install_servers() {
    [[ $(cat "$installed/installed" 2>/dev/null) == "${packages[*]}" ]] && return
    npm install --prefix "$installed" --ignore-scripts --no-audit --no-fund --no-package-lock \
        --no-update-notifier --loglevel error "${packages[@]}"
    echo "${packages[*]}" >"$installed/installed"
}

free_port() {
    node -e 'const server = require("net").createServer().listen(0, "127.0.0.1", () => {
        console.log(String(server.address().port)); server.close(); })'
}

# serve URL PROGRAM ARGUMENT...  Starts a server, and waits until URL answers.
serve() {
    "$installed/node_modules/.bin/$2" "${@:3}" >"$2.log" 2>&1 &
    servers+=($!)
    for _ in $(seq 600); do
        curl -sf -o /dev/null "$1" && return
        kill -0 $! || break
        sleep 0.1
    done
    fail "$2 did not start"
}

# run STATUS ARGUMENT...
run() {
    local status=0
    batchrun "${@:2}" 2>batchrun.log || status=$?
    ((status == $1)) || fail "exit $status, not $1: batchrun ${*:2}"
}

# same WHAT GOT WANTED
same() {
    [[ $2 == "$3" ]] || fail "$1: $(diff <(echo "$2") <(echo "$3") | head -n 8)"
    echo "ok: $1"
}

failures() { jq -r '.failed[] | "\(.index + 1) \(.error.code)"' "$1" | paste -sd ' '; }
put() { curl -sf -o /dev/null -X PUT -H 'Content-Type: application/json' "$@"; }

# Row 1500 breaks the database's own rule, and row 700 has an id that is taken.
make_database() {
    put "$1"
    put "$1/_design/rules" -d '{"validate_doc_update":
        "function (doc) { if (doc.qty > 90) throw({forbidden: \"qty is over 90\"}); }"}'
    put "$1/p700" -d '{"name": "was here first"}'
}

# The id, revision, name and quantity of every document that was imported.
stored_in() {
    run 0 --records "$1/_all_docs?include_docs=true" --at /rows --good-to stored.jsonl
    jq -c '.doc | select(.qty) | [._id, ._rev, .name, .qty]' stored.jsonl | sort
}
reported_good() { jq -c 'select(.ok) | [.Sku, .rev, .Name, .Qty]' results.jsonl | sort; }

try_pouchdb() {
    local port url
    port=$(free_port)
    url=http://127.0.0.1:$port
    serve "$url" pouchdb-server -o 127.0.0.1 -p "$port" -m -n
    local import=(--schema part.json --body '{"_id": "{Sku}", "name": "{Name}", "qty": "{Qty}"}'
        --batch 1000 --batch-as '{"docs": "{records}"}' --each '' --expect '!/error'
        --pick rev=/rev --results-to results.jsonl --limit 2)

    make_database "$url/unmatched"
    run 1 --records parts.csv "${import[@]}" --post "$url/unmatched/_bulk_docs" --report unmatched.json
    same "PouchDB: without --match, a batch whose results were reordered is in doubt" \
        "$(jq -r '.failed[] | select(.index == 1499) | .error.code' unmatched.json)" unconfirmed
    same "PouchDB: what is good then is stored" \
        "$(comm -13 <(stored_in "$url/unmatched") <(reported_good))" ""

    make_database "$url/parts"
    import+=(--match /_id=/id --post "$url/parts/_bulk_docs" --report parts.json)
    run 1 --records parts.csv "${import[@]}"
    same "PouchDB: a conflict and a refusal fail alone" "$(failures parts.json)" "700 http 1500 http"
    same "PouchDB: each has the server's reason" \
        "$(jq -r '.error // empty' results.jsonl | grep -o 'update conflict\|qty is over 90')" \
        $'update conflict\nqty is over 90'
    same "PouchDB: it holds what the report calls good" "$(stored_in "$url/parts")" "$(reported_good)"

    sed -i 's/^p700,/p700b,/; s/,99$/,9/' parts.csv
    run 0 --records parts.csv "${import[@]}" --resume
    same "PouchDB: after a fix, only those two are sent" "$(jq .summary.resumed parts.json)" 2998
    same "PouchDB: it then holds every row once" "$(stored_in "$url/parts")" "$(reported_good)"
}

try_json_server() {
    local port url
    port=$(free_port)
    url=http://127.0.0.1:$port
    echo '{"parts": [], "names": []}' >db.json
    serve "$url/parts" json-server --host 127.0.0.1 --port "$port" db.json
    head -n 121 parts.csv >few.csv
    run 0 --records few.csv --schema part.json --body '{"sku": "{Sku}", "qty": "{Qty}"}' \
        --post "$url/parts" --pick id=/id --results-to ids.csv --report few.json
    run 0 --records "$url/parts?_page=1&_limit=50" --results-to exported.csv
    same "json-server: its pages hold each row under the id that was picked" \
        "$(tail -n +2 exported.csv | cut -d, -f1-3 | sort)" \
        "$(tail -n +2 ids.csv | cut -d, -f1,3,6 | sort)"
    same "json-server: there are as many as were sent" "$(wc -l <exported.csv)" 121

    run 0 --records ids.csv --get "$url/parts/{id}" --pick found=/sku --results-to found.jsonl
    same "json-server: a lookup finds each row" \
        "$(jq -s 'map(select(.found == .Sku)) | length' found.jsonl)" 120

    run 0 --records few.csv --form 'name={Name}' --post "$url/names" --report form.json
    same "json-server: a form arrives as it was written" \
        "$(curl -sf "$url/names" | jq -r '.[].name' | sort)" \
        "$(tail -n +2 few.csv | cut -d, -f2 | sort)"
}

install_servers
unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
export XDG_STATE_HOME=$work/state
cd "$work"
echo '{"properties": {"Qty": {"type": "integer"}}}' >part.json
seq 3000 | awk 'BEGIN { print "Sku,Name,Qty" }
    { print "p" $1 ",Größe " $1 " & co," ($1 == 1500 ? 99 : 1 + $1 % 9) }' >parts.csv
try_pouchdb
try_json_server
