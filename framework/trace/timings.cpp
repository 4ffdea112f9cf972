#include "framework/trace/timings.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace hyfft::engine {
namespace {

using Json = nlohmann::ordered_json;
using planner::Phase;
using Work = Span::Work;
using Spans = std::vector<const Span*>;

constexpr std::array<std::pair<const char*, Index LinkBytes::*>, 5> links{{{"device", &LinkBytes::device},
                                                                           {"peer", &LinkBytes::peer},
                                                                           {"fused", &LinkBytes::fused},
                                                                           {"host", &LinkBytes::host},
                                                                           {"network", &LinkBytes::network}}};

constexpr std::array<std::pair<const char*, Work>, 3> works{
    {{"transform_seconds", Work::transform}, {"copy_seconds", Work::copy}, {"message_seconds", Work::send}}};

constexpr std::array<std::pair<const char*, Phase>, 5> phases{{{"spread", Phase::spread},
                                                               {"halo_add", Phase::halo_add},
                                                               {"solve", Phase::solve},
                                                               {"halo_fill", Phase::halo_fill},
                                                               {"gather", Phase::gather}}};

/// The total time for which at least one span of those kinds was running. `spans` are sorted by when they
/// begin.
double cover(const Spans& spans, std::initializer_list<Work> kinds) {
  double seconds = 0;
  double reached = std::numeric_limits<double>::lowest();
  for (const Span* span : spans) {
    if (span->end <= reached || std::ranges::count(kinds, span->work) == 0) continue;
    seconds += span->end - std::max(span->begin, reached);
    reached = span->end;
  }
  return seconds;
}

/// For each part, its own kernels and all of the rank's messages, since it may wait for any of them.
std::vector<Spans> share_among_parts(std::span<const Span> spans) {
  std::set<int> parts;
  for (const Span& span : spans) parts.insert(span.part);
  std::vector<Spans> shares;
  for (const int part : parts) {
    Spans& share = shares.emplace_back();
    for (const Span& span : spans) {
      if (span.part == part || span.work == Work::send || span.work == Work::receive) share.push_back(&span);
    }
    std::ranges::sort(share, {}, &Span::begin);
  }
  return shares;
}

template <class Number>
void keep_most(Json& most, Number value) {
  if (most.is_null() || most.get<Number>() < value) most = value;
}

template <class Number>
void add(Json& sum, Number value) {
  sum = sum.is_null() ? value : sum.get<Number>() + value;
}

Json time_stages(std::span<const Span> spans, const std::vector<Spans>& shares) {
  Json stages = Json::array();
  for (int stage = 0; !spans.empty() && stage <= std::ranges::max(spans, {}, &Span::stage).stage; ++stage) {
    for (Spans share : shares) {
      std::erase_if(share, [&](const Span* span) {
        return span->stage != stage || (span->phase != Phase::none && span->phase != Phase::solve);
      });
      for (const auto& [key, work] : works) keep_most(stages[stage][key], cover(share, {work}));
    }
  }
  return stages;
}

// A phase lasts from its first step to its last, not counting receives, which are posted early.
Json time_phases(const std::vector<Spans>& shares) {
  Json seconds;
  for (const auto& [key, phase] : phases) {
    seconds[key] = 0.0;
    for (Spans share : shares) {
      std::erase_if(share,
                    [&](const Span* span) { return span->phase != phase || span->work == Work::receive; });
      if (!share.empty())
        keep_most(seconds[key], std::ranges::max(share, {}, &Span::end)->end - share.front()->begin);
    }
  }
  return seconds;
}

// A receive is posted long before its data is sent. So only sends and copies count as communication that a
// transform hides. While a part is not transforming, the time that it waits for receives counts as exposed
// too.
Json time_exchange(const std::vector<Spans>& shares) {
  double hidden = 0;
  double exposed = 0;
  for (const Spans& share : shares) {
    const double computing = cover(share, {Work::transform});
    hidden += computing + cover(share, {Work::copy, Work::send}) -
              cover(share, {Work::transform, Work::copy, Work::send});
    exposed += cover(share, {Work::transform, Work::copy, Work::send, Work::receive}) - computing;
  }
  return {{"parts", shares.size()}, {"hidden", std::max(hidden, 0.0)}, {"exposed", std::max(exposed, 0.0)}};
}

Json summarise_stages(const std::vector<Json>& ranks) {
  Json stages = Json::array();
  for (const Json& rank : ranks) {
    for (std::size_t stage = 0; stage < rank["stages"].size(); ++stage) {
      for (const auto& [key, work] : works)
        keep_most(stages[stage][key], rank["stages"][stage][key].get<double>());
    }
  }
  return stages;
}

Json summarise_exchange(const std::vector<Json>& ranks) {
  const auto sum = [&](const char* key) {
    double all = 0;
    for (const Json& rank : ranks) all += rank["exchange"][key].get<double>();
    return all;
  };
  const double parts = std::max(sum("parts"), 1.0);
  const double hidden = sum("hidden") / parts;
  const double exposed = sum("exposed") / parts;
  return {{"hidden_seconds", hidden},
          {"exposed_seconds", exposed},
          {"hidden_fraction", hidden + exposed > 0 ? Json(hidden / (hidden + exposed)) : Json()}};
}

Json list_pairs(const std::vector<Json>& ranks) {
  if (std::ssize(ranks) > most_ranks_with_pairs) return nullptr;
  Json pairs = Json::array();
  for (std::size_t from = 0; from < ranks.size(); ++from) {
    for (const Json& sent : ranks[from]["sent"]) pairs.push_back({from, sent[0], sent[1]});
  }
  return pairs;
}

}  // namespace

std::string digest(std::span<const Span> spans, int ranks) {
  const std::vector<Spans> shares = share_among_parts(spans);
  Json json{{"seconds", 0.0}, {"stages", time_stages(spans, shares)}, {"exchange", time_exchange(shares)}};
  if (!spans.empty())
    json["seconds"] =
        std::ranges::max(spans, {}, &Span::end).end - std::ranges::min(spans, {}, &Span::begin).begin;
  for (const auto& [key, link] : links) {
    Index bytes = 0;
    for (const Span& span : spans) bytes += span.moved.*link;
    json["bytes"][key] = bytes;
  }
  if (std::ranges::any_of(spans, [](const Span& span) { return span.phase != Phase::none; }))
    json["phases"] = time_phases(shares);
  std::map<int, Index> sent;
  for (const Span& span : spans) {
    if (span.work == Work::send && ranks <= most_ranks_with_pairs) sent[span.peer] += span.moved.network;
  }
  json["sent"] = sent;
  return json.dump();
}

std::string summarise(const std::vector<std::string>& digests) {
  std::vector<Json> ranks;
  ranks.reserve(digests.size());
  for (const std::string& text : digests) ranks.push_back(Json::parse(text));

  Json json{{"seconds", 0.0}, {"stages", summarise_stages(ranks)}};
  for (const Json& rank : ranks) {
    keep_most(json["seconds"], rank["seconds"].get<double>());
    for (const auto& [key, phase] : phases) {
      if (rank.contains("phases")) keep_most(json["phase_seconds"][key], rank["phases"][key].get<double>());
    }
    for (const auto& [key, link] : links) {
      add(json["bytes"][key], rank["bytes"][key].get<Index>());
      keep_most(json["busiest_rank_bytes"][key], rank["bytes"][key].get<Index>());
    }
  }
  json.update(summarise_exchange(ranks));
  json["network_pairs"] = list_pairs(ranks);
  return json.dump();
}

}  // namespace hyfft::engine
