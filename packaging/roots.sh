# shellcheck shell=bash
# Spare Debian systems, for building and trying the package of another release or processor.
# They are kept in $WORK, with all else that a build can use again.
set -euo pipefail
umask 022
checkout=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
WORK=$(realpath -m "${WORK:-$checkout/build/deb}")
mkdir -p "$WORK"

die() { echo "${0##*/}: $*" >&2; exit 1; }

command -v dpkg >/dev/null || die "this needs Raspberry Pi OS or Debian."
# shellcheck disable=SC2034
own_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
own_arch=$(dpkg --print-architecture)

# Mounts are made in namespaces of their own. Should one still be there, its files are spared.
discard() { rm -rf --one-file-system "$@"; }

# Installs those of these packages that this machine lacks.
need() {
    local sudo=sudo
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | uniq) != installed ]] || return 0
    ((EUID)) || sudo=
    $sudo apt-get update -qq
    $sudo apt-get install -y --no-install-recommends "$@"
}

# make_root RELEASE ARCHITECTURE: $WORK/root-RELEASE-ARCHITECTURE, with what the package depends on.
make_root() {
    local root=$WORK/root-$1-$2
    ((EUID == 0)) || die "run this with sudo: it needs a spare $1 system for $2."
    [[ ! -d $root ]] || return 0
    need mmdebstrap debian-archive-keyring
    [[ $2 == "$own_arch" ]] || need qemu-user-static arch-test
    discard "$root.new"
    # It mounts this machine's /dev/shm and /sys. If it is killed, `rm` must not find them there.
    unshare --mount mmdebstrap --variant=apt --arch="$2" --include=mount,passwd,python3-numpy \
        "$1" "$root.new"
    mv "$root.new" "$root"
}

# inside ROOT COMMAND...: with a plain environment. /mnt there is $SHARED.
# The mounts end with the command.
# shellcheck disable=SC2016
inside() {
    unshare --mount sh -ec 'root=$1 shared=$2; shift 2
        mount --bind "$root" "$root"
        mount --bind "$shared" "$root/mnt"
        mount -t proc proc "$root/proc"
        exec chroot "$root" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 "$@"' \
        sh "$1" "$SHARED" "${@:2}"
}
