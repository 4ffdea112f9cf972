#!/usr/bin/env bash
# Installs a build without MPI, moves the prefix, and uses it as a project would on a machine that has no MPI.
# Usage: test_package.sh BUILD_FOLDER
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/moved

cmake --install "$1" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$prefix"
if grep -rF mpi.h "$prefix/include"; then
  echo "No header should need MPI's" >&2
  exit 1
fi

check_program() {
  ldd "$1" | grep "libhyfft.so.* => $prefix/"
  "$1"
}

declare -A programs=([CXX]=own_mpi.cpp [C]=own_mpi.c)
for language in "${!programs[@]}"; do
  echo "find_package, from a project that has only $language"
  cmake -S "$here/../package" -B "$work/$language" --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON --no-warn-unused-cli -DLANGUAGE="$language" -DPROGRAM="$here/${programs[$language]}"
  cmake --build "$work/$language"
  check_program "$work/$language/program"
done

echo "pkg-config"
PKG_CONFIG_PATH=$(find "$prefix" -name pkgconfig)
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs hyfft)
"${CC:-cc}" "$here/own_mpi.c" "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir hyfft)" -o "$work/program"
check_program "$work/program"
