#!/bin/sh
# Runs the quality pipeline with the real gates of Python, Node and Go.
set -eu

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet pytest coverage
npm install --silent --prefix "$tools/node" c8
PATH="$tools/python/bin:$tools/node/node_modules/.bin:$PATH"
if ! command -v go >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/go" --channel conda-forge go-nocgo
    PATH="$PATH:$tools/go/bin"
fi

cargo test --test suite review::quality -- --ignored
