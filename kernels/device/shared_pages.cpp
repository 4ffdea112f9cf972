#include "kernels/device/shared_pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/fail.hpp"

namespace hyfft {
namespace {

enum Word { process, descriptor, device, inode, length };

void require(bool succeeded) {
  if (!succeeded) fail("host memory cannot be shared: {}", std::generic_category().message(errno));
}

}  // namespace

SharedPages::SharedPages(int file) : file_(file) { require(file >= 0); }

SharedPages::SharedPages(Index bytes, IpcHandle& ipc_handle)
    : SharedPages(memfd_create("hyfft", MFD_CLOEXEC)) {
  struct stat status{};
  require(ftruncate(file_, bytes) == 0 && fstat(file_, &status) == 0);
  map(bytes);
  ipc_handle.words = {static_cast<std::uint64_t>(getpid()), static_cast<std::uint64_t>(file_), status.st_dev,
                      status.st_ino, static_cast<std::uint64_t>(bytes)};
}

SharedPages SharedPages::open(const IpcHandle& ipc_handle) {
  const std::string path =
      fmt::format("/proc/{}/fd/{}", ipc_handle.words[process], ipc_handle.words[descriptor]);
  struct stat status{};
  require(stat(path.c_str(), &status) == 0);
  // In another container, that number is some other process's.
  if (status.st_dev != ipc_handle.words[device] || status.st_ino != ipc_handle.words[inode])
    fail("host memory cannot be shared: the processes do not see each other");
  SharedPages pages(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  pages.map(static_cast<Index>(ipc_handle.words[length]));
  close(std::exchange(pages.file_, -1));
  return pages;
}

SharedPages::SharedPages(SharedPages&& other) noexcept
    : file_(std::exchange(other.file_, -1)),
      data_(std::exchange(other.data_, nullptr)),
      bytes_(other.bytes_) {}

SharedPages::~SharedPages() {
  if (data_ != nullptr) munmap(data_, bytes_);
  if (file_ >= 0) close(file_);
}

void SharedPages::map(Index bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  require(data != MAP_FAILED);
  data_ = static_cast<std::byte*>(data);
  bytes_ = bytes;
}

}  // namespace hyfft
