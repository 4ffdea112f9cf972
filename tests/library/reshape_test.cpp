#include <cstdint>
#include <numeric>

#include "kernels/device/host_part.hpp"
#include "tests/support/callers_arrays.hpp"

namespace hyfft::test {
namespace {

// As reals, its words are signalling NaNs, which any arithmetic would change.
template <int Words>
struct alignas(4 * Words) Tag {
  std::uint32_t words[Words];
};

template <int Words>
void expect_reshaped(const Case& problem) {
  SCOPED_TRACE(to_string(problem));
  const auto tag = [&](std::size_t /*array*/, Index field, const Index3& point) {
    const Index number = field + problem.batch * Layout{{{}, problem.size}}.offset(point);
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
  reshape.backward(target.pointers(), again.pointers());
  for (auto* arrays : {&source, &target, &again}) EXPECT_TRUE(arrays->holds(tag));
}

TEST(Reshape, RandomBoxesAndStridesKeepEveryBit) {
  for (int seed = 0; seed < seeds(on_gpu() ? 45 : 150) && !HasFailure(); ++seed) {
    Case problem = random_case(3000 * ranks() + seed, ranks(), seed % 5 == 0 ? 30 : 10);
    problem.field = random_tiling(seed, problem.size, problem.parts(), problem.batch);
    problem.spectrum =
        random_tiling(seed % 7 == 0 ? seed : ~seed, problem.size, problem.parts(), problem.batch);
    choose_route(problem.options, seed / 3);
    shuffle_host_queues(seed + rank());
    (std::array{expect_reshaped<1>, expect_reshaped<2>, expect_reshaped<4>})[seed % 3](problem);
  }
}

TEST(Reshape, MovesItsOwnFieldsBetweenPencils) {
  const Context context(MPI_COMM_WORLD, devices(2));
  constexpr Index3 size{6, 5, 4};
  Reshape<int> reshape(context, {size, context.split(size, {0, 0, 1}), context.split(size, {1, 0, 0}), 2});
  std::vector<int> grids(2 * Box{{}, size}.volume());
  std::iota(grids.begin(), grids.end(), 1);
  auto source = reshape.make_source();
  auto target = reshape.make_target();
  source.scatter_from(grids.data());
  reshape.forward(source, target);
  std::vector<int> result(grids.size());
  target.gather_to(result.data());
  if (rank() == 0) {
    EXPECT_EQ(result, grids);
  }
}

TEST(Reshape, NeedsTwoSidesThatTileTheGrid) {
  const Context context(MPI_COMM_WORLD, devices(1));
  constexpr Index3 size{6, 5, 4};
  const std::vector<Layout> slabs = context.split(size, {0, 1, 1});
  EXPECT_TRUE(
      fails_alike_everywhere([&] { Reshape<float>(context, {size, slabs}); }, "no rank has a target layout"));
  EXPECT_TRUE(fails_alike_everywhere(
      [&] { Reshape<float>(context, {size, slabs, context.split({6, 5, 3}, {0, 1, 1})}); },
      "the target boxes leave a gap"));
}

}  // namespace
}  // namespace hyfft::test
