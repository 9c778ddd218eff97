#!/usr/bin/env bash
# Runs deploy/compose.yaml as containers on stand-in images, and cuts PostgreSQL and S3 off in turn.
# Needs root, podman with netavark and aardvark-dns, runc, debootstrap, iproute2, iptables, docker-compose,
# weed and jq. VISWORD_BINARY names the binary, by default that of `cargo build --release`.
set -euo pipefail
cd "$(dirname "$0")/../.."
tests/docker/compose-stand-ins.sh "${VISWORD_BINARY:-target/release/visword}" >/dev/null

home=$(mktemp -d) project=visword-test-$$ passed=0
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export VISWORD_API_KEY=test-key POSTGRES_PASSWORD=test-secret S3_SECRET_KEY=test-secret

# Only the images and the published port differ from what users run.
cat >"$home/stand-ins.yaml" <<YAML
services:
  api: { image: localhost/visword-node, ports: !override ["127.0.0.1:$port:8080"] }
  worker: { image: localhost/visword-node }
  postgres: { image: localhost/visword-servers, user: postgres, command: [start-postgres] }
  s3: { image: localhost/visword-servers }
  bucket: { image: localhost/visword-servers }
YAML
# podman's own defaults are above the hard limits of some machines.
cat >"$home/containers.conf" <<'TOML'
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
TOML
export CONTAINERS_CONF=$home/containers.conf

compose() {
  docker-compose --host "unix://$home/podman.sock" --env-file /dev/null --project-name "$project" \
    --file deploy/compose.yaml --file "$home/stand-ins.yaml" --progress quiet "$@"
}
containers() { podman ps --all --quiet --filter "name=$project-$1"; }
call() {
  curl --silent --show-error --noproxy '*' --max-time 90 -H "Authorization: Bearer $VISWORD_API_KEY" \
    "http://127.0.0.1:$port/$1" "${@:2}"
}
status() { call "$@" --output /dev/null --write-out '%{http_code}'; }
submit() { call 'jobs?words=400' --data-binary @samples/sift.npy; }
is_in() { [ "$(call "jobs/$1" | jq -r .state)" = "$2" ]; }

# Packets are lost without a word, as when a cable is pulled.
set_link() {
  nsenter --net --target "$(podman inspect --format '{{.State.Pid}}' "$(containers "$1")")" \
    ip link set eth0 "$2"
}

ready_nodes_are() {
  local ready=0 node
  for node in $(containers api) $(containers worker); do
    if podman exec "$node" visword health 2>/dev/null; then ready=$((ready + 1)); fi
  done
  [ $ready = "$1" ]
}

restarts() {
  { containers api && containers worker; } | xargs podman inspect --format '{{.RestartCount}}' | sort -u
}

check() {
  if [ "$2" != "$3" ]; then
    echo "FAILED: $1: expected '$3', got '$2'" >&2
    compose logs --tail 30 api worker >&2
    exit 1
  fi
  echo "ok: $1"
  passed=$((passed + 1))
}

# within SECONDS DESCRIPTION COMMAND...
within() {
  local started=$SECONDS outcome=yes
  until "${@:3}"; do
    if ((SECONDS - started > $1)); then outcome="not within $1 s" && break; fi
    sleep 0.5
  done
  check "$2 ($((SECONDS - started)) s)" "$outcome" yes
}

# Without systemd, podman runs a health check only when it is asked to.
run_health_checks() {
  while sleep 1; do
    for server in $(containers postgres) $(containers s3); do podman healthcheck run "$server" || true; done
  done
}

clean_up() {
  kill "${checker:-}" 2>/dev/null || true
  containers worker | xargs podman unpause &>/dev/null || true
  compose down --volumes --timeout 1 || true
  kill "$service"
  rm -rf "$home"
}

podman system service --time 0 "unix://$home/podman.sock" 2>"$home/podman.log" &
service=$!
trap clean_up EXIT
within 10 "podman listens" test -S "$home/podman.sock"
run_health_checks >/dev/null 2>&1 &
checker=$!
compose up --detach --no-build --pull never
kill $checker
within 60 "an API node and two workers are ready" ready_nodes_are 3
check "each started at its first try" "$(restarts)" 0

job=$(submit | jq -r .id)
within 60 "a job succeeds" is_in "$job" succeeded
vocabulary=$(call "jobs/$job" | jq -r .vocab_id)
lookup="vocab/$vocabulary/nearest?k=3&vector=$(cat samples/query.csv)"
answer=$(call "$lookup") words=$(call "vocab/$vocabulary/words" | cksum)
check "its vocabulary answers a lookup" "$(jq '.matches | length' <<<"$answer")" 3

for server in postgres s3; do
  # The workers are held until the cut, so that these jobs meet it.
  containers worker | xargs podman pause >/dev/null
  jobs=$(for _ in 1 2 3 4; do submit | jq -r .id; done)
  set_link $server down
  containers worker | xargs podman unpause >/dev/null
  within 30 "without $server no node is ready" ready_nodes_are 0
  check "without $server the API node lives" "$(status healthz)" 200
  check "without $server a job is refused" "$(status jobs --data-binary @samples/sift.npy)" 503
  if [ $server = s3 ]; then
    check "without s3 a loaded vocabulary answers" "$(call "$lookup")" "$answer"
  else
    check "without postgres a lookup risks no stale answer" "$(status "$lookup")" 503
  fi
  sleep 20

  set_link $server up
  within 30 "with $server back every node is ready" ready_nodes_are 3
  for job in $jobs; do
    within 60 "a job from before the cut succeeds" is_in "$job" succeeded
    check "its words are right" "$(call "vocab/$(call "jobs/$job" | jq -r .vocab_id)/words" | cksum)" "$words"
  done
  check "with $server back a lookup is answered" "$(call "$lookup")" "$answer"
done

check "no node was restarted" "$(restarts)" 0
echo "compose: $passed passed, 0 failed"
