#!/bin/bash
# Installs the service twice in a clean Debian root, tries it there, and removes it.
#
#   sudo tools/measure/install.sh bookworm|trixie FOLDER
#
# FOLDER is made with debootstrap if it does not exist. systemd does not run in it.
set -euo pipefail

suite=$1
root=$(realpath -m "$2")
source=$(realpath "$(dirname "$0")/../..")

[[ -d $root ]] || debootstrap --variant=minbase --include=systemd,ca-certificates "$suite" "$root"
[[ $root != / && -e $root/etc/debian_version ]] || { echo "$root is not a spare Debian root" >&2; exit 1; }
rm -rf "$root/src"
mkdir "$root/src"
tar -C "$source" --exclude __pycache__ -c pyproject.toml README.md LICENSE edge config systemd |
    tar -C "$root/src" -x
# The host's authorities, for a network that inspects TLS.
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-authorities.crt"

cat >"$root/src/try.sh" <<'END'
set -eu
step() { echo; echo "== $*"; }
state() { find /opt/lidwatch /etc/lidwatch -type f -printf '%p %s %T@\n' | sort | sha256sum; }
as_service() { setpriv --reuid lidwatch --regid lidwatch --init-groups env RUNTIME_DIRECTORY=/run/lidwatch "$@"; }

step first installation
/src/systemd/install.sh >/tmp/install.log 2>&1 || { tail -20 /tmp/install.log; exit 1; }
grep '^lidwatch:' /tmp/install.log
echo '# edited' >>/etc/lidwatch/lidwatch.toml
before=$(state)

step second installation, which must change nothing
/src/systemd/install.sh
[ "$before" = "$(state)" ]

step the unit
systemd-analyze verify /etc/systemd/system/lidwatch.service
systemd-analyze security --offline=true --threshold=30 /etc/systemd/system/lidwatch.service | tail -1
systemctl is-enabled lidwatch

step as the service user on a read-only root, which must compile nothing
mount -t tmpfs tmpfs /run
install -d -o lidwatch /run/lidwatch
mount -o remount,bind,ro /
/opt/lidwatch/current/bin/python -c '
import aiohttp, cv2, numba, numpy, sys
print(sys.version.split()[0], numpy.__version__, numba.__version__, cv2.__version__)'
# It loads every kernel before it finds that there is no camera.
as_service lidwatch run --config /etc/lidwatch/lidwatch.toml | grep hardware_fault
diff -r /opt/lidwatch/current/kernels /run/lidwatch/kernels
du -sh /run/lidwatch/kernels
as_service GPIOZERO_PIN_FACTORY=mock /opt/lidwatch/current/bin/python -m edge.capture.lights_out /etc/lidwatch/lidwatch.toml
mount -o remount,bind,rw /

step upgrade, which must not replace a working release if the settings are refused
old=$(readlink /opt/lidwatch/current)
echo '# newer' >>/src/edge/__init__.py
echo 'colour = "red"' >>/etc/lidwatch/lidwatch.toml
if /src/systemd/install.sh; then exit 1; fi
[ "$(readlink /opt/lidwatch/current)" = "$old" ]
sed -i '$d' /etc/lidwatch/lidwatch.toml
/src/systemd/install.sh
[ ! -e "$old" ]
lidwatch --version

step removal
/src/systemd/install.sh remove
[ ! -e /opt/lidwatch ]
grep -q edited /etc/lidwatch/lidwatch.toml
/src/systemd/install.sh purge
[ ! -e /etc/lidwatch ]
step all passed
END

# The mounts end with this namespace.
# shellcheck disable=SC2016
unshare --mount sh -ec '
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    exec chroot "$1" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/root \
        PIP_CERT=/etc/host-authorities.crt bash /src/try.sh' sh "$root"
