#!/usr/bin/env bash
# Runs the test in which Squad's own nap, from npm, takes turns with ours on one team.
set -euo pipefail
cd "$(dirname "$0")/../.."

peer="${XDG_CACHE_HOME:-$HOME/.cache}/squad-checks/@bradygaster+squad-cli@0.10.0"
# npm writes this file last.
if [[ ! -e "$peer/node_modules/.package-lock.json" ]]; then
    npm install --silent --ignore-scripts --prefix "$peer" @bradygaster/squad-cli@0.10.0
fi

export SQUAD_TEST_PEER_NAP="$peer/node_modules/@bradygaster/squad-cli/dist/cli/core/nap.js"
cargo test --locked --test suite memory::peer -- --ignored
