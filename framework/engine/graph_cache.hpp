// Keeps hyfft's own graphs of whole calls. A graph has its arguments built in, so there is one for each set
// of arguments that has been seen twice lately. A caller who keeps bringing new arrays gets plain launches,
// and pays for no graph.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "framework/engine/program.hpp"

namespace hyfft::engine {

class GraphCache {
 public:
  /// Returns a graph of the call, or null if it is not worth one.
  using Build = std::function<std::unique_ptr<Kernel>()>;

  /// Makes room for the arguments of any call of the program.
  explicit GraphCache(const Program& program);

  /// The graph for the arguments that the program was last bound to, or null if the call should do without.
  [[nodiscard]] Kernel* find(const Program& program, const Build& build);

 private:
  struct Entry {
    std::vector<Index> arguments;
    std::unique_ptr<Kernel> graph;
    std::uint64_t last_use = 0;
    std::uint64_t uses = 0;
  };

  static constexpr std::size_t most_entries = 8;
  static constexpr int most_evictions = 32;  // of graphs that have not paid for being built
  static constexpr std::uint64_t uses_that_pay = 16;

  std::array<Entry, most_entries> entries_;
  std::vector<Index> arguments_;
  std::uint64_t uses_ = 0;
  int evictions_ = 0;
  bool is_worth_it_ = true;
};

}  // namespace hyfft::engine
