// Reads boxes of a .npy file, touching no other part of it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "apps/transform/npy_header.hpp"

namespace app {

class NpyReader {
 public:
  /// Throws, naming the file, if it is missing or damaged.
  explicit NpyReader(const std::string& path);

  [[nodiscard]] const NpyHeader& header() const { return header_; }

  /// Reads a box into a dense array in C order. `T` is a float, a double or a complex of either.
  template <class T>
  [[nodiscard]] std::vector<T> read(const Box& box) const;

 private:
  std::unique_ptr<char, std::function<void(char*)>> mapping_;
  NpyHeader header_;
};

}  // namespace app
