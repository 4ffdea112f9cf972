#include "apps/common/output_file.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <utility>

#include "apps/common/timeout.hpp"

namespace app {
namespace {

/// Two processes get the same text only if they run under the same Linux kernel, and their paths lead to the
/// same file.
std::string identify_file(const std::string& path) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat file{};
  if (boot.empty() || stat(path.c_str(), &file) != 0) return "";
  return fmt::format("{} {} {}", boot, file.st_dev, file.st_ino);
}

/// Collective. Whether `path` leads to the same file on every rank.
bool is_one_file_on_all_ranks(const std::string& path) {
  const std::string mine = identify_file(path);
  const std::string roots = broadcast(mine);
  int is_same = is_root() || (!mine.empty() && mine == roots) ? 1 : 0;
  with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, &is_same, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD); });
  return is_same != 0;
}

}  // namespace

OutputFile::OutputFile(std::string path, Writers writers) : path_(std::move(path)) {
  std::string draft = start_draft(hyfft::DraftFile::Named::if_unavoidable);
  if (writers == Writers::root) return;
  if (!is_one_file_on_all_ranks(draft)) draft = start_draft(hyfft::DraftFile::Named::always);
  on_all_ranks([&] {
    if (is_root()) return;
    if (!std::filesystem::exists(draft))
      fail("cannot write '{}': this rank does not see rank 0's folder; use a shared file system", path_);
    naming_the_file([&] { opened_.emplace(draft, O_WRONLY); });
  });
}

std::string OutputFile::start_draft(hyfft::DraftFile::Named named) {
  on_all_ranks([&] {
    if (is_root()) naming_the_file([&] { draft_.emplace(path_, named); });
  });
  return broadcast(draft_ ? draft_->path() : "");
}

void OutputFile::write(std::string_view bytes, Index offset) const {
  const int descriptor = draft_ ? draft_->descriptor() : opened_.value().descriptor();
  naming_the_file([&] { hyfft::write_at(descriptor, bytes, offset); });
}

void OutputFile::finish() {
  on_all_ranks([&] {
    if (opened_) naming_the_file([&] { require(fsync(opened_->descriptor()) == 0); });
  });
  on_all_ranks([&] {
    if (draft_) naming_the_file([&] { draft_->commit(); });
  });
}

void OutputFile::naming_the_file(const std::function<void()>& work) const {
  try {
    work();
  } catch (const hyfft::Error& error) {
    fail("cannot write '{}': {}", path_, error.what());
  }
}

}  // namespace app
