// Preloaded, it hides other processes' open files, as they are hidden from a rank on another node.
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string_view>

extern "C" int stat(const char* path, struct stat* status) noexcept {
  const std::string_view name = path;
  if (!name.starts_with("/proc/") || name.find("/fd/") == std::string_view::npos)
    return fstatat(AT_FDCWD, path, status, 0);
  errno = ENOENT;
  return -1;
}
