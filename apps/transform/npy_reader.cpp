#include "apps/transform/npy_reader.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>

#include "apps/common/file.hpp"

namespace app {
namespace {

using Decoder = double (*)(const char* bytes, bool is_swapped);

template <class Stored>
double decode(const char* bytes, bool is_swapped) {
  std::array<char, sizeof(Stored)> copy{};
  std::copy_n(bytes, copy.size(), copy.begin());
  if (is_swapped) std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<Stored>(copy));
}

double decode_bool(const char* bytes, bool /*is_swapped*/) { return *bytes == 0 ? 0 : 1; }

// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
double decode_half(const char* bytes, bool is_swapped) {
  const auto bits = static_cast<int>(decode<std::uint16_t>(bytes, is_swapped));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return bits >> 15 == 0 ? size : -size;
}

/// Chooses the function that decodes a real element, or each half of a complex one.
Decoder decoder_of(const NpyHeader& header) {
  static const std::map<std::pair<char, Index>, Decoder> decoders{
      {{'b', 1}, decode_bool},           {{'i', 1}, decode<std::int8_t>},   {{'i', 2}, decode<std::int16_t>},
      {{'i', 4}, decode<std::int32_t>},  {{'i', 8}, decode<std::int64_t>},  {{'u', 1}, decode<std::uint8_t>},
      {{'u', 2}, decode<std::uint16_t>}, {{'u', 4}, decode<std::uint32_t>}, {{'u', 8}, decode<std::uint64_t>},
      {{'f', 2}, decode_half},           {{'f', 4}, decode<float>},         {{'f', 8}, decode<double>},
      {{'c', 8}, decode<float>},         {{'c', 16}, decode<double>}};
  return decoders.at({header.kind, header.item_bytes});
}

}  // namespace

NpyReader::NpyReader(const std::string& path) {
  try {
    const File file(path, O_RDONLY | O_NONBLOCK);  // a pipe with no writer must not block
    struct stat status{};
    require(fstat(file.descriptor(), &status) == 0);
    if (!S_ISREG(status.st_mode)) fail("it is not a plain file");
    if (status.st_size == 0) fail("it is empty");
    const auto bytes = static_cast<std::size_t>(status.st_size);
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.descriptor(), 0);
    require(start != MAP_FAILED);
    mapping_ = {static_cast<char*>(start), [bytes](char* mapped) { munmap(mapped, bytes); }};
    header_ = read_npy_header({mapping_.get(), bytes});
  } catch (const hyfft::Error& error) {
    fail("cannot read '{}': {}", path, error.what());
  }
}

template <class T>
std::vector<T> NpyReader::read(const Box& box) const {
  const Index3 size = header_.size();
  const bool is_fortran = header_.is_fortran_order;
  const hyfft::Layout in_file{{{}, size}, {}, is_fortran ? Index3{1, size[0], size[0] * size[1]} : Index3{}};
  const hyfft::Layout in_result{box};
  const int slow = is_fortran ? 2 : 0;  // the file is walked forwards
  const int fast = 2 - slow;
  const Decoder decoder = decoder_of(header_);

  std::vector<T> values(box.volume());
#pragma omp parallel for collapse(3)
  for (Index plane = box.lower[slow]; plane < box.upper[slow]; ++plane) {
    for (Index row = box.lower[1]; row < box.upper[1]; ++row) {
      for (Index column = box.lower[fast]; column < box.upper[fast]; ++column) {
        const Index3 point = is_fortran ? Index3{column, row, plane} : Index3{plane, row, column};
        const char* bytes = mapping_.get() + header_.data_offset + in_file.offset(point) * header_.item_bytes;
        const std::complex<double> value(
            decoder(bytes, header_.is_byte_swapped),
            header_.kind == 'c' ? decoder(bytes + header_.item_bytes / 2, header_.is_byte_swapped) : 0);
        values[in_result.offset(point)] = narrow<T>(value);
      }
    }
  }
  return values;
}

template std::vector<float> NpyReader::read(const Box&) const;
template std::vector<double> NpyReader::read(const Box&) const;
template std::vector<std::complex<float>> NpyReader::read(const Box&) const;
template std::vector<std::complex<double>> NpyReader::read(const Box&) const;

}  // namespace app
