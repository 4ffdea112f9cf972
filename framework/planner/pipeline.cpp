#include "framework/planner/pipeline.hpp"

#include <algorithm>
#include <deque>

#include "framework/planner/chunk_exchange.hpp"
#include "framework/planner/tiles.hpp"

namespace hyfft::planner {
namespace {

// Adds the steps of a cut stage, and of the exchanges with the stages `before` and `after` it, if any.
// Incoming chunks are started ahead of the one being transformed, and outgoing ones are waited for only when
// their memory is needed again. So a part's steps can be enqueued in order, and the links still stay busy.
void add_cut_stage(Builder& builder, const Tiles* before, Tiles& stage, const Tiles* after) {
  const int chunks = stage.stage().chunks;
  ExchangePattern sources;
  ExchangePattern targets;
  if (before != nullptr) sources = find_pattern(builder, before->stage(), stage.stage());
  if (after != nullptr) targets = find_pattern(builder, stage.stage(), after->stage());
  std::deque<ChunkExchange> incoming;
  std::deque<ChunkExchange> outgoing;
  for (int chunk = 0, called = 0; chunk < chunks; ++chunk) {
    if (before != nullptr) {
      for (; called < std::min(chunk + chunks_in_flight, chunks); ++called)
        incoming.emplace_back(builder, *before, stage, sources, called).depart();
      incoming[chunk].arrive();
    }
    if (after != nullptr) {
      if (chunk >= chunks_in_flight) outgoing[chunk - chunks_in_flight].arrive();
      outgoing.emplace_back(builder, stage, *after, targets, chunk);
    }
    stage.add_steps(chunk, before != nullptr ? &incoming[chunk].pieces() : nullptr,
                    after != nullptr ? &outgoing[chunk].pieces() : nullptr);
    if (after != nullptr) outgoing[chunk].depart();
  }
  for (int chunk = std::max(chunks - chunks_in_flight, 0); chunk < std::ssize(outgoing); ++chunk)
    outgoing[chunk].arrive();
}

}  // namespace

void add_pipeline(Builder& builder, const Pipeline& pipeline) {
  std::deque<Tiles> stages;
  for (int index = 0; index < std::ssize(pipeline.decomposition.stages); ++index)
    stages.emplace_back(builder, pipeline, index);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (stages[i].stage().is_cut) {
      add_cut_stage(builder, i > 0 ? &stages[i - 1] : nullptr, stages[i],
                    i + 1 < stages.size() ? &stages[i + 1] : nullptr);
    } else {
      stages[i].add_steps(0);
    }
  }
}

}  // namespace hyfft::planner
