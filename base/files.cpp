#include "base/files.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <tuple>

#include "base/fail.hpp"

namespace hyfft {
namespace {

using FileStatus = struct stat;

void require_system_call(bool succeeded) {
  if (!succeeded) throw Error(std::generic_category().message(errno));
}

bool is_open_as(int descriptor, const FileStatus& file) {
  FileStatus opened{};
  return fstat(descriptor, &opened) == 0 && opened.st_dev == file.st_dev && opened.st_ino == file.st_ino;
}

/// Returns nothing if the file does not exist yet. Throws if it exists and must not be replaced.
std::optional<FileStatus> status_of_replaced(const std::filesystem::path& path) {
  FileStatus file{};
  if (stat(path.c_str(), &file) != 0) {
    require_system_call(errno == ENOENT);
    return std::nullopt;
  }
  if (!S_ISREG(file.st_mode)) fail("it exists and is not a plain file");
  // Check the mode here, since the system lets root write to any file, and lets anybody rename over one.
  if ((file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) fail("it is write-protected");
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    require_system_call(errno == EACCES);
    fail("it is write-protected");
  }
  if (is_open_as(STDOUT_FILENO, file) || is_open_as(STDERR_FILENO, file))
    fail("it is the file that stdout or stderr goes to");
  return file;
}

// Failures are ignored: only root can change a file's owner, and some file systems have no owners, modes or
// access control lists.
void copy_permissions(const std::filesystem::path& from, const FileStatus& status, int to) {
  if (fchown(to, status.st_uid, status.st_gid) != 0)
    std::ignore = fchown(to, static_cast<uid_t>(-1), status.st_gid);
  fchmod(to, status.st_mode & ALLPERMS);
  constexpr const char* attribute = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t bytes = getxattr(from.c_str(), attribute, list.data(), list.size()); bytes > 0)
    fsetxattr(to, attribute, list.data(), bytes, 0);
}

std::string path_of_descriptor(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

bool link_descriptor(int descriptor, const std::filesystem::path& path) {
  return linkat(AT_FDCWD, path_of_descriptor(descriptor).c_str(), AT_FDCWD, path.c_str(),
                AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string text(most_bytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  require_system_call(file.is_open() && !file.bad());
  text.resize(file.gcount());
  if (text.size() > most_bytes) fail("it is longer than the limit of {} bytes", most_bytes);
  return text;
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  DraftFile draft(path);
  write_at(draft.descriptor(), text, 0);
  draft.commit();
}

void write_at(int descriptor, std::string_view bytes, std::int64_t offset) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    require_system_call(written > 0);
    bytes.remove_prefix(written);
    offset += written;
  }
}

std::filesystem::path follow_links(const std::filesystem::path& path) try {
  constexpr int most_links = 40;  // as in Linux
  std::filesystem::path target = absolute(path);
  for (int links = 0; is_symlink(target); ++links) {
    if (links == most_links) throw Error(std::generic_category().message(ELOOP));
    target = target.parent_path() / read_symlink(target);
  }
  return canonical(target.parent_path()) / target.filename();
} catch (const std::filesystem::filesystem_error& error) {
  throw Error(error.code().message());
}

DraftFile::DraftFile(const std::filesystem::path& path, Named named) {
  const mode_t mode = status_of_replaced(path) ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  target_ = follow_links(path);
  if (named == Named::if_unavoidable && access("/proc/self/fd", F_OK) == 0)
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor_ >= 0) return;
  const std::filesystem::path& name = name_.emplace(target_.parent_path()).path();
  descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  require_system_call(descriptor_ >= 0);
}

DraftFile::~DraftFile() { close(descriptor_); }

std::filesystem::path DraftFile::path() const {
  if (name_) return name_->path();
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

void DraftFile::commit() {
  if (const std::optional replaced = status_of_replaced(target_))
    copy_permissions(target_, *replaced, descriptor_);
  require_system_call(fsync(descriptor_) == 0);
  if (!name_) {
    if (link_descriptor(descriptor_, target_)) return;
    // Only renaming replaces a file in one step.
    require_system_call(errno == EEXIST &&
                        link_descriptor(descriptor_, name_.emplace(target_.parent_path()).path()));
  }
  require_system_call(rename(name_.value().path().c_str(), target_.c_str()) == 0);
  name_.reset();
}

}  // namespace hyfft
