// An open file that closes itself.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "apps/common/common.hpp"

namespace app {

/// If a system call has failed, throws the reason.
inline void require(bool succeeded) {
  if (!succeeded) throw hyfft::Error(std::generic_category().message(errno));
}

class File {
 public:
  File(const std::string& path, int flags) : descriptor_(open(path.c_str(), flags)) {
    require(descriptor_ >= 0);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace app
