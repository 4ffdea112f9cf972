#include "framework/engine/graph_cache.hpp"

#include <algorithm>

namespace hyfft::engine {

GraphCache::GraphCache(const Program& program) {
  program.list_arguments(arguments_);
  for (Entry& entry : entries_) entry.arguments.reserve(arguments_.size());
}

Kernel* GraphCache::find(const Program& program, const Build& build) {
  if (!is_worth_it_) return nullptr;
  program.list_arguments(arguments_);
  auto* entry = std::ranges::find(entries_, arguments_, &Entry::arguments);
  if (entry == entries_.end()) {
    entry = std::ranges::min_element(entries_, {}, &Entry::last_use);
    if (entry->graph && entry->uses < uses_that_pay && ++evictions_ > most_evictions) is_worth_it_ = false;
    entry->graph.reset();
    entry->uses = 0;
    entry->arguments = arguments_;
  } else if (!entry->graph) {
    entry->graph = build();
    is_worth_it_ = entry->graph != nullptr;
  }
  entry->last_use = ++uses_;
  ++entry->uses;
  return entry->graph.get();
}

}  // namespace hyfft::engine
