// How hyfft reads small files, and how it writes every file. The program compiles this too, so it uses
// nothing else of the library. Each function throws an Error with the bare cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/temporary_name.hpp"

namespace hyfft {

/// Throws if the file is longer than that.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// Through a `DraftFile`.
void write_file(const std::filesystem::path& path, std::string_view text);

/// Writes all of `bytes` to an open file.
void write_at(int descriptor, std::string_view bytes, std::int64_t offset);

/// The absolute path of the file that writing to `path` would make or replace.
std::filesystem::path follow_links(const std::filesystem::path& path);

/// A file's new contents, which take its place only once they are whole. Where the file system allows it, the
/// draft has no name until then, so that nothing stays behind however the process ends.
class DraftFile {
 public:
  /// Only a draft with a name can be opened from another node.
  enum class Named { if_unavoidable, always };

  /// Follows links. Refuses a file that is write-protected, and whatever is not a plain file.
  explicit DraftFile(const std::filesystem::path& path, Named named = Named::if_unavoidable);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// The path by which other processes can open the draft.
  [[nodiscard]] std::filesystem::path path() const;

  /// Makes it the file, with the permissions of any that it replaces. A reader sees the old one or the new.
  void commit();

 private:
  std::filesystem::path target_;
  std::optional<TemporaryName> name_;
  int descriptor_ = -1;
};

}  // namespace hyfft
