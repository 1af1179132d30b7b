#!/bin/bash
# Installs the arm64 package in a clean Debian system with no network, makes that read-only, and
# plays a clip in which somebody falls asleep, as a Zero 2 W, a Pi 4 and a Pi 5 under qemu.
#
#   sudo tools/appliance/arm.sh CLIP [trixie|bookworm]
# shellcheck source=packaging/roots.sh
source "$(dirname "$0")/../../packaging/roots.sh"
clip=${1:?give a video in which somebody shuts their eyes} release=${2:-trixie}
root=$WORK/trial-arm SHARED=$WORK/trial-arm-files

"$checkout/packaging/build.sh" "$release" arm64
make_root "$release" arm64
discard "$root" "$SHARED"
cp -a "$WORK/root-$release-arm64" "$root"
mkdir "$SHARED"
cp -L "$WORK/$release-arm64.deb" "$SHARED/new.deb"
cp "$clip" "$SHARED/clip"
cp /usr/bin/qemu-aarch64-static "$SHARED/qemu"
cat >"$SHARED/try.sh" <<'END'
apt-get install -qq -o Dpkg::Use-Pty=0 /mnt/new.deb
mount -o remount,bind,ro /
lidwatch --version
as_unit() { setpriv --reuid lidwatch --regid lidwatch --init-groups \
    /mnt/qemu -cpu "$processor" /usr/lib/lidwatch/bin/python -P -s "$@"; }
for board in a53:0xd03 a72:0xd08 a76:0xd0b; do
    processor=cortex-${board%:*}
    # LLVM asks Linux, not the processor.
    printf 'processor\t: 0\nFeatures\t: fp asimd crc32\nCPU implementer\t: 0x41\nCPU part\t: %s\n' \
        "${board#*:}" >/mnt/cpuinfo
    mount --bind /mnt/cpuinfo /proc/cpuinfo
    [[ $(as_unit -c 'import llvmlite.binding as b; print(b.get_host_cpu_name())') == "$processor" ]]
    as_unit -m edge run --source /mnt/clip >/mnt/events 2>/mnt/errors || { cat /mnt/errors; exit 1; }
    if grep -i compil /mnt/errors; then exit 1; fi
    alarm=$(grep -m1 '"kind":"microsleep"' /mnt/events)
    echo "$processor: nothing compiled, and a microsleep at $(grep -Po '"t":\K[\d.]+' <<<"$alarm" | head -1) s"
done
END
inside "$root" unshare --net bash -e /mnt/try.sh
discard "$root" "$SHARED"
echo all passed
