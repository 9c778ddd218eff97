#!/usr/bin/env bash
# Installs visword as a user would, and has that binary do the main job outside the checkout.
#
#   tests/install.sh package|git [FLAG...]
#
# `package` installs the archives that `cargo package` makes; `git`, the last commit. Flags go to
# `cargo install`: --debug is quicker. The checkout's compiled dependencies are used again.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD home=$(mktemp -d) server=
trap '[ -z "$server" ] || kill "$server"; wait; rm -rf "$home"' EXIT
target=$(cargo metadata --format-version 1 --no-deps | jq -r .target_directory)

case ${1:-} in
package)
  version=$(cargo metadata --format-version 1 --no-deps | jq -r '.packages[0].version')
  cargo package --workspace --exclude visword-python --quiet --locked --no-verify --allow-dirty
  for crate in visword visword-{core,formats,local,photos,retrieval}; do
    tar -xzf "$target/package/$crate-$version.crate" -C "$home"
  done
  # The libraries' archives stand in for the registry that they would be published to.
  manifest=$home/visword-$version/Cargo.toml
  echo '[patch.crates-io]' >>"$manifest"
  for crate in visword-{core,formats,local,photos,retrieval}; do
    echo "$crate.path = '../$crate-$version'" >>"$manifest"
  done
  cargo update --quiet --workspace --manifest-path "$manifest"
  origin=(--path "$home/visword-$version")
  ;;
git) origin=(--git "file://$checkout" visword) ;;
*) echo "usage: $0 package|git [FLAG...]" >&2 && exit 2 ;;
esac
cargo install --locked --root "$home" --target-dir "$target" "${origin[@]}" "${@:2}"
rm -rf "$home"/visword-*

cd "$home"
bin/visword --listen 127.0.0.1:0 2>log &
server=$!
for _ in $(seq 300); do
  if url=$(grep -o 'http://[0-9.:]*' log); then break; fi
  sleep 0.1
done

call() { curl --silent --show-error --fail-with-body "$url/$1" "${@:2}"; }
call '' | grep '<title>visword' >/dev/null
call samples/sift.npy -O
call samples/query.csv -O
vocabulary=$(call 'jobs?words=400&wait=60' --data-binary @sift.npy | jq -r .vocab_id)
served=$(call "vocab/$vocabulary/nearest?k=3" --data-binary @query.csv)

bin/visword build sift.npy --words 400 --out sift.visword
bin/visword nearest sift.visword query.csv -k 3 |
  jq --exit-status --argjson served "$served" '. == $served and (.words[0] | length) == 3' >/dev/null
echo "the installed service and command line both answer $served"
