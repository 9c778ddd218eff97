#!/usr/bin/env bash
# Validates deploy/ offline. Needs docker-compose, kubectl, kubernetes-validate and jq on PATH.
set -euo pipefail
cd "$(dirname "$0")/../../deploy"

compose() { docker-compose --env-file /dev/null "$@"; }
unset VISWORD_API_KEY POSTGRES_PASSWORD S3_SECRET_KEY

if compose config --quiet 2>/dev/null; then
  echo "compose.yaml must not work without its secrets" >&2
  exit 1
fi
VISWORD_API_KEY=a POSTGRES_PASSWORD=b S3_SECRET_KEY=c compose config --format json |
  jq --exit-status '[.services | to_entries[] | select(.value.ports).key] == ["api"]' >/dev/null
echo "compose.yaml is valid, and publishes only the API"

rendered=$(mktemp --suffix .yaml)
trap 'rm "$rendered"' EXIT
kubectl kustomize kubernetes >"$rendered"
kubernetes-validate --strict "$rendered"
