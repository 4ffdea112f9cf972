// A trace file in the JSON format that Perfetto and Chrome open.
#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "framework/trace/span.hpp"

namespace hyfft::engine {

class Timeline {
 public:
  /// Calls that would go past this many steps are left out.
  static constexpr std::size_t max_spans = 200'000;

  /// All plans of a process that name one path share its timeline. Throws if the path cannot be written.
  static Timeline& open(const std::string& path);

  explicit Timeline(std::string path) : path_(std::move(path)) {}

  void add(const std::vector<std::vector<Span>>& by_rank);

  /// Replaces the file, if there is anything new. A failure is a warning.
  void save() noexcept;

 private:
  [[nodiscard]] std::string to_json() const;

  std::string path_;
  std::mutex mutex_;
  std::vector<std::pair<int, Span>> spans_;  // with their ranks
  bool is_saved_ = true;
};

}  // namespace hyfft::engine
