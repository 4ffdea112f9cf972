// Fills fields with the values of a `Signal`.
#pragma once

#include <cstddef>
#include <memory>

#include "apps/bench/reference/signal.hpp"

namespace app {

/// Reuses one buffer on the host, and never clears it, since touching new memory takes longer than filling
/// it.
class Filler {
 public:
  explicit Filler(MPI_Comm ranks) : ranks_(ranks) {}

  /// Collective.
  template <class T>
  void fill(hyfft::Field<T>& field, const Signal& signal, Index batch) {
    on_all_ranks(
        [&] {
          for (std::size_t i = 0; i < field.layouts().size(); ++i) {
            const Box& box = field.layouts()[i].box;
            T* const values = static_cast<T*>(reserve(batch * box.volume() * Index{sizeof(T)}));
            signal.sample(box, batch, values);
            field.upload(i, values);
          }
        },
        ranks_);
  }

 private:
  void* reserve(Index bytes) {
    if (bytes > bytes_) {
      buffer_.reset();
      buffer_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
      bytes_ = bytes;
    }
    return buffer_.get();
  }

  MPI_Comm ranks_;
  std::unique_ptr<std::byte[]> buffer_;
  Index bytes_ = 0;
};

}  // namespace app
