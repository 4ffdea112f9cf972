// What timing found for one problem on one machine, kept for later runs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "framework/tuning/coordinate_descent.hpp"

namespace hyfft::tuning {

/// What a tuning is valid for. Files are found by these texts, so a release may only add to them, and only
/// for problems and settings that earlier releases could not express.
struct Key {
  std::string problem;
  std::string machine;
  std::string settings;
};

struct Entry {
  TuningResult result{};
  double limit_seconds = 0;  ///< the time limit of the search
};

std::filesystem::path path_of(const std::filesystem::path& cache_dir, const Key& key);

/// Both throw an Error that has only the cause. Text for another key is an error too.
Entry parse_entry(std::string_view text, const Key& key);
void write_entry(const std::filesystem::path& path, const Key& key, const Entry& entry);

}  // namespace hyfft::tuning
