#!/usr/bin/env bash
# Measures what docs/performance.md says of a GPU, on GPU 0. It prints each command, its output and its time.
# Usage: all.sh BUILD_FOLDER [SECTION...]
# It leaves history.csv and trace.json, which the charts show, in the current folder.
# It needs MPS, a CUDA-aware MPI, and heFFTe's speed3d_c2c and speed3d_r2c on the PATH. The section plain_mpi is for an
# MPI with no CUDA support, and runs only when it is named.
# shellcheck disable=SC2317  # sections are called by name
set -euo pipefail

usual=(one_part atoms grids large awkward four_parts heffte operations slow_links tuning flow python_calls overlap copies accuracy)
if (($# == 0)); then
  echo "Usage: $0 BUILD_FOLDER [${usual[*]} plain_mpi]" >&2
  exit 2
fi
build=$(realpath "$1")
shift
(($# > 0)) || set -- "${usual[@]}"
for section in "$@"; do
  [[ " ${usual[*]} plain_mpi " == *" $section "* ]] || { echo "There is no section '$section'" >&2 && exit 2; }
done

root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PATH=$build/bin:$PATH HYFFT_CACHE_DIR=$work/cache
export HYFFT_MPS_BARRIERS=on  # ranks then wait as they would with a GPU each
failures=0

# Each of these is followed by more variables, if any, and a command.
one=(HYFFT_DEVICES=0)
four=('HYFFT_DEVICES=0,0,0,0')
four_ranks=(HYFFT_DEVICES=0 mpirun --bind-to none -n 4 env)
by_ipc=('HYFFT_DEVICES=0,0' mpirun --bind-to none -n 2 env)
by_mpi=(HYFFT_IPC_RANKS=1 "${by_ipc[@]}")
# shellcheck disable=SC2034  # it is used by name
staged=(HYFFT_MPI_ROUTE=staged "${by_mpi[@]}")
over_tcp=('UCX_TLS=self,tcp,cuda_copy' UCX_TCP_TX_SEG_SIZE=1M UCX_TCP_RX_SEG_SIZE=1M "${by_mpi[@]}")
bench=(hyfft bench --json)

# Goes on after a failure, which then costs only one figure.
run() {
  local start=$SECONDS status=0
  echo "\$ $*"
  timeout --kill-after=10 300 env "$@" 2>&1 || status=$?
  ((status == 0)) || failures=$((failures + 1))
  echo "# status $status after $((SECONDS - start)) s"
}

one_part() {
  run "${one[@]}" "${bench[@]}" --suite fft --vs cufft
  run "${one[@]}" "${bench[@]}" --suite pme --vs cufft
  run "${one[@]}" "${bench[@]}" --suite pme  # for the time to plan with a warm cache
  run "${one[@]}" "${bench[@]}" --suite pme --op pme --vs cufft
  run "${one[@]}" "${bench[@]}" --suite pme --op pme --vs cufft --sums
}

atoms() {
  for arrangement in ordered shuffled slab; do
    run "${one[@]}" "${bench[@]}" --suite atoms --arrangement "$arrangement"
  done
  local largest=(--op atoms --size 192x192x192 --atoms 1120002 --launch stream)
  run "${one[@]}" "${bench[@]}" "${largest[@]}" --timings
  run "${four[@]}" "${bench[@]}" "${largest[@]}"
  run "${four_ranks[@]}" "${bench[@]}" "${largest[@]}"
  run "${one[@]}" "${bench[@]}" --op atoms --size 420x400x420 --atoms 11200020 --launch stream
}

grids() {
  run "${one[@]}" "${bench[@]}" --suite grids --vs cufft
  run "${one[@]}" "${bench[@]}" --suite grids --vs cufft --op convolve
}

large() {
  run "${one[@]}" "${bench[@]}" --suite large --vs cufft
  run "${one[@]}" "${bench[@]}" --size 512x512x512 --kind r2c --op convolve --vs cufft
}

awkward() {
  run "${one[@]}" "${bench[@]}" --suite awkward --vs cufft
  run "${one[@]}" PYTHONPATH="$build/python" python3 "$root/tests/benchmarks/shapes.py"
}

four_parts() {
  run "${four[@]}" "${bench[@]}" --suite parts --layout slab --vs cufft
  run "${four[@]}" hyfft_call_benchmark 128 216
  run "${four_ranks[@]}" hyfft_call_benchmark 128 216
  run "${by_mpi[@]}" HYFFT_DEVICES=0,0,0,0,0,0,0,0 "${bench[@]}" --size 128x128x128 --layout slab
}

heffte_slabs=(-slabs -ingrid 1 1 4 -outgrid 1 4 1)
heffte() {
  local ours=("${bench[@]}" --suite parts --scaling backward --layout) kind side order theirs
  run "${four_ranks[@]}" "${ours[@]}" slab
  run "${four[@]}" "${ours[@]}" slab
  run "${by_ipc[@]}" "${ours[@]}" slab
  run "${by_mpi[@]}" "${ours[@]}" slab
  run "${four[@]}" "${ours[@]}" pencil
  for kind in c2c r2c; do
    for side in 256 512; do
      for order in -reorder -no-reorder; do
        theirs=("${four_ranks[@]}" "speed3d_$kind" cufft float "$side" "$side" "$side" -p2p_pl -n50 "$order")
        run "${theirs[@]}" "${heffte_slabs[@]}"
        run "${theirs[@]}" -pencils -io_pencils
      done
    done
  done
}

operations() {
  run "${four[@]}" "${bench[@]}" --size 67108864 --transposed --vs cufft
  run "${four[@]}" "${bench[@]}" --size 8192x8192 --vs cufft
  run "${four[@]}" "${bench[@]}" --size 256x256x256 --kind r2r --kinds dct2,dct2,dct2
  run "${four[@]}" "${bench[@]}" --size 256x256x256 --kind r2c
  run "${four[@]}" "${bench[@]}" --size 512x512x512 --kind r2c --kept 341x341x171
  run "${bench[@]}" --size 512x512x512 --kind r2c --op convolve --support 256x256x256
  run "${bench[@]}" --size 512x512x512 --kind r2c --op convolve
  run "${four[@]}" "${bench[@]}" --size 512x512x512 --kind r2c --op convolve --support 256x256x256
  run "${four[@]}" "${bench[@]}" --size 512x512x512 --kind r2c
  run "${four[@]}" "${bench[@]}" --size 1024x1024x512 --op reshape --kind r2c --precision f64
  for batch in 12 1; do
    run "${by_ipc[@]}" "${bench[@]}" --size 64x64x64 --batch "$batch"
    run "${by_mpi[@]}" "${bench[@]}" --size 64x64x64 --batch "$batch"
  done
  run "${one[@]}" "${bench[@]}" --size 2048x1024x1280
  run "${by_mpi[@]}" "${bench[@]}" --size 400x360x300 --kind r2c --layout brick
}

doubles=("${bench[@]}" --precision f64 --layout slab)
slow_links() {
  for _ in 1 2 3 4 5; do run "${over_tcp[@]}" "${doubles[@]}" --vs exchange; done
  run "${over_tcp[@]}" "${doubles[@]}" --wire narrow
  for wire in exact narrow; do run "${by_mpi[@]}" "${doubles[@]}" --size 512x512x512 --wire "$wire"; done
}

plain_mpi() {
  run "${by_mpi[@]}" "${doubles[@]}" --scaling backward
  for order in -reorder -no-reorder; do
    run "${four_ranks[@]}" speed3d_c2c cufft double 256 256 256 -p2p_pl -n50 "$order" -no-gpu-aware "${heffte_slabs[@]}"
  done
}

# Takes the name of a launch line, whose machine it measures first, and the flags of hyfft_tuning_benchmark.
tune() {
  local -n launch=$1
  local machine=$work/$1.json
  shift
  [[ -f $machine ]] || run "${launch[@]}" hyfft_machine_benchmark "$machine"
  run "${launch[@]}" HYFFT_MACHINE="$machine" hyfft_tuning_benchmark "$@"
}

tuning() {
  local pencils=(--field 0 0 1 --spectrum 1 0 0)
  tune four 512 512 512
  tune four 256 256 256 --real "${pencils[@]}"
  tune four 128 128 128 --real --convolve
  tune four 192 160 144 --double --field 0 0 0 --spectrum 0 0 0
  tune four_ranks 384 384 384 --real --double
  tune by_mpi 256 256 256
  tune by_mpi 64 64 64 --real --batch 12
  tune by_mpi 216 216 216 --real --convolve "${pencils[@]}"
  tune staged 256 256 256 --real
  tune over_tcp 128 128 128 --double
  run "${four[@]}" HYFFT_CACHE_DIR="$work/empty" hyfft tune --json --layout slab --computing-parts all
}

flow() {
  run "${one[@]}" hyfft flow --json --size 512 --dt 0.005 --until 10 --history "$PWD/history.csv"
  run "${one[@]}" HYFFT_KERNELS=cufft hyfft flow --json --size 512 --dt 0.005 --until 0.1 --mask
}

python_calls() {
  run "${one[@]}" PYTHONPATH="$build/python" python3 "$root/tests/benchmarks/python_call.py"
  run "${one[@]}" PYTHONPATH="$build/python" python3 "$root/tests/benchmarks/shapes.py" calls numpy
}

overlap() { run "${by_mpi[@]}" hyfft_overlap_benchmark 512 "$PWD/trace.json"; }

copies() { run "${one[@]}" hyfft_copy_benchmark; }

accuracy() {
  run "${by_mpi[@]}" hyfft_tests --device=gpu --gtest_filter=Transform.MatchesTheReferenceOnEveryRoute
  run "${one[@]}" HYFFT_KERNELS=cufft "${bench[@]}" --suite pme
  for file in "$root"/tests/data/pme/*.txt; do
    for precision in f32 f64; do
      run "${one[@]}" hyfft pme "$file" --precision "$precision"
      run "${four[@]}" hyfft pme "$file" --precision "$precision"
    done
  done
}

for section in "$@"; do
  echo "## $section"
  "$section"
done
echo "## $failures commands failed"
((failures == 0))
