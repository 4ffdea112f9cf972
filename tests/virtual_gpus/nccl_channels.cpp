#include "tests/virtual_gpus/nccl_channels.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "tests/virtual_gpus/rules.hpp"

namespace virtual_gpus {
namespace {

constexpr int most_ranks = 64;

struct Channel {
  std::atomic<bool> has_message;
  FilePlace place;
  std::size_t bytes;
};

const Pages& pages_of_message(const void* data, std::size_t bytes) {
  const Allocation* allocation = find_allocation(data);
  enforce(allocation != nullptr && allocation->pages && allocation->holds(data, bytes),
          "NCCL moves memory that is not allocated");
  return *allocation->pages;
}

}  // namespace

struct NcclChannels::Shared {
  std::atomic<int> joined;
  std::array<Gpu, most_ranks> gpus;
  std::array<std::atomic<unsigned>, most_ranks> reductions;          // that each rank has begun
  std::array<std::array<Values, 2>, most_ranks> values;              // of its last two
  std::array<std::array<Channel, most_ranks>, most_ranks> channels;  // by sender and receiver
};

FilePlace NcclChannels::create() {
  static const int file = memfd_create("virtual NCCL", MFD_CLOEXEC);
  static off_t end = 0;
  constexpr off_t slot_bytes = 1 << 20;
  static_assert(sizeof(Shared) <= slot_bytes);
  enforce(ftruncate(file, end += slot_bytes) == 0, "the system has no file for NCCL");
  return {getpid(), file, end - slot_bytes};
}

NcclChannels::NcclChannels(const FilePlace& place, int ranks, int rank, Gpu gpu)
    : ranks_(ranks), rank_(rank), gpu_(gpu) {
  require(rank >= 0 && rank < ranks && ranks <= most_ranks, cudaErrorInvalidValue);
  void* memory =
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, open_file(place), place.offset);
  require(memory != MAP_FAILED, cudaErrorInvalidValue);
  shared_.reset(static_cast<Shared*>(memory), [](Shared* shared) { munmap(shared, sizeof(Shared)); });
  shared_->gpus[rank] = gpu;
  ++shared_->joined;
}

bool NcclChannels::is_complete() const { return shared_->joined == ranks_; }

bool NcclChannels::shares_gpu() const {
  return std::count(shared_->gpus.begin(), shared_->gpus.begin() + ranks_, gpu_) > 1;
}

bool NcclChannels::send(int peer, const void* data, std::size_t bytes, bool& has_begun) {
  Channel& channel = shared_->channels[rank_][peer];
  if (channel.has_message) return false;
  if (std::exchange(has_begun, true)) return true;
  channel.place = pages_of_message(data, bytes).place_of(data);
  channel.bytes = bytes;
  channel.has_message = true;
  return false;
}

bool NcclChannels::receive(int peer, void* data, std::size_t bytes) {
  Channel& channel = shared_->channels[peer][rank_];
  if (!channel.has_message) return false;
  enforce(channel.bytes == bytes, "NCCL's rank {} sends {} bytes where rank {} receives {}", peer,
          channel.bytes, rank_, bytes);
  pages_of_message(data, bytes);
  if (pread(open_file(channel.place), host_address_of(data), bytes, channel.place.offset) < 0) return false;
  if (machine().garbles(shared_->gpus[peer], gpu_)) host_address_of(data)[bytes / 2] ^= std::byte{0x40};
  channel.has_message = false;
  return true;
}

bool NcclChannels::find_maxima(const void* from, void* to, std::size_t bytes, bool& has_begun) {
  std::atomic<unsigned>& mine = shared_->reductions[rank_];
  enforce(find_allocation(from) != nullptr && find_allocation(to) != nullptr,
          "NCCL moves memory that is not allocated");
  if (!std::exchange(has_begun, true)) {
    std::memcpy(shared_->values[rank_][(mine + 1) % 2].data(), host_address_of(from), bytes);
    ++mine;
  }
  Values maxima = shared_->values[rank_][mine % 2];
  for (int rank = 0; rank < ranks_; ++rank) {
    if (shared_->reductions[rank] < mine) return false;
    std::ranges::transform(maxima, shared_->values[rank][mine % 2], maxima.begin(), std::ranges::max);
  }
  std::memcpy(host_address_of(to), maxima.data(), bytes);
  return true;
}

}  // namespace virtual_gpus
