#!/usr/bin/env bash
# The .deb, the wheel and ./dev demo, each in a bare system of this one's release. Needs root.
# Usage: check_bare.sh DEB WHEEL
# shellcheck source-path=SCRIPTDIR
root=$(realpath "$(dirname "$0")/../..")
deb=$(realpath "$1") wheel=$(realpath "$2")
source "$(dirname "$0")/../cli/common.sh"
[ "$(id -u)" = 0 ] || fail "debootstrap and chroot need root"

# The mounts last only as long as the command.
inside() {
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'for folder in proc sys dev; do mount --rbind /$folder system/$folder; done
        exec chroot system env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"' \
        sh "$@"
}

start_afresh() {
    rm -rf system
    cp -a bare system
}

apt_installs() {
    exits 0 inside apt-get install -y --no-install-recommends "$@"
}

# trains PACELINE
trains() {
    exits 0 inside "$1" data generate events events.csv --events 5k
    exits 0 inside "$1" train tgn events.csv --epochs 2 --target 0.8
    exits 1 inside "$1" ring probe
    holds err "install the MPI"
}

exits 0 lintian --fail-on error,warning "$deb"
exits 0 debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" bare
cp /etc/hosts bare/etc/
echo force-unsafe-io >bare/etc/dpkg/dpkg.cfg.d/unsafe-io

start_afresh
cp "$deb" system/paceline.deb
apt_installs /paceline.deb
trains paceline
apt_installs openmpi-bin
exits 0 inside mpirun --allow-run-as-root --oversubscribe -n 2 paceline ring probe
exits 0 inside apt-get purge -y paceline
[ -z "$(find system/usr -name '*paceline*')" ] || fail "the package left files behind"
echo "the .deb trains with its dependencies alone, and runs the ring once MPI is there"

start_afresh
apt_installs python3-venv
exits 0 python3 -m venv downloader
exits 0 downloader/bin/pip download --dest system/wheels "$wheel" --only-binary :all: \
    --python-version "$(inside python3 -c 'import platform; print(platform.python_version())')"
exits 0 inside python3 -m venv /venv
exits 0 inside /venv/bin/pip install --no-compile --no-index --find-links /wheels paceline
trains /venv/bin/paceline
exits 0 inside /venv/bin/python -c 'import paceline; paceline.TGN(steps=20).fit("events.csv")'
echo "the wheel trains with Python alone"

start_afresh
git -C "$root" archive --prefix paceline/ HEAD | tar -x -C system
exits 0 inside /paceline/dev demo
holds system/paceline/build/demo/report.html "batch"
echo "./dev demo works from nothing"
