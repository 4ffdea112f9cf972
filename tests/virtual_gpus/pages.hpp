// The pages of GPU memory. They lie in a file that other processes can map, and each is mapped twice: at its
// device address, which faults unless a kernel has been let in, and at an address that copies use.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>

namespace virtual_gpus {

/// A place in the file of some process.
struct FilePlace {
  pid_t process;
  int file;
  off_t offset;
};

/// The descriptor by which this process reaches that file, or a negative number if the owner has ended.
int open_file(const FilePlace& place);

/// What all processes know of an allocation.
struct SharedState {
  std::atomic<bool> is_allocated;
  std::atomic<int> importers;
};

/// Device addresses are never used twice, and those on both sides of the pages always fault.
class Pages {
 public:
  /// Allocates. The data are aligned as `cudaMalloc` promises, and end as close to a page's end as they can.
  explicit Pages(std::size_t bytes);
  /// Maps those of another process.
  Pages(std::size_t bytes, const FilePlace& place);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] const FilePlace& place() const { return place_; }
  [[nodiscard]] FilePlace place_of(const void* pointer) const;
  [[nodiscard]] SharedState& shared_state() const;

  void admit_kernel(bool loses_stores) const;
  void shut_out_kernels() const;

 private:
  void map(std::byte* address, std::size_t skipped, int protection, int flags) const;

  std::size_t length_;  // with a first page, which holds the shared state
  std::byte* first_;
  std::byte* data_;
  FilePlace place_;
  mutable bool is_private_ = false;
};

bool is_device_address(const void* pointer);
/// Where the host can reach the same bytes. Any other pointer is returned as it is.
std::byte* host_address_of(const void* pointer);

}  // namespace virtual_gpus
