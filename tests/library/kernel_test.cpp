// The copy kernels on their own, against plain loops.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "kernels/cuda/copy_tiling.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/math/divisor.hpp"
#include "tests/support/trial.hpp"

namespace hyfft::test::kernel_tests {
namespace {

/// Draws up to five loops, in any order on each side, with and without padding.
Nest random_nest(std::mt19937& random) {
  Nest nest(1 + random() % 5);
  const Index longest = std::array{150, 150, 40, 8, 8}[nest.size() - 1];
  for (Loop& loop : nest)
    loop.extent = random() % 2 == 0 ? longest / 2 * 2 : 1 + static_cast<Index>(random() % longest);
  for (const auto side : {&Loop::load_stride, &Loop::store_stride}) {
    if (random() % 2 == 0) std::ranges::shuffle(nest, random);
    Index stride = random() % 8 == 0 ? 3 : 1;
    for (Loop& loop : nest) {
      loop.*side = stride;
      stride *= loop.extent + (random() % 3 == 0 ? static_cast<Index>(random() % 5) : 0);
    }
  }
  return nest;
}

/// The offset in the load and in the store of every element.
std::vector<std::pair<Index, Index>> offsets_of(const Nest& nest, Index load = 0, Index store = 0) {
  std::vector<std::pair<Index, Index>> offsets{{load, store}};
  for (const Loop& loop : nest) {
    std::vector<std::pair<Index, Index>> longer;
    for (const auto& [from, to] : offsets) {
      for (Index i = 0; i < loop.extent; ++i)
        longer.emplace_back(from + i * loop.load_stride, to + i * loop.store_stride);
    }
    offsets = longer;
  }
  return offsets;
}

template <class Real>
void try_copy(Element element, unsigned seed) {
  std::mt19937 random(seed);
  const Index reals = is_real(element) ? 1 : 2;
  CopyShape shape{element, seed % 3 == 0 ? 1 : 0.5};
  std::vector<std::pair<Index, Index>> starts;
  std::vector<std::pair<Index, Index>> moves;
  std::pair<Index, Index> used{0, 0};
  for (int box = 0; box < (seed % 5 == 0 ? 20 : 1); ++box) {
    shape.boxes.push_back(random_nest(random));
    const auto aligned = [&](Index offset) { return divide_up(offset, 4) * 4 + (random() % 4 == 0 ? 1 : 0); };
    starts.emplace_back(aligned(used.first), aligned(used.second));
    std::ranges::copy(offsets_of(shape.boxes.back(), starts.back().first, starts.back().second),
                      std::back_inserter(moves));
    used = {moves.back().first + 1, moves.back().second + 1};
  }

  const Parts parts = open_parts(devices(1));
  Mirror from(*parts[0], used.first * size_of(element));
  Mirror to(*parts[0], (used.second + 64) * size_of(element));
  std::vector<Real> values(used.first * reals);
  std::iota(values.begin(), values.end(), Real{1});
  std::memcpy(from.host().data(), values.data(), from.host().size());
  from.push();
  Bytes expected = to.host();
  for (const auto& [load, store] : moves) {
    for (Index i = 0; i < reals; ++i) {
      const auto value = static_cast<Real>(values[load * reals + i] * shape.scale);
      std::memcpy(&expected[(store * reals + i) * sizeof value], &value, sizeof value);
    }
  }

  Operands operands;
  for (const auto& [load, store] : starts) {
    operands.loads.push_back(from.address() + load * size_of(element));
    operands.stores.push_back(to.address() + store * size_of(element));
  }
  const Part::Scope scope(*parts[0]);
  run_once(*parts[0]->make_copy(shape), operands);
  to.pull();
  EXPECT_TRUE(to.host() == expected) << "seed " << seed;
}

TEST(Kernel, CopiesAnyBoxesExactlyAndNothingElse) {
  if (ranks() > 1) GTEST_SKIP() << "one rank is enough";
  for (int seed = 0; seed < seeds(240); ++seed) {
    const auto element = static_cast<Element>(seed % 4);
    if (is_single(element)) {
      try_copy<float>(element, seed);
    } else {
      try_copy<double>(element, seed);
    }
  }
}

TEST(UnitCopyTiling, BricksCoverTheirBoxOnceAndStayWithinTheLimit) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const Nest nest = random_nest(random);
    std::vector<std::pair<Index, Index>> covered;
    for (const cuda::Brick& brick : cuda::cut_into_bricks({nest}, 1000)) {
      const Nest loops(brick.loops.begin(), brick.loops.end());
      EXPECT_LE(volume(loops), 1000);
      std::ranges::copy(offsets_of(loops, brick.load_offset, brick.store_offset),
                        std::back_inserter(covered));
    }
    std::vector<std::pair<Index, Index>> expected = offsets_of(nest);
    std::ranges::sort(covered);
    std::ranges::sort(expected);
    EXPECT_TRUE(covered == expected) << "seed " << seed;
  }
}

TEST(UnitDivisor, IsExact) {
  constexpr unsigned top = (1U << 31U) - 1;
  for (const unsigned value : {1, 2, 3, 7, 64, 257, 641, 70000, (1 << 28) - 1, 1 << 28, (1 << 30) + 1}) {
    for (const unsigned n : {0U, value - 1, value, top / value * value - 1, top / value * value, top}) {
      const auto [quotient, remainder] = Divisor::of(value).divide(n);
      EXPECT_EQ(remainder, n % value);
      EXPECT_EQ(quotient, n / value);
    }
  }
}

}  // namespace
}  // namespace hyfft::test::kernel_tests
