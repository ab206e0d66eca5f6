#!/bin/sh
# Sets a checkout up: toolchain/setup.sh demo|test|figures. What is already there is left alone.
set -eu
cd "$(dirname "$0")/.."
has() { command -v "$1" > /dev/null 2>&1; }
missing=
need() { has "$1" || missing="$missing $2"; }

need_llvm() {
    need "clang-$1" "clang-$1"
    need "opt-$1" "llvm-$1"
    [ -e "/usr/lib/llvm-$1/include/llvm/Pass.h" ] || missing="$missing llvm-$1-dev"
}

python3 -c 'import ensurepip' 2> /dev/null || missing="$missing python3-venv"
if [ "$1" = figures ]; then
    need dpkg-source dpkg-dev
    need pkg-config pkg-config
    [ -x /usr/bin/time ] || missing="$missing time"
    # What the whole programs' own builds need: SQLite generates its source with Tcl, and bottleneck extends Python.
    need tclsh tcl
    need nasm nasm
    [ -e "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] || missing="$missing python3-dev"
    # What the real projects' own tests link with.
    [ -e /usr/include/fftw3.h ] || missing="$missing libfftw3-dev"
    [ -d /usr/include/doctest ] || missing="$missing doctest-dev"
    [ -d /usr/include/gmock ] || missing="$missing googletest libgmock-dev"
    for gnu in arm-none-eabi riscv64-unknown-elf; do [ -d /usr/lib/picolibc/$gnu ] || missing="$missing gcc-$gnu picolibc-$gnu"; done
    need autopoint autopoint
    need clFFT-client 'clfft-client libclfft-dev libboost-program-options-dev clblast-tests clblast-utils'
    [ -e /usr/include/zlib.h ] || missing="$missing zlib1g-dev"
fi
if [ "$1" != demo ]; then
    need_llvm 19
    need_llvm 22
    for tool in cmake meson ccache csmith autoconf automake gcc; do need $tool $tool; done
    for major in 19 22; do need FileCheck-$major llvm-$major-tools; done
    need ninja ninja-build
    need libtoolize libtool
    need ld.lld-19 lld-19
    need ld.lld-22 lld-22
    need qemu-x86_64 qemu-user
    need node nodejs
    need oclgrind oclgrind
    need clpeak clpeak
    need chromium chromium
    [ -e /etc/OpenCL/vendors/pocl.icd ] || missing="$missing pocl-opencl-icd"
    [ -e /usr/include/clblast_c.h ] || missing="$missing libclblast-dev ocl-icd-opencl-dev"
    [ -d /usr/arm-linux-gnueabihf/include/c++/12 ] || missing="$missing libstdc++-12-dev-armhf-cross"
    [ -d /usr/aarch64-linux-gnu/include/c++/12 ] || missing="$missing libstdc++-12-dev-arm64-cross"
    [ -e /usr/include/csmith/csmith.h ] || missing="$missing libcsmith-dev"
    [ -d /usr/lib/llvm-19/lib/clang/19/lib ] || missing="$missing libclang-rt-19-dev"
elif has clang-22 && ! has clang-19; then
    need_llvm 22
elif has clang-19 || ! clang --version 2> /dev/null | grep -Eq 'clang version (19|2[0-2])\.'; then
    need_llvm 19
fi

case $1 in
demo) package=. ;;
test) package='.[dev]' ;;
*) package='.[dev,benchmarks]' ;;
esac
stamp=.venv/installed-$1

from_debian() {
    [ -n "$missing" ] || return 0
    echo "Not found, so installing from Debian's packages:$missing"
    has apt-get || { echo "There is no apt-get here. Install their equivalents, then run this again." >&2; exit 1; }
    [ "$(id -u)" = 0 ] && root= || root=sudo
    $root apt-get update -qq || echo "Some package lists could not be updated; going on with the rest."
    # shellcheck disable=SC2086
    $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing > /dev/null
}

into_venv() {
    # The launchers and toolchain files are copied into the environment, even by an editable install.
    [ ! -e "$stamp" ] || [ -n "$(find pyproject.toml toolchain/bin toolchain/shims toolchain/ccwrap* -newer "$stamp")" ] || return 0
    echo "Installing ccwrap into .venv"
    [ -x .venv/bin/pip ] || python3 -m venv .venv
    .venv/bin/pip install --quiet --disable-pip-version-check --editable "$package"
    touch "$stamp"
}

case $missing in
*python3-venv*) from_debian; into_venv ;;
*) into_venv & from_debian; wait $! ;;
esac

[ "$1" = demo ] || { CCWRAP_CC=clang-22 .venv/bin/ccwrap doctor --fix > /dev/null & second=$!; }
.venv/bin/ccwrap doctor --fix
[ "$1" = demo ] || wait "$second"
