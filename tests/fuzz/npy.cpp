// Headers of .npy files, and then the data that they announce.
#include <sys/mman.h>
#include <unistd.h>

#include "apps/transform/npy_reader.hpp"
#include "tests/fuzz/target.hpp"

void parse(std::string_view input) {
  // First parse the input where it lies on the heap, so that a read past its end is detected.
  const app::NpyHeader header = app::read_npy_header(input);
  const hyfft::Box box{{}, header.size()};
  expect(header.data_offset + box.volume() * header.item_bytes <= std::ssize(input),
         "the file holds the array");

  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, input.data(), input.size(), 0) == std::ssize(input),
         "the input could be saved");
  const app::NpyReader reader(fmt::format("/proc/self/fd/{}", file));
  static_cast<void>(reader.read<float>(box));
  expect(std::ssize(reader.read<std::complex<double>>(box)) == box.volume(), "all elements are read");
}
