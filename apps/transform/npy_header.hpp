// The header of NumPy's .npy format, versions 1 to 3.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "apps/common/common.hpp"

namespace app {

struct NpyHeader {
  char kind = 'f';  ///< as in NumPy: b, i, u, f or c
  Index item_bytes = 4;
  bool is_byte_swapped = false;
  bool is_fortran_order = false;
  Extents shape{};
  Index data_offset = 0;

  /// The size of one grid, which is the last three axes of the shape.
  [[nodiscard]] Index3 size() const {
    return padded({shape.end() - std::min<Index>(std::ssize(shape), 3), shape.end()}, 1);
  }
  /// As in NumPy's FFT, 16-bit and 32-bit floats give single precision, and all other types give double.
  [[nodiscard]] bool is_single() const {
    return (kind == 'f' && item_bytes <= 4) || (kind == 'c' && item_bytes == 8);
  }
};

/// `file` is the whole contents of a file. Throws unless it holds a complete array that can be transformed.
NpyHeader read_npy_header(std::string_view file);

/// Writes the header of an array in C order and this machine's byte order.
std::string write_npy_header(const NpyHeader& header);

}  // namespace app
