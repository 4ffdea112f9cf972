// The summary of a call, from invented spans.
#include "framework/trace/timings.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace hyfft::engine {
namespace {

using nlohmann::json;
using enum Span::Work;

json timings_of(const std::vector<std::vector<Span>>& by_rank) {
  std::vector<std::string> digests;
  digests.reserve(by_rank.size());
  for (const std::vector<Span>& spans : by_rank)
    digests.push_back(digest(spans, static_cast<int>(by_rank.size())));
  return json::parse(summarise(digests));
}

Span sent(int peer, Index bytes) { return {.work = send, .peer = peer, .moved = {.network = bytes}}; }

TEST(UnitTimings, AStageTakesAsLongAsOnItsSlowestPart) {
  const json timings = timings_of({{{.work = transform, .begin = 100, .end = 102},
                                    {.work = transform, .begin = 105, .end = 106},
                                    {.work = transform, .part = 1, .begin = 100, .end = 102},
                                    {.work = copy, .stage = 2, .begin = 107, .end = 110},
                                    {.work = copy, .stage = 2, .begin = 106, .end = 109}},
                                   {},
                                   {{.work = transform, .begin = 0, .end = 1},
                                    {.work = receive, .begin = 0, .end = 11},
                                    {.work = send, .begin = 1, .end = 7},
                                    {.work = send, .part = 1, .begin = 2, .end = 3}}});
  EXPECT_EQ(timings["seconds"], 11);  // the ranks' clocks need not agree
  EXPECT_EQ(timings["stages"], json::parse(R"([
      {"transform_seconds": 3, "copy_seconds": 0, "message_seconds": 6},
      {"transform_seconds": 0, "copy_seconds": 0, "message_seconds": 0},
      {"transform_seconds": 0, "copy_seconds": 4, "message_seconds": 0}])"));
}

TEST(UnitTimings, OnlyWhatMovesDuringATransformIsHidden) {
  const std::vector<Span> overlapping{
      {.work = receive, .begin = 0, .end = 12},  {.work = transform, .begin = 0, .end = 4},
      {.work = transform, .begin = 4, .end = 8}, {.work = copy, .begin = 5, .end = 7},
      {.work = send, .begin = 6, .end = 10},     {.work = copy, .begin = 12, .end = 13}};
  const json timings = timings_of({overlapping});
  EXPECT_EQ(timings["hidden_seconds"], 3);
  EXPECT_EQ(timings["exposed_seconds"], 5);
  EXPECT_EQ(timings["hidden_fraction"], 3.0 / 8);

  const json apart = timings_of(
      {{{.work = transform, .begin = 0, .end = 4}, {.work = copy, .part = 1, .begin = 0, .end = 4}}});
  EXPECT_EQ(apart["hidden_fraction"], 0);  // another part's computing hides nothing
  EXPECT_EQ(apart["exposed_seconds"], 2);

  const json fused = timings_of({{{.work = transform, .moved = {.peer = 8, .fused = 8}, .end = 1}}});
  EXPECT_TRUE(fused["hidden_fraction"].is_null());
}

TEST(UnitTimings, BytesAreAddedUpByLinkAndByPair) {
  const json timings = timings_of({{sent(1, 10), sent(2, 5), sent(1, 20), {.moved = {.peer = 7, .fused = 4}}},
                                   {sent(0, 1), {.work = copy, .moved = {.device = 2, .peer = 9, .host = 3}}},
                                   {}});
  EXPECT_EQ(timings["bytes"],
            json({{"device", 2}, {"peer", 16}, {"fused", 4}, {"host", 3}, {"network", 36}}));
  EXPECT_EQ(timings["busiest_rank_bytes"],
            json({{"device", 2}, {"peer", 9}, {"fused", 4}, {"host", 3}, {"network", 35}}));
  EXPECT_EQ(timings["network_pairs"], json::parse("[[0, 1, 30], [0, 2, 5], [1, 0, 1]]"));

  const json many = timings_of(std::vector(most_ranks_with_pairs + 1, std::vector{sent(0, 1)}));
  EXPECT_EQ(many["bytes"]["network"], most_ranks_with_pairs + 1);
  EXPECT_TRUE(many["network_pairs"].is_null());
}

}  // namespace
}  // namespace hyfft::engine
