// What a benchmark needs besides hyfft: streams, graphs, a plain copy, and another library's transform.
#pragma once

#include <cstddef>
#include <functional>
#include <hyfft/types.hpp>
#include <memory>
#include <string>
#include <vector>

namespace app {

/// Enqueues something on a rig's streams or, on the host, does it.
using Work = std::function<void()>;

/// A forward transform of an undivided grid of random numbers, out of place.
struct Baseline {
  std::string library;
  hyfft::Index3 size;
  bool is_real;
  bool is_single;
  bool convolves;  ///< then times a real table in place, and backward into a third array
};

class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  virtual ~Rig() = default;

  /// One per device.
  [[nodiscard]] virtual const std::vector<hyfft::Stream>& streams() const = 0;
  virtual void synchronize() const = 0;

  /// The simplest copy that reaches the memory's speed: a pass. Pointers are aligned to 16 bytes.
  virtual void copy(std::size_t part, const void* from, void* to, hyfft::Index bytes) const = 0;

  /// Work that replays a CUDA graph of that many calls of `work`, which uses only the first stream.
  [[nodiscard]] virtual Work capture(const Work& work, int calls) const = 0;

  /// On the first device. Throws if that library does not run there.
  [[nodiscard]] virtual Work make_baseline(const Baseline& baseline) const = 0;
};

std::unique_ptr<Rig> make_rig(const std::vector<hyfft::Device>& devices);

// What it is made of.
std::unique_ptr<Rig> make_cuda_rig(const std::vector<hyfft::Device>& devices);
std::unique_ptr<Rig> make_host_rig(std::size_t parts, Work (*make_fftw)(const Baseline&));
Work make_fftw_baseline(const Baseline& baseline);

}  // namespace app
