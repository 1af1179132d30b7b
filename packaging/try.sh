#!/bin/bash
# Builds the package for this machine, and checks that its demo alarms with nothing left to compile.
# shellcheck source=packaging/roots.sh
source "$(dirname "$0")/roots.sh"

"$checkout/packaging/build.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
dpkg-deb --extract "$WORK/$own_release-$own_arch.deb" "$scratch"
cd "$scratch"
env -i usr/lib/lidwatch/bin/python -m edge demo >demo.txt 2>&1 || { cat demo.txt; exit 1; }
grep -qi microsleep demo.txt || die "the packaged demo raised no alarm."
if grep compiling demo.txt; then die "add these kernels to packaging/compile_kernels.py."; fi
echo "The packaged demo alarms, and compiles nothing."
