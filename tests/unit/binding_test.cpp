#include "comm/topology/topology.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::binding_units {
namespace {

TEST(UnitTopology, PartsOnOneDeviceNeedOneCore) {
  const auto warning = [](const std::vector<Device>& devices) {
    return warn_about_binding({2, 64}, count_distinct(devices)).value_or("none");
  };
  EXPECT_EQ(warning(std::vector(4, Device::cuda(1))), "none");
  EXPECT_EQ(warning(std::vector(4, Device::host())), "none");
  EXPECT_TRUE(says(warning({Device::cuda(1), Device::cuda(0), Device::cuda(1)}), "but needs 3"));
}

}  // namespace
}  // namespace hyfft::test::binding_units
