#!/usr/bin/env bash
# Runs the core's tests of the kernels, the index and real SIFT for 64-bit Arm, under qemu-aarch64.
# Needs a Rust toolchain with the aarch64-unknown-linux-gnu target, and aarch64-linux-gnu-gcc.
set -euo pipefail
cd "$(dirname "$0")/.."

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu"
# Emulation is slow, so the tests are optimised further than usual.
export CARGO_PROFILE_DEV_OPT_LEVEL=2
VISWORD_KERNELS=neon cargo test -p visword-core --lib --locked --ignore-rust-version \
    --target aarch64-unknown-linux-gnu --target-dir target/neon \
    -- the_back_end_that_is_asked_for_is_in_use simd:: index:: real_sift
