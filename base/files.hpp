// Reads small files, and writes files atomically. The program compiles this too, so it uses nothing else of
// the library. Each function throws an Error that gives only the cause, to which the caller adds the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/temporary_name.hpp"

namespace hyfft {

/// Throws if the file is longer than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// Creates or replaces the file atomically, through a `DraftFile`.
void write_file(const std::filesystem::path& path, std::string_view text);

/// Writes all of `bytes` to an open file.
void write_at(int descriptor, std::string_view bytes, std::int64_t offset);

/// The absolute path of the file that writing to `path` would make or replace.
std::filesystem::path follow_links(const std::filesystem::path& path);

/// A temporary file with a file's new contents, which replaces that file only once it is complete. Where the
/// file system allows it, the draft has no name until then, so nothing is left behind however the process
/// ends.
class DraftFile {
 public:
  /// Only a draft with a name can be opened from another node.
  enum class Named { if_unavoidable, always };

  /// Follows symbolic links. Throws if `path` is write-protected, or is anything but a regular file.
  explicit DraftFile(const std::filesystem::path& path, Named named = Named::if_unavoidable);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// The path by which other processes can open the draft.
  [[nodiscard]] std::filesystem::path path() const;

  /// Puts the draft in the file's place, with the permissions of the file that it replaces, if any. A reader
  /// sees either the old contents or the new.
  void commit();

 private:
  std::filesystem::path target_;
  std::optional<TemporaryName> name_;
  int descriptor_ = -1;
};

}  // namespace hyfft
