#!/usr/bin/env bash
# Installs a build, moves the prefix, and builds and runs the examples against it as users would.
# Usage: test_package.sh BUILD_FOLDER LANGUAGE...
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
build=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/moved

cmake --install "$build" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$prefix"

declare -A examples=([CXX]=transform.cpp [C]=transform.c [Fortran]=transform.f90)
declare -A results=([CXX]='mean = 1' [C]='mean = 1' [Fortran]='peak = 0.500 at 3 -2 5')

# The build tree is still there, and a program that used it would work too.
check_library() { ldd "$1" | grep "libhyfft.so.* => $prefix/"; }

check_example() {
  check_library "$2"
  "$TEST_MPIEXEC" -n 2 "$2" | grep -Fx "${results[$1]}"
}

for language in "$@"; do
  echo "find_package, from a project that has only $language"
  cmake -S "$here" -B "$work/$language" --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" \
    -DLANGUAGE="$language" -DPROGRAM="$here/../../examples/${examples[$language]}"
  cmake --build "$work/$language"
  check_example "$language" "$work/$language/program"
done

echo "pkg-config"
PKG_CONFIG_PATH=$(find "$prefix" -name pkgconfig)
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs hyfft)
mpicc "$here/../../examples/transform.c" "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir hyfft)" -o "$work/program"
check_example C "$work/program"

echo "The program and the shims"
check_library "$prefix/bin/hyfft"
check_library "$(find "$prefix" -name libhyfft_lammps.so)"
find "$prefix" -name libhyfft_cufft_plans.so -o -name libcufftMp.so | while read -r library; do check_library "$library"; done
"$prefix/bin/hyfft" bench --size 12x10x8
