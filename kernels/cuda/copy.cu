// Strided copies and tiled transposes, which pack, unpack and scale in one pass over memory. Each launch
// takes many boxes.
#include <algorithm>
#include <cstdint>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/copy_tiling.hpp"
#include "kernels/cuda/kernels.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/math/divisor.hpp"

namespace hyfft::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int max_jobs = 16;
constexpr int widest_word = 16;  // bytes

/// What one thread loads or stores in one instruction.
template <class Real, int Bytes>
struct alignas(Bytes) Word {
  Real reals[Bytes / sizeof(Real)];
};

template <class Real, int Bytes>
__device__ Word<Real, Bytes> scaled(Word<Real, Bytes> word, Real scale) {
  if (scale != 1) {  // even times one, a NaN would lose its bits
    for (Real& real : word.reals) real *= scale;
  }
  return word;
}

/// One brick in one launch. Strides count words.
struct Job {
  const void* from;
  void* to;
  Index load_strides[3];
  Index store_strides[3];
  std::uint32_t extents[3];
  Divisor inner, middle;  // take apart a flat index: of words for rows, of tiles for a transposition
  std::uint32_t blocks;
};

/// Passed by value, so that a launch needs no table in device memory and any pointers will do.
struct Jobs {
  Job jobs[max_jobs];
  std::uint32_t count;
};

__device__ Index offset(const Index (&strides)[3], std::uint32_t outer, std::uint32_t middle,
                        std::uint32_t inner) {
  return outer * strides[0] + middle * strides[1] + inner * strides[2];
}

/// Loads in flight before the first store.
template <int Bytes>
constexpr int words_per_thread = Bytes == widest_word ? 2 : 4;

// Consecutive blocks serve different jobs, so that the links to all peers are busy at once.
template <class Real, int Bytes>
__global__ __launch_bounds__(block_threads) void copy_rows(const __grid_constant__ Jobs jobs, Real scale) {
  using W = Word<Real, Bytes>;
  const Job& job = jobs.jobs[blockIdx.x % jobs.count];
  const std::uint32_t first =
      blockIdx.x / jobs.count * (words_per_thread<Bytes> * block_threads) + threadIdx.x;

  W words[words_per_thread<Bytes>];
  W* targets[words_per_thread<Bytes>];
#pragma unroll
  for (int i = 0; i < words_per_thread<Bytes>; ++i) {
    const auto [row, inner] = job.inner.divide(first + i * block_threads);
    const auto [outer, middle] = job.middle.divide(row);
    targets[i] = nullptr;
    if (outer >= job.extents[0]) continue;
    words[i] = static_cast<const W*>(job.from)[offset(job.load_strides, outer, middle, inner)];
    targets[i] = static_cast<W*>(job.to) + offset(job.store_strides, outer, middle, inner);
  }
#pragma unroll
  for (int i = 0; i < words_per_thread<Bytes>; ++i) {
    if (targets[i] != nullptr) *targets[i] = scaled(words[i], scale);
  }
}

/// The side of a transposing tile, in elements: runs of at least 256 bytes on both sides.
template <int Bytes>
constexpr int tile_side = Bytes == widest_word ? 32 : 64;

// Loads a tile along the middle loop, transposes it in shared memory, and stores it along the inner loop.
template <class Real, int Bytes>
__global__ __launch_bounds__(block_threads) void copy_transposed(const __grid_constant__ Jobs jobs,
                                                                 Real scale) {
  using W = Word<Real, Bytes>;
  constexpr int side = tile_side<Bytes>;
  constexpr int rows_at_once = block_threads / side;
  constexpr int rounds = side / rows_at_once;
  __shared__ W tile[side][side + 1];  // the odd row length keeps a column's words in different banks

  const Job& job = jobs.jobs[blockIdx.x % jobs.count];
  const std::uint32_t block = blockIdx.x / jobs.count;
  if (block >= job.blocks) return;
  const auto [strip, inner_tile] = job.inner.divide(block);
  const auto [outer, middle_tile] = job.middle.divide(strip);
  const std::uint32_t inner = inner_tile * side;
  const std::uint32_t middle = middle_tile * side;
  const std::uint32_t column = threadIdx.x % side;
  const std::uint32_t row = threadIdx.x / side;

  const W* from =
      static_cast<const W*>(job.from) + offset(job.load_strides, outer, middle + column, inner + row);
  W words[rounds] = {};
#pragma unroll
  for (int i = 0; i < rounds; ++i) {
    if (middle + column < job.extents[1] && inner + row + i * rows_at_once < job.extents[2]) {
      words[i] = from[job.load_strides[2] * i * rows_at_once];
    }
  }
#pragma unroll
  for (int i = 0; i < rounds; ++i) tile[row + i * rows_at_once][column] = words[i];
  __syncthreads();

  W* to = static_cast<W*>(job.to) + offset(job.store_strides, outer, middle + row, inner + column);
#pragma unroll
  for (int i = 0; i < rounds; ++i) {
    if (inner + column < job.extents[2] && middle + row + i * rows_at_once < job.extents[1]) {
      to[job.store_strides[1] * i * rows_at_once] = scaled(tile[column][row + i * rows_at_once], scale);
    }
  }
}

