#include "framework/planner/halo.hpp"

#include <map>
#include <optional>
#include <random>

#include "kernels/device/host_part.hpp"
#include "tests/support/callers_arrays.hpp"
#include "tests/support/invented.hpp"

namespace hyfft::test {
namespace {

/// The field's boxes are the owned ones, and the spectrum's layouts are the arrays.
struct HaloCase : Case {
  std::array<bool, 3> periodic{};

  HaloCase(int number, int ranks) : Case(random_case(4000 * ranks + number, ranks, 8)) {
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

  [[nodiscard]] std::optional<Index3> owner_of(Index3 point) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!periodic[axis] && (point[axis] < 0 || point[axis] >= size[axis])) return std::nullopt;
      point[axis] = (point[axis] % size[axis] + size[axis]) % size[axis];
    }
    return point;
  }

  [[nodiscard]] bool owns(std::size_t part, const Index3& point) const {
    return contains(planner::block_of(field[part].box),
                    planner::block_of({point, {point[0] + 1, point[1] + 1, point[2] + 1}}));
  }
};

// Small whole numbers, whose sums are exact in any order.
template <class T>
T value_at(std::size_t part, Index field, const Index3& point) {
  const Index hash = 1 + (static_cast<Index>(part) * 7919 + field * 523 + (point[0] + 9) * 887 +
                          (point[1] + 9) * 31 + point[2] + 9) %
                             1009;
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(hash);
  } else {
    return T(hash, -hash % 13);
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
          sums[{field, *owner}] += value_at<T>(part, field, point);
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

  arrays.fill(initial);
  halo.add(arrays.pointers());
  EXPECT_TRUE(arrays.holds([&](std::size_t i, Index field, const Index3& point) {
    return problem.owns(first + i, point) ? sums.at({field, point}) : initial(i, field, point);
  }));
}

TEST(Halo, RandomBoxesWidthsAndPeriods) {
  for (int seed = 0; seed < seeds(on_gpu() ? 30 : 60) && !HasFailure(); ++seed) {
    HaloCase problem(seed, ranks());
    choose_route(problem.options, seed);
    shuffle_host_queues(seed + rank());
    seed % 2 == 0 ? expect_halo<float>(problem) : expect_halo<std::complex<double>>(problem);
  }
}

TEST(Halo, RefusesWhatItCannotDo) {
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr Index3 size{8, 2, 2};
  const auto refuses = [&](const std::function<void(HaloProblem&)>& spoil, const char* words) {
    HaloProblem problem{size, context.split(size, {0, 1, 1}), {context.split(size, {0, 1, 1})[0].box}};
    if (rank() == ranks() - 1) spoil(problem);
    return fails_alike_everywhere([&] { Halo<float>(context, problem); }, words);
  };
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.owned.clear(); }, "1 arrays and 0 owned boxes"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { --p.arrays[0].box.upper[1]; }, "not within its box"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { --p.owned[0].upper[1]; }, "leave a gap"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].box.lower = {0, -200, -200}; }, "periodic images"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].box.lower[0] = INT64_MIN; }, "within 2^32 of zero"));
  EXPECT_TRUE(refuses([](HaloProblem& p) { p.arrays[0].strides = {4, 1, 1}; }, "would share memory"));
}

TEST(UnitHalo, TheCheckerFindsNoFaultOnInventedMachines) {
  for (int seed = 0; seed < seeds(40) && !HasFailure(); ++seed) {
    HaloCase problem(8 * seed + 1, 1 + seed % 5);
    problem.options.mpi_route = static_cast<MpiRoute>(1 + seed % 3);
    const planner::Machine machine(problem.parts_per_rank);
    planner::HaloTask task{problem.size, problem.element, {}, {}, problem.periodic};
    for (const Layout& array : problem.spectrum)
      task.stored.push_back(planner::block_of(array.box, problem.batch));
    for (const Layout& owned : problem.field)
      task.owned.push_back(planner::block_of(owned.box, problem.batch));
    for (const Direction direction : {Direction::forward, Direction::backward}) {
      std::vector<planner::Rank> ranks;
      std::vector<planner::Schedule> schedules;
      for (int rank = 0; rank < machine.ranks(); ++rank) {
        std::vector<Coordinates> strides;
        for (int part = machine.first_part(rank); part < machine.first_part(rank + 1); ++part)
          strides.push_back(planner::strides_of(problem.spectrum[part]));
        schedules.push_back(make_halo_schedule(task, direction, machine,
                                               ranks.emplace_back(rank_of(problem, rank)), strides));
      }
      EXPECT_EQ(error_of([&] { check(schedules, ranks, {}); }), "no error") << to_string(problem);
    }
  }
}

}  // namespace
}  // namespace hyfft::test
