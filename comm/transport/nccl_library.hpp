// The entry points of NCCL that hyfft needs. They have been the same since NCCL 2.13, and declaring them here
// lets every build use whichever NCCL it finds when it runs.
#pragma once

#include <array>
#include <cstddef>
#include <hyfft/types.hpp>

namespace hyfft {

class Nccl {
 public:
  using Status = int;  // 0 is success
  using Handle = struct Opaque*;
  struct Id {
    std::array<char, 128> bytes;
  };
  static constexpr int byte_type = 0;
  static constexpr int int_type = 2;
  static constexpr int maximum = 2;

  /// Throws if the library cannot be loaded.
  static const Nccl& get();

  void check(Status status, const char* doing) const;

  /// Runs `work` between ncclGroupStart and ncclGroupEnd, so that its operations start together.
  template <class Work>
  void in_group(const char* doing, Work work) const {
    check(group_start(), doing);
    try {
      work();
    } catch (...) {  // or the caller's own use of NCCL would join the group
      group_end();
      throw;
    }
    check(group_end(), doing);
  }

  Status (*get_unique_id)(Id*) = nullptr;
  Status (*init_rank)(Handle*, int ranks, Id, int rank) = nullptr;
  Status (*destroy)(Handle) = nullptr;
  Status (*abort)(Handle) = nullptr;
  Status (*get_async_error)(Handle, Status*) = nullptr;
  Status (*send)(const void*, std::size_t count, int type, int peer, Handle, Stream) = nullptr;
  Status (*receive)(void*, std::size_t count, int type, int peer, Handle, Stream) = nullptr;
  Status (*all_reduce)(const void*, void*, std::size_t count, int type, int operation, Handle,
                       Stream) = nullptr;
  Status (*group_start)() = nullptr;
  Status (*group_end)() = nullptr;
  const char* (*error_string)(Status) = nullptr;
  const char* (*last_error)(Handle) = nullptr;

 private:
  Nccl();
};

}  // namespace hyfft
