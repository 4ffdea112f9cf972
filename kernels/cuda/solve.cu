// PME's solve as a kernel of its own, for steps that hyfft's own FFT does not do, and the final reduction of
// the energy and virial for all steps.
#include <algorithm>
#include <cub/block/block_reduce.cuh>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/pme/solver.hpp"

namespace hyfft::cuda {
namespace {

using pme::Moments;

constexpr int block_threads = 256;
constexpr Index most_blocks = 1024;

/// Thread 0 gets the block's sum, which CUB takes in a fixed order.
template <class Value>
__device__ Value sum_over_block(Value mine) {
  using Reduce = cub::BlockReduce<Value, block_threads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Sum(mine);
}

template <class Real>
__global__ __launch_bounds__(block_threads) void solve(const __grid_constant__ pme::Solver<Real> solver,
                                                       Moments* of_blocks) {
  Moments moments{};
  for (Index number = blockIdx.x * block_threads + threadIdx.x; number < solver.walk.count();
       number += Index{gridDim.x} * block_threads)
    solver(number, moments);
  if (!solver.sums) return;
  moments = sum_over_block(moments);
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = moments;
}

__global__ __launch_bounds__(block_threads) void add_up(const Moments* of_blocks, unsigned blocks,
                                                        const pme::Frame* frame, double* sums) {
  const pme::Frame directions = *frame;  // loaded while the moments are
  Moments moments{};
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < blocks; block += block_threads)
    moments = moments + of_blocks[block];
  moments = sum_over_block(moments);
  if (threadIdx.x == 0) directions.sum_up(moments, sums);
}

__global__ void write_cell(const __grid_constant__ pme::ReciprocalCell cell, pme::ReciprocalCell* place) {
  *place = cell;
}

class CellWriter final : public pme::CellWriter {
 public:
  void run(LaunchTarget target, const Operands& operands) override {
    check(launch_kernel(write_cell, 1, 1, target, cell, operands.stores[0].as<pme::ReciprocalCell>()),
          "setting a solver's cell");
  }
};

template <class Real>
class Solve final : public Kernel {
  using Mode = pme::Mode<Real>;

 public:
  Solve(const SolveShape& shape, const std::vector<Mode>& modes)
      : modes_(upload(modes.data(), modes.size() * sizeof(Mode))),
        solver_(shape, reinterpret_cast<const Mode*>(modes_.get())),
        blocks_(
            static_cast<unsigned>(std::min(divide_up(solver_.walk.count(), block_threads), most_blocks))) {}
  explicit Solve(const SolveShape& shape) : Solve(shape, pme::Solver<Real>::modes_of(shape)) {}

  [[nodiscard]] std::string name() const override { return "solve"; }
  [[nodiscard]] Index scratch_bytes() const override {
    return solver_.sums ? blocks_ * Index{sizeof(Moments)} : 0;
  }

  void run(LaunchTarget target, const Operands& operands) override {
    const pme::Frame* frame = solver_.bind(operands);
    auto* of_blocks = operands.scratch.as<Moments>();
    check(launch_kernel(solve<Real>, blocks_, block_threads, target, solver_, of_blocks),
          "launching a solve");
    if (solver_.sums) launch_sums(target, {of_blocks, blocks_, frame}, operands.sums);
  }

 private:
  std::shared_ptr<const std::byte> modes_;
  pme::Solver<Real> solver_;
  unsigned blocks_;
};

}  // namespace

std::unique_ptr<Kernel> make_solve(const SolveShape& shape) {
  return make_in_precision<Solve>(shape.element, shape);
}

std::unique_ptr<pme::CellWriter> make_cell_writer() { return std::make_unique<CellWriter>(); }

void launch_sums(LaunchTarget target, const pme::PartialSums& partial_sums, Address sums) {
  check(launch_kernel(add_up, 1, block_threads, target, partial_sums.of_blocks, partial_sums.blocks,
                      partial_sums.frame, sums.as<double>()),
        "launching a solve");
}

}  // namespace hyfft::cuda
