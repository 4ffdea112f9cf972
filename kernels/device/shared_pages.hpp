// Host memory that other processes of the node can map.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <hyfft/types.hpp>

namespace hyfft {

/// What another process of the node needs to open memory or an event.
struct IpcHandle {
  std::array<std::uint64_t, 8> words{};
};

/// The pages start as zeros. They have no name in any folder, so a job that crashes leaves nothing behind,
/// and they last for as long as any process maps them.
class SharedPages {
 public:
  /// The IPC handle holds for as long as this object lives.
  SharedPages(Index bytes, IpcHandle& ipc_handle);
  /// Maps another process's.
  static SharedPages open(const IpcHandle& ipc_handle);

  SharedPages(SharedPages&& other) noexcept;
  SharedPages& operator=(SharedPages&&) = delete;
  ~SharedPages();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  explicit SharedPages(int file);
  void map(Index bytes);

  int file_;
  std::byte* data_ = nullptr;
  Index bytes_ = 0;
};

}  // namespace hyfft
