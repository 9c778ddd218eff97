#!/usr/bin/env bash
# Runs a command while PostgreSQL and SeaweedFS (as S3) listen on loopback, then removes both.
#
#   tests/operations/servers.sh cargo test --test api -- --include-ignored
#
# It installs nothing: `weed` must be on PATH, and `initdb` there or where Debian puts it.
# Inside the command, `servers.sh start|stop postgres|s3` restarts either server.
set -euo pipefail

# PostgreSQL refuses to run as root.
as_database_user() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
  as_database_user "$postgres_bin/pg_ctl" start --silent --wait -D "$home/postgres" \
    -l "$home/postgres/log" -o "-h 127.0.0.1 -p ${ports[0]} -k '' -N 300 -c ssl=on"
}

stop_postgres() {
  as_database_user "$postgres_bin/pg_ctl" stop --silent --wait -D "$home/postgres" -m fast
}

# root.crt signs PostgreSQL's certificate, which names another host than the one that tests use.
make_certificates() {
  local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
  "${new[@]}" -subj /CN=root -keyout "$home/root.key" -out "$home/root.crt"
  "${new[@]}" -subj /CN=database -CA "$home/root.crt" -CAkey "$home/root.key" \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:database \
    -keyout "$home/postgres/server.key" -out "$home/postgres/server.crt"
  chown --reference="$home/postgres" "$home"/postgres/server.*
}

s3_put() {
  curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null --request PUT \
    --aws-sigv4 aws:amz:us-east-1:s3 --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
    --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --data-binary "$2" "$AWS_ENDPOINT/$1"
}

start_s3() {
  weed server -dir="$home/s3" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
    -master.port="${ports[1]}" -master.port.grpc="${ports[2]}" -master.volumeSizeLimitMB=1024 \
    -volume.port="${ports[3]}" -volume.port.grpc="${ports[4]}" -volume.max=32 \
    -filer.port="${ports[5]}" -filer.port.grpc="${ports[6]}" -filer.localSocket="$home/filer.sock" \
    -s3 -s3.port="${ports[7]}" -s3.port.grpc="${ports[8]}" -s3.port.iceberg=0 \
    -s3.localSocket="$home/s3.sock" >>"$home/s3.log" 2>&1 &
  echo $! >"$home/s3.pid"
  disown
  for _ in $(seq 240); do
    s3_put visword '' || true # The bucket may exist already.
    if s3_put visword/ready yes; then return; fi
    sleep 0.5
  done
  tail "$home/s3.log" >&2
  return 1
}

stop_s3() {
  kill -KILL "$(cat "$home/s3.pid")"
  rm "$home/s3.pid"
}

clean_up() {
  stop_postgres || true
  stop_s3 || true
  rm -rf "$home"
}

free_ports() {
  python3 -c 'import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(9)]))'
}

initdb=$(command -v initdb || find /usr/lib/postgresql -name initdb | sort -V | tail -1)
postgres_bin=$(dirname "$initdb")

if [[ $1 =~ ^(start|stop)$ ]]; then
  home=$VISWORD_TEST_SERVERS
  read -ra ports <"$home/ports"
  "$1_$2"
  exit
fi

command -v weed >/dev/null || { echo "weed (SeaweedFS) is not on PATH" >&2 && exit 1; }
home=$(mktemp -d)
trap clean_up EXIT
free_ports >"$home/ports"
read -ra ports <"$home/ports"

# Nothing of the caller's own cloud account may reach the servers or the tests.
unset "${!AWS_@}"
export AWS_ACCESS_KEY_ID=visword AWS_SECRET_ACCESS_KEY=test-secret AWS_REGION=us-east-1
export AWS_ENDPOINT=http://127.0.0.1:${ports[7]}
export VISWORD_TEST_SERVERS=$home VISWORD_TEST_STORAGE=shared VISWORD_TEST_STORE_URL=s3://visword
export VISWORD_TEST_DATABASE_URL=postgres://visword:test-secret@127.0.0.1:${ports[0]}/postgres

chmod 755 "$home"
mkdir "$home/postgres" "$home/s3"
if [ "$(id -u)" = 0 ]; then chown postgres "$home/postgres"; fi
echo test-secret >"$home/password"
as_database_user "$postgres_bin/initdb" -D "$home/postgres" --username=visword --encoding=UTF8 \
  --auth=scram-sha-256 --pwfile="$home/password" --no-sync >/dev/null
make_certificates 2>/dev/null
start_postgres
start_s3
"$@"
