# shellcheck shell=bash
# What boot.sh and stream.sh share: a Trixie system with the real picamera2 on a virtual camera,
# where release 0.2 has been installed by its script. It is made once, and kept in $WORK.
# shellcheck source=packaging/roots.sh
source "$(dirname "$0")/../../packaging/roots.sh"
SHARED=$checkout/tools/appliance
root=$WORK/trial
site=/usr/local/lib/python3.13/dist-packages

# Debian has libcamera, but not picamera2.
add_camera() {
    echo 'deb http://deb.debian.org/debian trixie-backports main' >>"$root/etc/apt/sources.list"
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host.crt" # For a network that inspects TLS.
    printf '[global]\ncert = /etc/host.crt\n' >"$root/etc/pip.conf"
    inside "$root" bash -ec "apt-get update -qq
        apt-get install -qq --no-install-recommends {python3-libcamera,libcamera0.8}/trixie-backports \
            python3-{pip,prctl,pil,piexif} systemd-sysv udev mosquitto{,-clients} \
            unattended-upgrades </dev/null
        systemctl disable mosquitto apt-daily{,-upgrade}.timer
        pip install -q --break-system-packages --no-deps picamera2 simplejpeg videodev2
        cd $site
        echo 'import virtual_camera' >>picamera2/__init__.py
        # Imported for raw files and screens, which are not used.
        mkdir pidng
        echo 'Picamera2Camera = None' >pidng/camdefs.py
        echo 'PICAM2DNG = None' >pidng/core.py
        echo 'from unittest.mock import sentinel as PixelFormats' >kms.py"
}

add_release() {
    mkdir "$root/old"
    git -C "$checkout" archive db3ce40 | tar -C "$root/old" -x
    inside "$root" /old/systemd/install.sh
    # As if it had been installed on boot.sh's processor, for which it would else compile there.
    cp /usr/bin/qemu-x86_64-static "$root/old/qemu"
    # shellcheck disable=SC2016
    inside "$root" bash -ec 'cd /opt/lidwatch/current
        read -r name features < <(/old/qemu -cpu Nehalem bin/python -c "import llvmlite.binding as b
print(b.get_host_cpu_name(), b.get_host_cpu_features().flatten())")
        NUMBA_CPU_NAME=$name NUMBA_CPU_FEATURES=$features NUMBA_CACHE_DIR=$PWD/kernels \
            bin/python -I -c "from edge.monitor import warm_up; warm_up()"'
}

add_linux() {
    mkdir -p "$root/etc/initramfs-tools/conf.d"
    echo MODULES=list >"$root/etc/initramfs-tools/conf.d/small"
    printf '%s\n' nfit nd_pmem ext4 >"$root/etc/initramfs-tools/modules"
    inside "$root" bash -ec 'apt-get install -qq --no-install-recommends \
            linux-image-amd64 initramfs-tools busybox overlayroot e2fsprogs zstd </dev/null
        rm -r /var/lib/apt/lists/* /var/cache/apt/*'
}

# fresh_root FPS: builds the package, and leaves it at /new.deb in a new copy of the system.
fresh_root() {
    "$checkout/packaging/build.sh" trixie amd64
    discard "$root"
    if [[ ! -d $WORK/root-camera ]]; then
        need qemu-user-static
        make_root trixie amd64
        cp -a "$WORK/root-trixie-amd64" "$root"
        add_camera
        add_release
        add_linux
        mv "$root" "$WORK/root-camera"
    fi
    cp -a "$WORK/root-camera" "$root"
    cp "$SHARED/virtual_camera.py" "$root$site"
    cp -L "$WORK/trixie-amd64.deb" "$root/new.deb"
    dpkg-deb --raw-extract "$root/new.deb" "$root/new"
    inside "$root" /new/usr/lib/lidwatch/bin/python /mnt/film.py "$1"
}
