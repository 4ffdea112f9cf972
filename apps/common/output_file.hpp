// A file that the program writes. It gets its name only once it is complete.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "apps/common/file.hpp"
#include "base/files.hpp"

namespace app {

class OutputFile {
 public:
  enum class Writers { root, all_ranks };

  /// Collective. Throws on all ranks, naming the file, if a writer cannot write there.
  OutputFile(std::string path, Writers writers);

  void write(std::string_view bytes, Index offset) const;

  /// Collective. Puts the new contents in place. Without this call, any old file stays as it was.
  void finish();

 private:
  /// Collective. Returns the path by which other ranks may open it.
  std::string start_draft(hyfft::DraftFile::Named named);
  void naming_the_file(const std::function<void()>& work) const;

  std::string path_;
  std::optional<hyfft::DraftFile> draft_;  // on rank 0
  std::optional<File> opened_;             // the same draft, on the other writers
};

}  // namespace app
