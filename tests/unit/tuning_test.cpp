#include <omp.h>

#include <cmath>
#include <set>

#include "base/files.hpp"
#include "framework/tuning/tuning_file.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::tuning_units {
namespace {

using tuning::Choice;

std::vector<tuning::TuningParameter> invent_parameters() {
  tuning::TuningParameter scale{
      .alternatives = {}, .start = [](const Choice& choice) {
        return choice.contains("chunks") ? std::ilogb(std::stod(choice.at("chunks"))) : 1;
      }};
  for (const char* chunks : {"1", "2", "4", "8", "16", "32"})
    scale.alternatives.push_back({{"chunks", chunks}});
  return {scale, {{{{"peer", "copy"}}, {{"peer", "off"}}}}};
}

TEST(UnitTuning, CoordinateDescentFollowsParametersThatDependOnEachOther) {
  std::set<Choice> timed;
  const auto time = [&](Choice choice) {
    EXPECT_TRUE(timed.insert(choice).second) << tuning::to_string(choice);
    if (choice["peer"] == "off") return HUGE_VAL;
    const double chunks = choice["chunks"].empty() ? 2 : std::stod(choice["chunks"]);
    return choice["peer"] == "copy" ? 9 + std::abs(std::log2(chunks / 8))
                                    : 11 + 3 * std::abs(std::log2(chunks / 4));
  };
  const tuning::TuningResult result = run_coordinate_descent(invent_parameters(), time, [] { return true; });
  EXPECT_EQ(result.choice, (Choice{{"chunks", "8"}, {"peer", "copy"}}));
  EXPECT_EQ(result.seconds, 9);
  EXPECT_EQ(result.estimate_seconds, 14);
  EXPECT_TRUE(result.is_complete);
  EXPECT_FALSE(timed.contains({{"chunks", "32"}})) << "it lies beyond a clear loss";
}

TEST(UnitTuning, CoordinateDescentStopsWhenTimeIsUpAndIgnoresNoise) {
  int timings = 0;
  const tuning::TuningResult result = run_coordinate_descent(
      invent_parameters(), [&](const Choice& /*choice*/) { return 1 - 0.001 * timings++; },
      [&] { return timings < 3; });
  EXPECT_EQ(timings, 3);
  EXPECT_TRUE(result.choice.empty());
  EXPECT_FALSE(result.is_complete);
}

// As the first release wrote it. It must be found, and read whole, for ever.
constexpr const char* first_name = "8a90939931aa75ad.json";
constexpr std::string_view first_text = R"json({
  "hyfft_tuning": 1,
  "problem": "transform 8x6x10 float, batch 3, parts 2; layouts 77759914116142ab",
  "machine": "1 x (host of 2 threads, host of 2 threads); ranks 922ac47091713fdd",
  "settings": "kernels cufft",
  "chunks": "2",
  "cut": "0",
  "stages": "12:4x6x10 0:8x3x6",
  "streams": "1",
  "seconds": 0.25,
  "estimate_seconds": 0.5,
  "stopped_at_seconds": 30.0
}
)json";

TEST(UnitTuning, AFileOfVersion1IsFoundAndObeyed) {
  const int threads = omp_get_max_threads();
  omp_set_num_threads(2);
  const Folder folder;
  std::filesystem::create_directory(folder.path() / "tuning");
  write_file(folder.path() / "tuning" / first_name, first_text);
  const Context context({Device::host(), Device::host()});
  const Plan<float> plan(
      context,
      {.size = {8, 6, 10}, .field = context.split({8, 6, 10}, {0, 1, 1}), .batch = 3, .computing_parts = 2},
      {.kernels = Kernels::cufft, .effort = Effort::measure, .cache_dir = folder.path()});
  omp_set_num_threads(threads);
  for (const char* words : {"as read from", "axes 1, 2 on 2 parts, boxes up to 4x6x10, in 2 chunks",
                            "up to 1 stream\n", "250000.0 us, and 500000.0 us as estimated"})
    EXPECT_TRUE(says(plan.describe(), words));
}

TEST(UnitTuning, AFileMayBeSavedByAnEditor) {
  const tuning::Key key{"p", "m", "s"};
  const tuning::Entry entry = parse_entry(
      "\xEF\xBB\xBF\r\n{\t\"HYFFT_tuning\": 1,\r\n\"problem\": \"p\", \"machine\": \"m\", \"settings\": "
      "\"s\",\r\n\r\n"
      "\"Chunks\": 4, \"seconds\": 1, \"estimate_seconds\": 2} // ours\r\n",
      key);
  EXPECT_EQ(entry.result.choice, (Choice{{"chunks", "4"}}));
  EXPECT_TRUE(entry.result.is_complete);
}

}  // namespace
}  // namespace hyfft::test::tuning_units
