#!/usr/bin/env bash
# The package installs, the install script works, and the installed binary does the main job
# outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --locked --no-verify --allow-dirty --quiet --target-dir "$scratch"
tar -xzf "$scratch"/package/squad-*.crate -C "$scratch"
# Unoptimised and in the tests' build folder, so that the dependencies need no second build.
cargo install --locked --debug --quiet --path "$scratch"/squad-*/ --root "$scratch/cargo" \
    --target-dir "${CARGO_TARGET_DIR:-$checkout/target}"

mkdir "$scratch/release" "$scratch/home" "$scratch/project"
cd "$scratch/release"
tar -c -C "$scratch/cargo/bin" squad | gzip -1 > "squad-$(rustc --print host-tuple).tar.gz"
sha256sum squad-*.tar.gz > SHA256SUMS
SQUAD_RELEASE_URL="file://$PWD" SQUAD_INSTALL_DIR="$scratch/bin" sh "$checkout/install.sh"

cd "$scratch/project"
ln -s "$(command -v git)" "$(command -v touch)" "$scratch/bin"
env -i HOME="$scratch/home" PATH="$scratch/bin" /bin/sh -e <<'JOB'
git init -q
git config user.name Test
git config user.email test@example.com
squad init
git add -A
git commit -qm "Add the team"
squad run --member lead --agent-cmd "touch greeting" --merge "Add a greeting"
test -f greeting
JOB