template <class Real>
class Copy final : public Kernel {
 public:
  explicit Copy(const CopyShape& shape)
      : element_bytes_(size_of(shape.element)), scale_(static_cast<Real>(shape.scale)) {
    for (const Brick& brick : cut_into_bricks(shape.boxes)) {
      const bool starts_launch = launches_.empty() || launches_.back().size() == max_jobs ||
                                 launches_.back().back().transposes != brick.transposes;
      if (starts_launch) launches_.emplace_back();
      launches_.back().push_back(brick);
    }
  }

  [[nodiscard]] std::string name() const override { return "copy"; }
  void run(LaunchTarget target, const Operands& operands) override {
    for (const std::vector<Brick>& bricks : launches_) {
      Index word_bytes = widest_word;
      for (const Brick& brick : bricks) word_bytes = std::min(word_bytes, widest_word_of(brick, operands));
      if (word_bytes == 16) {
        launch<16>(bricks, operands, target);
      } else if (word_bytes == 8) {
        launch<8>(bricks, operands, target);
      } else {
        launch<sizeof(Real)>(bricks, operands, target);
      }
    }
  }

 private:
  [[nodiscard]] std::byte* load_of(const Brick& brick, const Operands& operands) const {
    return operands.loads[brick.box].pointer + brick.load_offset * element_bytes_;
  }
  [[nodiscard]] std::byte* store_of(const Brick& brick, const Operands& operands) const {
    return operands.stores[brick.box].pointer + brick.store_offset * element_bytes_;
  }

  /// Elements of a row go several to a word if every row starts and ends on a word.
  [[nodiscard]] Index widest_word_of(const Brick& brick, const Operands& operands) const {
    const Loop& row = brick.loops[2];
    if (brick.transposes || row.load_stride != 1 || row.store_stride != 1) return element_bytes_;
    Index bits = widest_word | row.extent * element_bytes_ |
                 reinterpret_cast<Index>(load_of(brick, operands)) |
                 reinterpret_cast<Index>(store_of(brick, operands));
    for (const Loop& loop : {brick.loops[0], brick.loops[1]}) {
      if (loop.extent > 1) bits |= (loop.load_stride | loop.store_stride) * element_bytes_;
    }
    return bits & -bits;
  }

  template <int Bytes>
  [[nodiscard]] Job make_job(const Brick& brick, const Operands& operands) const {
    const Index per_word = Bytes / element_bytes_;
    Job job{};
    job.from = load_of(brick, operands);
    job.to = store_of(brick, operands);
    for (int i = 0; i < 3; ++i) {
      const bool is_row = i == 2;
      job.extents[i] = static_cast<std::uint32_t>(brick.loops[i].extent / (is_row ? per_word : 1));
      job.load_strides[i] = brick.loops[i].load_stride / (is_row ? 1 : per_word);
      job.store_strides[i] = brick.loops[i].store_stride / (is_row ? 1 : per_word);
    }
    const Index unit = brick.transposes ? tile_side<Bytes> : 1;
    job.inner = Divisor::of(divide_up(job.extents[2], unit));
    job.middle = Divisor::of(divide_up(job.extents[1], unit));
    const Index units = Index{job.extents[0]} * job.middle.value * job.inner.value;
    job.blocks = static_cast<std::uint32_t>(
        divide_up(units, brick.transposes ? 1 : words_per_thread<Bytes> * block_threads));
    return job;
  }

  template <int Bytes>
  void launch(const std::vector<Brick>& bricks, const Operands& operands, LaunchTarget target) const {
    Jobs jobs{};
    std::uint32_t most_blocks = 0;
    for (const Brick& brick : bricks) {
      jobs.jobs[jobs.count] = make_job<Bytes>(brick, operands);
      most_blocks = std::max(most_blocks, jobs.jobs[jobs.count++].blocks);
    }
    const auto kernel = bricks.front().transposes ? copy_transposed<Real, Bytes> : copy_rows<Real, Bytes>;
    check(launch_kernel(kernel, most_blocks * jobs.count, block_threads, target, jobs, scale_),
          "launching a copy");
  }

  Index element_bytes_;
  Real scale_;
  std::vector<std::vector<Brick>> launches_;
};

}  // namespace

std::unique_ptr<Kernel> make_copy(const CopyShape& shape) {
  if (shape.conversion != Conversion::none) return make_converting_copy(shape);
  return make_in_precision<Copy>(shape.element, shape);
}

}  // namespace hyfft::cuda
