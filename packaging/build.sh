#!/bin/bash
# Builds the Debian package into dist/, by default for this machine.
#
#   packaging/build.sh [--install] [bookworm|trixie [arm64|amd64]]
#
# Only the kernels are compiled on the target's processor, or under its emulator.
# shellcheck source=packaging/roots.sh
source "$(dirname "$0")/roots.sh"

install=
[[ ${1:-} != --install ]] || { install=yes; shift; }
release=${1:-$own_release} arch=${2:-$own_arch}
case $release in
    bookworm) python=3.11 next_python=3.12 numpy=1.24.2 number=12 ;;
    trixie) python=3.13 next_python=3.14 numpy=2.2.4 number=13 ;;
    *) die "the package is for bookworm or trixie, not for '$release'." ;;
esac
case $arch in
    arm64) machine=aarch64 ;;
    amd64) machine=x86_64 ;;
    *) die "the package is for a 64-bit system, arm64 or amd64, not for '$arch'." ;;
esac
SHARED=$WORK/$release-$arch
venv=tree/usr/lib/lidwatch
site=$venv/lib/python$python/site-packages

# on ARCHITECTURE COMMAND...: runs it in the build's folder, on a system of the target's release.
on() {
    if [[ $release-$1 == "$own_release-$own_arch" ]]; then
        need python3-numpy
        env -i PATH=/usr/bin "${@:2}"
    else
        make_root "$release" "$1"
        inside "$WORK/root-$release-$1" env --chdir=/mnt "${@:2}"
    fi
}

add_libraries() {
    [[ -x $WORK/uv/bin/uv ]] || { /usr/bin/python3 -m venv "$WORK/uv"; "$WORK/uv/bin/pip" install -q uv; }
    # picamera2 works only with the system's NumPy, so that one is used. OpenCV 4.12 needs NumPy 2.
    "$WORK/uv/bin/uv" pip install --quiet --python /usr/bin/python3 --link-mode copy --target $site \
        --python-version $python --python-platform $machine-manylinux_2_36 \
        --only-binary :all: --no-binary lidwatch --refresh-package lidwatch \
        "${checkout}[aim,can,office]" numpy==$numpy 'opencv-python-headless<4.12'
    rm -rf "${site:?}"/{.lock,bin,numpy,numpy.libs,numpy-*,numba/tests,numba/cuda/tests,cv2/data/*.xml} \
        $site/lidwatch-*/{direct_url,uv_*}.json
    mkdir $venv/bin
    ln -s /usr/bin/python3 $venv/bin/python
    printf 'home = /usr/bin\ninclude-system-site-packages = true\n' >$venv/pyvenv.cfg
    # Checked by contents, since packing changes the files' times.
    on "$own_arch" python3 -m compileall -q --invalidation-mode checked-hash -s tree -p / $site
}

add_kernels() {
    cp "$checkout/packaging/compile_kernels.py" .
    on "$arch" $venv/bin/python -B compile_kernels.py kernels
    cp -r kernels $site/edge/kernels/compiled
}

pack() {
    local time version
    time=$(git -C "$checkout" log -1 --format=%ct 2>/dev/null || date +%s)
    # A later commit is a later version, so that apt sees an upgrade.
    version=$(sed -n 's/^Version: //p' $site/lidwatch-*/METADATA)
    version+=+$(date -u -d "@$time" +%Y%m%d.%H%M%S)+deb$number
    package=$checkout/dist/lidwatch_${version}_$arch.deb
    mkdir -p source "$checkout/dist"
    cp -r "$checkout"/{packaging/debian,packaging/lidwatch*,config,docs} source
    cp "$checkout/systemd/lidwatch.service" source/debian
    cat "$checkout/LICENSE" >>source/debian/copyright
    printf 'lidwatch (%s) %s; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- %s  %s\n' "$version" \
        "$release" "$(sed -n 's/^Maintainer: //p' source/debian/control)" "$(date -Ru -d "@$time")" \
        >source/debian/changelog
    cp "$checkout/CHANGELOG.md" source
    (cd source && PYTHON_DEPENDS="python3 (>= $python), python3 (<< $next_python)" \
        dpkg-buildpackage --build=binary --no-sign --no-check-builddeps --host-arch "$arch" \
        >../pack.log 2>&1) || { cat pack.log; exit 1; }
    mv ./*.deb "$package"
    ln -sf "$package" "$SHARED.deb"
    rm -rf tree source ./*.{buildinfo,changes}
}

need debhelper python3-venv
mkdir -p "$SHARED"
cd "$SHARED"
rm -rf tree source
echo "Fetching the libraries."
add_libraries
echo "Compiling the kernels. On a Pi this takes some minutes."
add_kernels
echo "Packing."
pack
echo "Built $package"
if [[ $install ]]; then
    sudo=sudo
    ((EUID)) || sudo=
    $sudo apt-get install -y --reinstall --allow-downgrades "$package"
fi
