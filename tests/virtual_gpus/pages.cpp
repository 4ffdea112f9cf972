#include "tests/virtual_gpus/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

constexpr std::size_t span = std::size_t{1} << 40;  // of device addresses; the host's addresses follow them
constexpr std::size_t alignment = 256;

std::atomic<std::byte*> first_address = nullptr;
std::size_t used_bytes = 0;
int own_file = -1;

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }
std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

std::byte* reserve(std::byte* address, std::size_t bytes) {
  const int fixed = address == nullptr ? 0 : MAP_FIXED;
  void* reserved =
      mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | fixed, -1, 0);
  enforce(reserved != MAP_FAILED, "the system has no address space for them");
  return static_cast<std::byte*>(reserved);
}

std::byte* take_addresses(std::size_t bytes) {
  if (first_address == nullptr) {
    own_file = memfd_create("virtual GPUs", MFD_CLOEXEC);
    enforce(ftruncate(own_file, span) == 0, "the system has no file for their memory");
    first_address = reserve(nullptr, 2 * span);
  }
  enforce(used_bytes + bytes < span, "all device addresses have been used");
  return first_address + std::exchange(used_bytes, used_bytes + bytes);
}

}  // namespace

int open_file(const FilePlace& place) {
  static auto& files = make_immortal<std::map<std::pair<pid_t, int>, int>>();
  if (place.process == getpid()) return place.file;
  const auto [entry, is_new] = files.try_emplace({place.process, place.file});
  if (is_new)
    entry->second =
        open(fmt::format("/proc/{}/fd/{}", place.process, place.file).c_str(), O_RDWR | O_CLOEXEC);
  return entry->second;
}

Pages::Pages(std::size_t bytes) : Pages(bytes, {}) {}

Pages::Pages(std::size_t bytes, const FilePlace& place)
    : length_(page_bytes() + round_up(bytes, page_bytes())),
      first_(take_addresses(length_)),
      data_(first_ + length_ - round_up(bytes, alignment)),
      place_(place.process != 0 ? place : FilePlace{getpid(), own_file, first_ - first_address}) {
  map(first_, page_bytes(), PROT_NONE, MAP_SHARED);
  map(first_ + span, 0, PROT_READ | PROT_WRITE, MAP_SHARED);
}

Pages::~Pages() {
  if (place_.process == getpid()) madvise(first_ + span, length_, MADV_REMOVE);
  reserve(first_, length_);
  reserve(first_ + span, length_);
}

void Pages::map(std::byte* address, std::size_t skipped, int protection, int flags) const {
  enforce(mmap(address + skipped, length_ - skipped, protection, flags | MAP_FIXED, open_file(place_),
               place_.offset + static_cast<off_t>(skipped)) != MAP_FAILED,
          "their memory cannot be mapped");
}

FilePlace Pages::place_of(const void* pointer) const {
  return {place_.process, place_.file, place_.offset + (static_cast<const std::byte*>(pointer) - first_)};
}

SharedState& Pages::shared_state() const { return *reinterpret_cast<SharedState*>(first_ + span); }

// Stores into a private mapping never reach the file.
void Pages::admit_kernel(bool loses_stores) const {
  is_private_ = loses_stores;
  if (is_private_) {
    map(first_, page_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE);
  } else {
    mprotect(first_ + page_bytes(), length_ - page_bytes(), PROT_READ | PROT_WRITE);
  }
}

void Pages::shut_out_kernels() const {
  if (is_private_) {
    map(first_, page_bytes(), PROT_NONE, MAP_SHARED);
  } else {
    mprotect(first_ + page_bytes(), length_ - page_bytes(), PROT_NONE);
  }
}

bool is_device_address(const void* pointer) {
  const std::byte* first = first_address;
  return first != nullptr && pointer >= first && pointer < first + span;
}

std::byte* host_address_of(const void* pointer) {
  return static_cast<std::byte*>(const_cast<void*>(pointer)) + (is_device_address(pointer) ? span : 0);
}

}  // namespace virtual_gpus
