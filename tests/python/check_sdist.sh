#!/usr/bin/env bash
# Builds the source distribution and checks, without compiling it, that it is complete and locked.
set -euo pipefail
cd "$(dirname "$0")/../.."

output_directory=$(mktemp -d)
trap 'rm -rf "$output_directory"' EXIT
maturin sdist --out "$output_directory" >/dev/null
source_directory=$output_directory/source
mkdir "$source_directory"
tar -xzf "$output_directory"/*.tar.gz -C "$source_directory" --strip-components 1

missing_count=0
while IFS= read -r -d '' path; do
  if ! cmp --silent "$path" "$source_directory/$path"; then
    echo "the sdist lacks $path, or has other content there" >&2
    missing_count=$((missing_count + 1))
  fi
done < <(git ls-files -z LICENSE docs/python.md python/{src,visword} 'crates/*/src/*' 'crates/*/*.md' 'crates/*/build.rs')
test "$missing_count" -eq 0

# With --locked, this fails if a manifest is missing or if Cargo.lock would change.
list_dependencies() {
  cargo tree --locked --manifest-path "$1/python/Cargo.toml" --edges no-dev --prefix none | cut -d ' ' -f 1,2 | sort -u
}
list_dependencies . >"$output_directory/expected"
list_dependencies "$source_directory" >"$output_directory/actual"
diff "$output_directory/expected" "$output_directory/actual"
echo "the sdist is complete, and locks $(wc -l <"$output_directory/actual") crates"
