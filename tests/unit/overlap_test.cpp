#include "framework/setup/overlap.hpp"

#include <algorithm>
#include <random>

#include "framework/setup/layouts.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::overlap_units {
namespace {

TEST(UnitOverlap, AgreesWithCountingBytes) {
  std::mt19937 random(1);
  int interleaved = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<unsigned char> users(1 << 14);
    std::array<Placed, 2> arrays;
    std::array<Index, 2> starts{};
    std::array<Index, 2> ends{};
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      Index3 size{};
      for (Index& extent : size) extent = 1 + static_cast<Index>(random() % 2);
      const Index batch = 1 + static_cast<Index>(random() % 2);
      const Layout layout = random_tiling(random(), size, 1, batch)[0];
      const Index bytes = Index{2} << random() % 2;
      starts[i] = static_cast<Index>(random() % 40);
      ends[i] = starts[i] + span_of(layout, batch) * bytes;
      arrays[i] = {&users[starts[i]], layout, batch, bytes};
      for (Index field = 0; field < batch; ++field) {
        for_each_point(layout.box, [&](const Index3& point) {
          const Index offset = field * planner::strides_of(layout)[batch_axis] + layout.offset(point);
          for (Index byte = 0; byte < bytes; ++byte) ++users.at(starts[i] + offset * bytes + byte);
        });
      }
    }
    const bool is_shared = std::find(users.begin(), users.begin() + ends[0], 2) != users.begin() + ends[0];
    ASSERT_EQ(share_memory(arrays[0], arrays[1]), is_shared) << "trial " << trial;
    interleaved += !is_shared && starts[0] < ends[1] && starts[1] < ends[0] ? 1 : 0;
  }
  EXPECT_GT(interleaved, 50);
}

}  // namespace
}  // namespace hyfft::test::overlap_units
