#!/usr/bin/env bash
# Installs pinned versions of the five agent CLIs from npm, and runs the tests that drive them.
# Needs Linux, Node.js, `unshare` and `ip`. Arguments replace the filter: `clis.sh real::claude`.
set -euo pipefail
cd "$(dirname "$0")/../.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/squad-checks"
export SQUAD_TEST_CLIS="$cache/bin"
mkdir -p "$SQUAD_TEST_CLIS"
platform="linux-$(node -p process.arch)"

install() {
    local name=$1 package=$2 program=$3
    local folder="$cache/${package//\//+}"
    # npm writes this file last.
    if [[ ! -e "$folder/node_modules/.package-lock.json" ]]; then
        npm install --silent --ignore-scripts --prefix "$folder" "$package"
    fi
    ln -sfn "$folder/node_modules/$program" "$SQUAD_TEST_CLIS/$name"
}

install copilot @github/copilot@1.0.102 .bin/copilot
install claude @anthropic-ai/claude-code@2.1.358 "@anthropic-ai/claude-code-$platform/claude"
install codex @openai/codex@0.177.4 .bin/codex
install opencode opencode-ai@1.19.5 "opencode-$platform/bin/opencode"
install gemini @google/gemini-cli@0.72.0 .bin/gemini

if ! command -v ip > /dev/null; then
    apt-get update -qq && apt-get install -qq -y iproute2
fi

cargo test --locked --test suite -- --ignored "${@:-real::}"
