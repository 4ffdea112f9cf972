// The queues of a plan's parts: those that stand for the caller's streams, and hyfft's own beside them.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "framework/engine/launcher.hpp"

namespace hyfft::engine {

/// After a failure. Once it returns, none of the work in the queues runs any more.
void cancel_all(std::span<const std::unique_ptr<Queue>> queues) noexcept;

/// A queue for each part and stream, with the ownership of those that were made for it.
struct QueueSet {
  std::vector<std::unique_ptr<Queue>> owned{};
  QueueTable table{};
  std::vector<Queue*> first{};  ///< each part's stream 0

  /// Adds the next part, with `queue` for all of its streams.
  void add_part(Queue& queue, int streams);
  Queue& keep(std::unique_ptr<Queue> queue) { return *owned.emplace_back(std::move(queue)); }
};

class PartQueues {
 public:
  /// The last `helpers` parts hold none of the caller's arrays, and need not be given a stream.
  PartQueues(const Parts& parts, const std::deque<Program>& programs, int streams, int helpers);

  /// Makes room for any call of the programs.
  void reserve(const std::deque<Program>& programs, int parts_in_group);

  /// Takes one stream for each part.
  void follow(std::span<const Stream> streams);
  /// The queues of the parts for which the caller gave a stream, which come first.
  [[nodiscard]] std::span<Queue* const> given() const { return std::span(plain_.first).first(given_); }

  /// For steps that are launched one by one.
  [[nodiscard]] const QueueSet& plain() const { return plain_; }
  /// For a call that the caller captures. A stream stays in a capture until that ends, and other calls could
  /// not use it meanwhile. So each part has only one, which is the caller's or else a new one.
  [[nodiscard]] QueueSet for_capture() const;
  /// For a graph that is built from nodes.
  [[nodiscard]] QueueSet for_graph(GraphBuilder& builder) const;

  void cancel() const noexcept { cancel_all(plain_.owned); }

 private:
  const Parts& parts_;
  int streams_;
  std::size_t named_;  // the parts that are no helpers
  std::size_t given_;
  QueueSet plain_;
};

}  // namespace hyfft::engine
