#!/usr/bin/env bash
# Runs all of Ralph's tests, the slow ones and actionlint among them, and then holds every exchange
# with the fake GitHub to GitHub's published OpenAPI description. Needs npm, and micromamba unless
# actionlint is installed.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools="${XDG_CACHE_HOME:-$HOME/.cache}/squad-ci/github"

if ! command -v actionlint >/dev/null; then
    [ -x "$tools/conda/bin/actionlint" ] || micromamba create -qy -p "$tools/conda" -c conda-forge actionlint
    PATH="$PATH:$tools/conda/bin"
fi
npm install --silent --ignore-scripts --prefix "$tools/npm" @octokit/openapi@24.0.0 ajv@8.17.1

SQUAD_TEST_EXCHANGES=$(mktemp -d)
export SQUAD_TEST_EXCHANGES
trap 'rm -rf "$SQUAD_TEST_EXCHANGES"' EXIT
cargo test --locked --test suite github:: -- --include-ignored --show-output
NODE_PATH="$tools/npm/node_modules" node .ci/checks/openapi.cjs "$SQUAD_TEST_EXCHANGES"
