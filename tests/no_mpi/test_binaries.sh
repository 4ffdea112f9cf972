#!/usr/bin/env bash
# Checks that no binary loads an MPI, or imports or exports a function that is named as MPI's are.
# Usage: test_binaries.sh BINARY...
set -euo pipefail

for binary in "$@"; do
  libraries=$(ldd "$binary")
  symbols=$(nm --dynamic --demangle "$binary")
  if grep -E '^\s*lib(mpi|open-pal|pmix)' <<<"$libraries" || grep -E '( |::)P?MPI_\w+(\(|@|$)' <<<"$symbols"; then
    echo "$binary should have none of these" >&2
    exit 1
  fi
done
