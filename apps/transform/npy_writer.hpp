// Writes a .npy file from the boxes of all ranks. The file gets its name only once it is complete.
#pragma once

#include <string>
#include <vector>

#include "apps/common/output_file.hpp"
#include "apps/transform/npy_header.hpp"

namespace app {

class NpyWriter {
 public:
  /// Collective. Throws on all ranks, naming the file, if any cannot write there.
  NpyWriter(std::string path, NpyHeader header);

  /// Collective. If the shape has four axes, the first is the batch. Without this call, any old file stays as
  /// it was.
  template <class T>
  void save(const hyfft::Field<T>& field) {
    const Index batch = header_.shape.size() > 3 ? header_.shape.front() : 1;
    on_all_ranks([&] {
      for (std::size_t i = 0; i < field.layouts().size(); ++i) {
        const Box& box = field.layouts()[i].box;
        std::vector<T> values(batch * box.volume());
        field.download(i, values.data());
        for (Index grid = 0; grid < batch; ++grid) write(box, values.data() + grid * box.volume(), grid);
      }
    });
    file_.finish();
  }

 private:
  /// `values` are dense and in C order.
  void write(const Box& box, const void* values, Index grid) const;

  NpyHeader header_;
  OutputFile file_;
};

}  // namespace app
