// How kernels touch the memory of other GPUs. The kernels of an invented node run on the host, and their
// addresses are traced.
#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "kernels/fft/plan/choice.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/support/interpreter.hpp"
#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::remote_units {
namespace {

/// Counts the cache lines that each instruction of each warp touches in remote memory.
class Trace {
 public:
  explicit Trace(std::span<const std::byte> remote) {
    emulator::observe_request = [this, remote](std::span<const std::byte* const> places, Index bytes) {
      std::set<Index> lines;
      for (const std::byte* place : places) {
        if (place < remote.data() || place >= remote.data() + remote.size()) continue;
        bytes_ += bytes;
        lines.insert((place - remote.data()) / line_bytes);
      }
      lines_ += std::ssize(lines);
    };
  }
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace() { emulator::observe_request = nullptr; }

  [[nodiscard]] double bytes_per_line() const {
    return static_cast<double>(bytes_) / static_cast<double>(lines_);
  }

 private:
  Index bytes_ = 0;
  Index lines_ = 0;
};

/// R2C from slabs to slabs, with a GPU for each part.
Case slabs(const Index3& size, std::vector<int> parts_per_rank = {4}) {
  Case problem{size, Element::real32, std::move(parts_per_rank)};
  problem.field = even_boxes(problem.size, {problem.parts(), 1, 1});
  problem.spectrum = even_boxes(problem.spectrum_size(), {1, problem.parts(), 1});
  problem.has_gpu_for_each_part = true;
  return problem;
}

/// Of the bytes in the cache lines that one part's kernels ask other parts for, how many of each 128 they
/// use.
double bytes_per_remote_line(const planner::Schedule& schedule, int part) {
  // The part's own buffers lie first, and the others' after them.
  std::vector<Index> starts(schedule.buffers.size());
  Index own_bytes = 0;
  Index all_bytes = 0;
  for (const bool is_own : {true, false}) {
    own_bytes = all_bytes;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      if ((schedule.buffers[i].part == part) != is_own) continue;
      starts[i] =
          std::exchange(all_bytes, all_bytes + divide_up(schedule.buffers[i].bytes, line_bytes) * line_bytes);
    }
  }
  std::vector<std::byte> memory(all_bytes);
  const Trace trace{std::span(memory).subspan(own_bytes)};
  for (const planner::Step& step : schedule.steps) {
    const auto is_peers = [&](const planner::Region& region) {
      return schedule.buffer_of(region).part != part;
    };
    if (step.part != part ||
        (std::ranges::none_of(step.loads, is_peers) && std::ranges::none_of(step.stores, is_peers)))
      continue;
    const fft::Launches launches(fft::choose_fft_plan(schedule.shape(step), {}).value(), {});
    std::vector<std::byte> scratch(launches.scratch_bytes());
    Operands operands{.scratch = {scratch.data()}};
    for (const planner::Access& access : schedule.accesses(step)) {
      (operands.loads.size() < step.loads.size() ? operands.loads : operands.stores)
          .push_back({&memory[starts[access.buffer] + access.begin]});
    }
    interpret(launches, operands);
  }
  return trace.bytes_per_line();
}

bool has_padded_rows(const planner::Schedule& schedule) {
  return std::ranges::any_of(schedule.arrays, [&](const planner::Array& array) {
    const Index row = array.box.extent(2);
    const Index pitch = std::min(array.strides[0], array.strides[1]);
    return !schedule.buffers[array.buffer].is_callers() && !is_real(array.element) && pitch > row &&
           pitch < 2 * row;
  });
}

planner::Schedule first_schedule(const Case& problem, Direction direction = Direction::forward) {
  return Invented(problem, direction).schedules[0];
}

Case convolution_of(Case problem) {
  problem.multipliers = {Multiplier::real};
  problem.spectrum.clear();
  return problem;
}

// A row of 73 modes cannot lie in fewer than five cache lines.
constexpr double best_for_73_modes = 73 * 8 / 5.0;

TEST(UnitRemote, TransformsTouchOtherGpusInAlignedRuns) {
  for (const Direction direction : {Direction::forward, Direction::backward})
    EXPECT_DOUBLE_EQ(bytes_per_remote_line(first_schedule(slabs({144, 24, 144}), direction), 1),
                     best_for_73_modes);
}

TEST(UnitRemote, ConvolutionsTouchOtherGpusInAlignedRuns) {
  EXPECT_DOUBLE_EQ(bytes_per_remote_line(first_schedule(convolution_of(slabs({16, 144, 144}))), 1),
                   best_for_73_modes);
}

TEST(UnitRemote, AlignedPlanesStayDense) {
  const planner::Schedule schedule = first_schedule(convolution_of(slabs({32, 128, 128})));
  EXPECT_FALSE(has_padded_rows(schedule));
  EXPECT_DOUBLE_EQ(bytes_per_remote_line(schedule, 1), line_bytes);
}

TEST(UnitRemote, RowsArePaddedOnlyForTheKernelsOfOtherGpus) {
  const Index3 size{144, 144, 144};
  EXPECT_TRUE(has_padded_rows(first_schedule(slabs(size))));
  EXPECT_FALSE(has_padded_rows(first_schedule(slabs(size, {2, 2}))));
  Case on_one_gpu = slabs(size);
  on_one_gpu.has_gpu_for_each_part = false;
  EXPECT_FALSE(has_padded_rows(first_schedule(on_one_gpu)));
  Case by_copies = slabs(size);
  by_copies.options.peer = Peer::copy;
  EXPECT_FALSE(has_padded_rows(first_schedule(by_copies)));
}

TEST(UnitRemote, PaddedSchedulesAreProved) {
  std::vector problems(5, slabs({144, 144, 144}));
  problems[1].options.chunks = 3;
  problems[2].field = even_boxes(problems[2].size, {2, 2, 1});
  problems[3].spectrum = even_boxes(problems[3].spectrum_size(), {4, 1, 1});
  problems[4] = convolution_of(problems[4]);
  for (const Case& problem : problems) {
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      const Invented node(problem, direction);
      EXPECT_EQ(error_of([&] { node.check(); }), "no error") << to_string(problem);
    }
    EXPECT_TRUE(has_padded_rows(first_schedule(problem))) << to_string(problem);
  }
}

}  // namespace
}  // namespace hyfft::test::remote_units
