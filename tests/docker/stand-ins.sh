#!/usr/bin/env bash
# Makes stand-ins for the Dockerfile's base images, for a machine that cannot pull any:
# localhost/visword-debian, from debootstrap, and localhost/visword-rust, which adds gcc and this
# machine's Rust toolchain and certificates. Needs root, podman, runc and debootstrap.
set -euo pipefail

if podman image exists localhost/visword-rust; then exit; fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

import() {
  rm -rf "$root"/var/cache/apt/{*.bin,archives/*.deb} "$root"/usr/share/{doc,info,locale,man}/*
  tar -C "$root" --exclude='./var/lib/apt/lists/*' -c . |
    podman import --quiet --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' - "$1"
}

debootstrap --variant=minbase trixie "$root" >/dev/null
import localhost/visword-debian

chroot "$root" sh -c 'apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev' >/dev/null
toolchain=$(rustc --print sysroot)
cp -a "$toolchain"/bin/{cargo,rustc} "$root/usr/local/bin/"
cp -a "$toolchain/lib" "$root/usr/local/"
install -D -m 644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
import localhost/visword-rust
