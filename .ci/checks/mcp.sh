#!/usr/bin/env bash
# Runs the tests that need the official MCP TypeScript client, the agent CLIs or tmux.
set -euo pipefail
cd "$(dirname "$0")/../.."

client="${XDG_CACHE_HOME:-$HOME/.cache}/squad-checks/mcp-client@2.6.0"
export SQUAD_TEST_MCP_MODULES="$client/node_modules"
if [[ ! -e "$SQUAD_TEST_MCP_MODULES/.package-lock.json" ]]; then
    npm install --silent --ignore-scripts --prefix "$client" @modelcontextprotocol/client@2.6.0
fi

if ! command -v tmux > /dev/null; then
    apt-get update -qq && apt-get install -qq -y tmux
fi

bash .ci/checks/clis.sh "${@:-connect::}"
