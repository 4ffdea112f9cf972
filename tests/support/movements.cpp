#include "tests/support/movements.hpp"

#include <cstdint>
#include <map>
#include <random>

#include "kernels/host/host_part.hpp"
#include "tests/support/callers_arrays.hpp"

namespace hyfft::test {
namespace {

// Small whole numbers, whose sums are exact in any order.
template <class T>
T value_at(std::size_t part, Index field, const Index3& point) {
  const Index hash = 1 + (static_cast<Index>(part) * 7919 + field * 523 + (point[0] + 9) * 887 +
                          (point[1] + 9) * 31 + point[2] + 9) %
                             1009;
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(hash);
  } else {
    return T(hash, -1 - hash % 13);
  }
}

template <class T>
void expect_halo(const HaloCase& problem) {
  SCOPED_TRACE(to_string(problem));
  HaloProblem mine{problem.size, my_layouts(problem, problem.spectrum), {}, problem.periodic, problem.batch};
  for (const Layout& layout : my_layouts(problem, problem.field)) mine.owned.push_back(layout.box);
  Halo<T> halo(Context(MPI_COMM_WORLD, devices(1)), mine, problem.options);

  std::map<std::pair<Index, Index3>, T> owners;
  std::map<std::pair<Index, Index3>, T> sums;
  for (std::size_t part = 0; part < problem.spectrum.size(); ++part) {
    for (Index field = 0; field < problem.batch; ++field) {
      for_each_point(problem.spectrum[part].box, [&](const Index3& point) {
        if (problem.owns(part, point)) owners[{field, point}] = value_at<T>(part, field, point);
        if (const auto owner = problem.owner_of(point))
          sums[{field, *owner}] -= value_at<T>(part, field, point);
      });
    }
  }
  const std::size_t first = planner::Machine(problem.parts_per_rank).first_part(rank());
  const auto initial = [&](std::size_t i, Index field, const Index3& point) {
    return value_at<T>(first + i, field, point);
  };
  CallersArrays<T> arrays(mine.arrays, problem.batch);

  arrays.fill(initial);
  halo.fill(arrays.pointers());
  EXPECT_TRUE(arrays.holds([&](std::size_t i, Index field, const Index3& point) {
    const std::optional<Index3> owner = problem.owner_of(point);
    return owner ? owners.at({field, *owner}) : initial(i, field, point);
  }));

  // Use other values, or stale data that the first call left in the plan's buffers could pass the check.
  const auto negated = [&](std::size_t i, Index field, const Index3& point) {
    return -initial(i, field, point);
  };
  arrays.fill(negated);
  halo.add(arrays.pointers());
  EXPECT_TRUE(arrays.holds([&](std::size_t i, Index field, const Index3& point) {
    return problem.owns(first + i, point) ? sums.at({field, point}) : negated(i, field, point);
  }));
}

// As reals, its words are signalling NaNs, which any arithmetic would change.
template <int Words>
struct alignas(4 * Words) Tag {
  std::uint32_t words[Words];
};

template <int Words>
void expect_reshaped(const Case& problem) {
  SCOPED_TRACE(to_string(problem));
  Index first_number = 0;
  const auto tag = [&](std::size_t /*array*/, Index field, const Index3& point) {
    const Index number = first_number + field + problem.batch * Layout{{{}, problem.size}}.offset(point);
    Tag<Words> result{};
    for (int i = 0; i < Words; ++i)
      result.words[i] = (i % 2 == 0 ? 0x7f800001U : 0x7ff00001U) + Words * number + i;
    return result;
  };
  const ReshapeProblem mine{problem.size, my_layouts(problem, problem.field),
                            my_layouts(problem, problem.spectrum), problem.batch};
  Reshape<Tag<Words>> reshape(Context(MPI_COMM_WORLD, devices(1)), mine, problem.options);
  CallersArrays<Tag<Words>> source(mine.source, problem.batch);
  CallersArrays<Tag<Words>> target(mine.target, problem.batch);
  CallersArrays<Tag<Words>> again(mine.source, problem.batch);
  source.fill(tag);
  reshape.forward(source.pointers(), target.pointers());
  for (auto* arrays : {&source, &target}) EXPECT_TRUE(arrays->holds(tag));

  first_number = 1;  // or stale data in the plan's buffers would pass the check
  target.fill(tag);
  reshape.backward(target.pointers(), again.pointers());
  for (auto* arrays : {&target, &again}) EXPECT_TRUE(arrays->holds(tag));
}

}  // namespace

HaloCase::HaloCase(unsigned number, int ranks) : Case(random_case(4000 * ranks + number, ranks, 8)) {
  std::mt19937 random(seed);
  field = random_tiling(seed, size, parts(), 1);
  spectrum.clear();
  for (bool& is_periodic : periodic) is_periodic = random() % 4 != 0;
  for (const Layout& owned : field) {
    Layout& array = spectrum.emplace_back(Layout{owned.box});
    for (int axis = 0; axis < 3; ++axis) {
      array.box.lower[axis] -= static_cast<Index>(random() % (number % 8 == 0 ? 5 : 3));
      array.box.upper[axis] += static_cast<Index>(random() % (number % 8 == 0 ? 5 : 3));
    }
    const Index3 extents = array.box.extents();
    if (random() % 2 == 0) continue;
    array.strides = {1, extents[0] + 1, (extents[0] + 1) * (extents[1] + 1)};
    array.batch_stride = array.strides[2] * (extents[2] + 1);
  }
}

std::optional<Index3> HaloCase::owner_of(Index3 point) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!periodic[axis] && (point[axis] < 0 || point[axis] >= size[axis])) return std::nullopt;
    point[axis] = (point[axis] % size[axis] + size[axis]) % size[axis];
  }
  return point;
}

bool HaloCase::owns(std::size_t part, const Index3& point) const {
  return contains(planner::block_of(field[part].box),
                  planner::block_of({point, {point[0] + 1, point[1] + 1, point[2] + 1}}));
}

Case random_reshape(unsigned seed, int ranks, Index longest) {
  Case problem = random_case(seed, ranks, longest);
  problem.field = random_tiling(seed, problem.size, problem.parts(), problem.batch);
  problem.spectrum =
      random_tiling(seed % 7 == 0 ? seed : ~seed, problem.size, problem.parts(), problem.batch);
  return problem;
}

void run_halo_trial(const HaloCase& problem) {
  shuffle_host_queues(problem.seed + rank());
  if (is_real(problem.element)) {
    expect_halo<float>(problem);
  } else {
    expect_halo<std::complex<double>>(problem);
  }
}

void run_reshape_trial(const Case& problem) {
  shuffle_host_queues(problem.seed + rank());
  (std::array{expect_reshaped<1>, expect_reshaped<2>, expect_reshaped<4>})[size_of(problem.element) / 8](
      problem);
}

}  // namespace hyfft::test
