// A name for a temporary file that does not outlive the process.
#pragma once

#include <filesystem>

namespace hyfft {

/// A file of this name is removed with the object, when the process exits, and when a signal ends the
/// process. For that, signals that the program leaves at their default have a handler while any such object
/// lives.
class TemporaryName {
 public:
  /// `folder` is an absolute path.
  explicit TemporaryName(const std::filesystem::path& folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Its place in the list that the handler reads.
  struct Entry;

 private:
  std::filesystem::path path_;
  Entry* entry_;
};

}  // namespace hyfft
