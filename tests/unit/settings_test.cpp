#include "framework/setup/settings.hpp"

#include "tests/support/testing.hpp"

namespace hyfft::test::settings_units {
namespace {

TEST(UnitSettings, APlansOptionBeatsTheContextsWhichBeatsTheEnvironment) {
  EXPECT_EQ(resolve({}).streams, 0);
  const Variable streams("HYFFT_STREAMS", "7");
  EXPECT_EQ(resolve({}).streams, 7);
  EXPECT_EQ(resolve({}, {.streams = 3}).streams, 3);
  EXPECT_EQ(resolve({.streams = 2}, {.streams = 3}).streams, 2);
}

TEST(UnitSettings, ValuesAreReadAsPeopleTypeThem) {
  const Variable devices("HYFFT_DEVICES", " 2, 0 ,\t0\r\n");
  const Variable route("HYFFT_MPI_ROUTE", "Staged\r");
  const Variable chunks("HYFFT_CHUNKS", " AUTO ");
  const Variable streams("HYFFT_STREAMS", "");
  const Variable timeout("HYFFT_TIMEOUT", "2.5 ");
  const Variable trace("HYFFT_TRACE", "My Trace.json\r");
  const Settings settings = resolve({});
  EXPECT_EQ(settings.devices, (std::vector{Device::cuda(2), Device::cuda(0), Device::cuda(0)}));
  EXPECT_EQ(settings.mpi_route, MpiRoute::staged);
  EXPECT_EQ(settings.chunks, 0);
  EXPECT_EQ(settings.streams, 0);
  EXPECT_EQ(settings.timeout, 2.5);
  EXPECT_EQ(settings.trace, "My Trace.json");
  const Variable no_timeout("HYFFT_TIMEOUT", "0.0");
  EXPECT_EQ(resolve({}).timeout, 0);
}

TEST(UnitSettings, ABadValueIsAnErrorThatListsTheValidOnes) {
  const std::vector<std::array<std::string, 3>> bad{
      {"HYFFT_STREAMS", "-1", "1 to 32"},         {"HYFFT_STREAMS", "33", "1 to 32"},
      {"HYFFT_STREAMS", "4x", "1 to 32"},         {"HYFFT_STREAMS", "99999999999999999999", "1 to 32"},
      {"HYFFT_CHUNKS", "-1", "auto, or 1 to 64"}, {"HYFFT_PEER", "on", "auto, store, copy, off"},
      {"HYFFT_TIMEOUT", "nan", "off, or"},        {"HYFFT_TIMEOUT", "1,5", "off, or"},
      {"HYFFT_DEVICES", "0,,1", "0,1,2,3"},       {"HYFFT_DEVICES", "gpu0", "host,host"},
      {"HYFFT_LOG", "debug", "off, warn, info"},  {"HYFFT_TRACE", "On", "a path"},
      {"HYFFT_CACHE_DIR", "0", "a path"},         {"HYFFT_CACHE_DIR", "~/kernels", "$HOME"}};
  for (const auto& [name, value, valid] : bad) {
    const Variable variable(name, value);
    const std::string error = error_of([] { resolve({}); });
    EXPECT_TRUE(says(error, name));
    EXPECT_TRUE(says(error, value));
    EXPECT_TRUE(says(error, valid));
  }
  EXPECT_TRUE(
      says(error_of([] { resolve({.streams = 40}); }), "the option that stands for HYFFT_STREAMS is '40'"));
}

// Saved tunings are found by these names and values, in this order.
TEST(UnitSettings, TheTunedOnesStayTheSame) {
  std::string names;
  for (const auto& [name, value] : list_tuned_settings(Settings{})) {
    names += name + ' ';
    EXPECT_EQ(value, "auto") << name;
  }
  EXPECT_EQ(names, "streams chunks peer ipc_ranks mpi_route exchange kernels ");
}

TEST(UnitSettings, AnUnknownNameIsAWarning) {
  const Variable known("HYFFT_STREAMS", "2");
  const Variable of_cmake("HYFFT_ROOT", "/opt/hyfft");
  EXPECT_TRUE(warn_about_unknown_variables().empty());
  const Variable mistyped("HYFFT_STREAM", "2");
  ASSERT_EQ(warn_about_unknown_variables().size(), 1);
  EXPECT_TRUE(says(warn_about_unknown_variables()[0], "HYFFT_STREAM is not a setting"));
}

}  // namespace
}  // namespace hyfft::test::settings_units
