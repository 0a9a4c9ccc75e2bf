#!/bin/sh
# Runs packs with the real gates of Python, Node, Go, Rust and Ansible.
set -eu

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

python3 -m venv "$tools/python"
"$tools/python/bin/pip" install --quiet pytest coverage molecule ansible-lint
npm install --silent --prefix "$tools/node" c8
# Only the tools of the compiler's own LLVM can read its profiles.
llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
micromamba create --quiet --yes --prefix "$tools/cov" --channel conda-forge cargo-llvm-cov "llvm-tools=$llvm"
PATH="$tools/python/bin:$tools/cov/bin:$tools/node/node_modules/.bin:$PATH"
if ! command -v go >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools/go" --channel conda-forge go-nocgo
    PATH="$PATH:$tools/go/bin"
fi

cargo test --test suite review:: -- --ignored
