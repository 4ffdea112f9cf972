// What timing found for one problem on one machine, kept for later runs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "framework/tuning/coordinate_descent.hpp"

namespace hyfft::tuning {

/// What a finding holds for. Files are found by these texts, so a release may only add to them, and only for
/// what could not be asked before.
struct Key {
  std::string problem;
  std::string machine;
  std::string settings;
};

struct Entry {
  TuningResult result{};
  double limit_seconds = 0;  ///< that the search had
};

std::filesystem::path path_of(const std::filesystem::path& cache_dir, const Key& key);

/// They throw an Error with the bare cause. Text for another key is an error too.
Entry parse_entry(std::string_view text, const Key& key);
void write_entry(const std::filesystem::path& path, const Key& key, const Entry& entry);

}  // namespace hyfft::tuning
