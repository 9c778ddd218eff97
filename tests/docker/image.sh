#!/usr/bin/env bash
# Builds the image and runs it through a job, a restart, a lookup, its probe, its limits and libheif.
#
#   tests/docker/image.sh               with Docker, on the official base images
#   tests/docker/image.sh --stand-ins   with podman and runc, on those of stand-ins.sh
set -euo pipefail
cd "$(dirname "$0")/../.."

engine=(docker) build_flags=() run_flags=()
if [ "${1:-}" = --stand-ins ]; then
  tests/docker/stand-ins.sh
  engine=(podman --runtime runc)
  build_flags=(--format docker --network host --build-arg BUILD_IMAGE=localhost/visword-rust
    --build-arg RUNTIME_IMAGE=localhost/visword-debian)
  run_flags=(--ulimit nofile=1024:1024 --ulimit nproc=1024:1024)
fi
image=localhost/visword-test name=visword-test-$$ key=test-key passed=0

engine() { "${engine[@]}" "$@"; }
inspect() { engine inspect --format "$1" "$name"; }
call() { curl --silent --show-error --fail-with-body -H "Authorization: Bearer $key" "$url/$1" "${@:2}"; }
remove() { engine rm --force "$name" >/dev/null 2>&1 || true; }

check() {
  if [ "$2" != "$3" ]; then
    echo "FAILED: $1: expected '$3', got '$2'" >&2
    engine logs "$name" >&2
    exit 1
  fi
  echo "ok: $1"
  passed=$((passed + 1))
}

eventually() {
  for _ in $(seq 300); do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.2
  done
  check "$*" "no success in a minute" success
}

start() {
  remove
  engine run --detach --name "$name" "${run_flags[@]}" -e VISWORD_API_KEY=$key -v "$name:/data" "$@" \
    "$image" >/dev/null
  eventually engine exec "$name" visword health
}

start_on_loopback() {
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  url=http://127.0.0.1:$port
  start --network host -e VISWORD_LISTEN="127.0.0.1:$port" "$@"
}

is_running() { [ "$(call "jobs/$1" | jq -r .state)" = running ]; }

is_interrupted() {
  engine kill --signal INT "$name" || true
  [ "$(inspect '{{.State.Running}}')" = false ]
}

is_healthy() {
  # Without systemd, podman runs a HEALTHCHECK only when it is asked to.
  if [ "${engine[0]}" = podman ]; then engine healthcheck run "$name"; fi
  [ "$(inspect '{{.State.Health.Status}}')" = healthy ]
}

trap 'remove; engine volume rm --force "$name" >/dev/null' EXIT
engine build "${build_flags[@]}" --tag "$image" .

refusal=$(engine run --rm --network none "${run_flags[@]}" "$image" 2>&1) && refusal=started
check "it does not start without a key" "$(grep -c VISWORD_API_KEY <<<"$refusal")" 1

start --network none
eventually is_healthy
check "it listens on every address" "$(engine logs "$name" 2>&1 | grep -c http://0.0.0.0:8080)" 1
check "it is not root" "$(engine exec "$name" id -u)" 10001

start_on_loopback
check "the page is served" "$(call '' | grep -c '<title>visword')" 1
vocabulary=$(call 'jobs?words=400&wait=60' --data-binary @samples/sift.npy | jq -r .vocab_id)
lookup="vocab/$vocabulary/nearest?k=3&vector=$(cat samples/query.csv)"
answer=$(call "$lookup")
check "a job's vocabulary answers a lookup" "$(jq '.matches | length' <<<"$answer")" 3

job=$(seq 500000 | call 'jobs?algorithm=plain-chain' --data-binary @- | jq -r .id)
eventually is_running "$job"
engine stop "$name" >/dev/null
check "SIGTERM ends it cleanly during a job" "$(inspect '{{.State.ExitCode}}')" 0

start_on_loopback --read-only --tmpfs /tmp --cap-drop ALL --cpus 1 --memory 512m
check "a new container gives the same answer from the volume" "$(call "$lookup")" "$answer"
eventually is_running "$job"
check "the interrupted job is taken up again" "$(call "jobs/$job/cancel" -X POST | jq -r .state)" cancelled
check "threads follow --cpus" "$(engine logs "$name" 2>&1 | grep -o 'threads=[0-9]*')" threads=1
check "memory follows --memory, less 128 MiB" "$(call metrics | sed -n 's/^visword_memory_limit_bytes //p')" 402653184

words=$(engine run --rm --interactive --network none "${run_flags[@]}" "$image" \
  build - --words 400 --export json --quiet <samples/sift.npy | cksum)
check "the command line builds the same words" "$words" "$(call "vocab/$vocabulary/words?format=json" | cksum)"

for extension in heic avif; do
  row_count=$(call "vocab/$vocabulary/nearest" --data-binary "@crates/photos/tests/data/colour.$extension" |
    jq '.words | length')
  check "a .$extension photo has features" "$((row_count > 10))" 1
done

remove
engine run --detach --interactive --name "$name" --network none "${run_flags[@]}" "$image" info - >/dev/null
eventually is_interrupted
check "Ctrl-C ends a command, though it is the container's first process" "$(inspect '{{.State.ExitCode}}')" 130

echo "image: $passed passed, 0 failed"
