// A name for a temporary file that does not outlive the process.
#pragma once

#include <filesystem>

namespace hyfft {

/// The file with this name is removed when the object is destroyed, when the process exits, and when a signal
/// ends the process. To that end, while any such object exists, a handler is installed for the fatal signals
/// that the program has left at their default action.
class TemporaryName {
 public:
  /// `folder` is an absolute path.
  explicit TemporaryName(const std::filesystem::path& folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The name's node in the list that the signal handler reads.
  struct ListNode;

 private:
  std::filesystem::path path_;
  ListNode* entry_;
};

}  // namespace hyfft
