#!/bin/sh
# Installs a released binary of squad, after checking its checksum.
#
#   SQUAD_RELEASE_URL  the folder that holds the release's files
#   SQUAD_INSTALL_DIR  where the binary goes (default: ~/.local/bin)
set -eu

# The release workflow fills this in, so that each published copy installs its own version.
published_at=
release=${SQUAD_RELEASE_URL:-$published_at}
folder=${SQUAD_INSTALL_DIR:-$HOME/.local/bin}

fail() {
    echo "error: $1" >&2
    exit 1
}

[ -n "$release" ] || fail "this copy belongs to no release: set SQUAD_RELEASE_URL, or run \`cargo install --locked --path .\`"
program=squad
case $(uname -s)-$(uname -m) in
    Linux-x86_64) target=x86_64-unknown-linux-gnu ;;
    Linux-aarch64) target=aarch64-unknown-linux-gnu ;;
    Darwin-x86_64) target=x86_64-apple-darwin ;;
    Darwin-arm64) target=aarch64-apple-darwin ;;
    MINGW*-x86_64 | MSYS*-x86_64) target=x86_64-pc-windows-msvc program=squad.exe ;;
    *) fail "there is no binary for $(uname -sm): build one with \`cargo install\`" ;;
esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
archive=squad-$target.tar.gz
for file in "$archive" SHA256SUMS; do
    curl --fail --silent --show-error --location --output "$scratch/$file" "$release/$file" || fail "cannot download $release/$file"
done

if command -v sha256sum > /dev/null; then digest="sha256sum"; else digest="shasum -a 256"; fi
actual=$($digest < "$scratch/$archive" | cut -d ' ' -f 1)
grep -q "^$actual .*$archive\$" "$scratch/SHA256SUMS" || fail "the checksum of $archive is wrong, so nothing was installed"

tar -xzf "$scratch/$archive" -C "$scratch" "$program"
mkdir -p "$folder"
install -m 755 "$scratch/$program" "$folder/$program"
echo "Installed $("$folder/$program" --version) in $folder"
case :$PATH: in
    *:"$folder":*) ;;
    *) echo "Add that folder to PATH." ;;
esac
