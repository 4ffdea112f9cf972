#include "apps/transform/npy_writer.hpp"

#include <utility>

namespace app {

NpyWriter::NpyWriter(std::string path, NpyHeader header)
    : header_(std::move(header)), file_(std::move(path), OutputFile::Writers::all_ranks) {
  const std::string text = write_npy_header(header_);
  header_.data_offset = std::ssize(text);
  on_all_ranks([&] {
    if (is_root()) file_.write(text, 0);
  });
}

void NpyWriter::write(const Box& box, const void* values, Index grid) const {
  const Index3 size = header_.size();
  const Index3 extents = box.extents();
  // Rows that follow each other in the file are written at once.
  Index run = extents[2];
  if (extents[2] == size[2]) run *= extents[1] * (extents[1] == size[1] ? extents[0] : 1);
  const hyfft::Layout in_file{{{}, size}};
  for (Index done = 0; done < box.volume(); done += run) {
    const Index row = done / extents[2];
    const Index offset =
        grid * in_file.box.volume() +
        in_file.offset({box.lower[0] + row / extents[1], box.lower[1] + row % extents[1], box.lower[2]});
    const char* bytes = static_cast<const char*>(values) + done * header_.item_bytes;
    file_.write({bytes, bytes + run * header_.item_bytes}, header_.data_offset + offset * header_.item_bytes);
  }
}

}  // namespace app
