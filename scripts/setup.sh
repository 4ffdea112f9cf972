# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds into build/.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs your system's equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Builds, with the given arguments for CMake. A compiler, CMake or MPI that is already on the PATH is kept.
build() {
  local packages=(libcli11-dev libfftw3-dev libfmt-dev libhwloc-dev nlohmann-json3-dev)
  command -v c++ >/dev/null || packages+=(g++)
  command -v cmake >/dev/null || packages+=(cmake)
  command -v ninja >/dev/null || packages+=(ninja-build)
  command -v pkg-config >/dev/null || packages+=(pkg-config)
  # Debian's MPI programs bring mpicc without its headers.
  command -v mpiexec >/dev/null && mpicc -E -x c - <<<'#include <mpi.h>' &>/dev/null || packages+=(libopenmpi-dev openmpi-bin)
  install_packages "${packages[@]}"

  [[ ! -x /usr/local/cuda/bin/nvcc ]] || PATH=$PATH:/usr/local/cuda/bin
  if ! command -v nvcc >/dev/null && command -v nvidia-smi >/dev/null; then
    echo "There is an NVIDIA driver but no nvcc, so this build is for the host alone." \
      "For GPUs, install the CUDA Toolkit and remove build/." >&2
  fi
  [[ -f build/CMakeCache.txt ]] || set -- -G Ninja "$@"
  cmake -S . -B build --log-level=WARNING -DHYFFT_WITH_MPI=ON "$@" >&2
  cmake --build build --parallel "$(nproc)" >&2
}
