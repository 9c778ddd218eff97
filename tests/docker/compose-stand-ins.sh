#!/usr/bin/env bash
# Makes stand-ins for the images of deploy/compose.yaml, for a machine that cannot pull any:
# localhost/visword-servers, which is Debian with PostgreSQL and this machine's `weed`, and
# localhost/visword-node, the Dockerfile's last stage around the binary that is given.
# Needs root, podman, runc and debootstrap.
set -euo pipefail
binary=$1 dockerfile=$(dirname "$0")/../../Dockerfile

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

if ! podman image exists localhost/visword-servers; then
  debootstrap --variant=minbase --include=postgresql,wget trixie "$root" >/dev/null
  install "$(command -v weed)" "$root/usr/local/bin/"
  install -d -m 700 "$root/var/lib/postgresql/data"
  chroot "$root" chown postgres /var/lib/postgresql/data
  # What the official image does with the variables that compose.yaml sets.
  install /dev/stdin "$root/usr/local/bin/start-postgres" <<'SCRIPT'
#!/bin/bash -e
export PATH=/usr/lib/postgresql/17/bin:$PATH PGDATA=/var/lib/postgresql/data
if [ ! -e $PGDATA/PG_VERSION ]; then
  initdb --username="$POSTGRES_USER" --encoding=UTF8 --pwfile=<(echo "$POSTGRES_PASSWORD")
  echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
  echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
fi
exec postgres -h '*' -k ''
SCRIPT
  tar -C "$root" --exclude='./var/cache/apt/*' --exclude='./usr/share/doc/*' -c . |
    podman import --quiet --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' - localhost/visword-servers
fi

stage=$root/stage
install -D "$binary" "$stage/visword/target/release/visword"
install -D -m 644 {,"$stage"}/etc/ssl/certs/ca-certificates.crt
mkdir "$stage/empty"
{
  printf '%s\n' 'FROM scratch AS build' 'COPY . /' 'FROM localhost/visword-servers'
  sed '1,/^FROM .*RUNTIME_IMAGE/d' "$dockerfile"
} >"$root/Dockerfile"
podman --runtime runc build --quiet --format docker --network host --tag localhost/visword-node \
  --file "$root/Dockerfile" "$stage"
