// What a benchmark needs besides hyfft: streams, graphs, memory, a plain copy, and another library's
// transform.
#pragma once

#include <cstddef>
#include <functional>
#include <hyfft/types.hpp>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

namespace app {

/// Enqueues something on a harness's streams or, on the host, does it.
using Work = std::function<void()>;

/// A PME solve of order 4, between arrays that the harness allocated on its first device.
struct PmeBaseline {
  hyfft::Ewald ewald;
  void* charge;  ///< to be filled once the baseline is made
  void* potential;
  /// Null, or the energy and the virial. They are added to, since a simulation clears them with its other
  /// results.
  double* sums;
};

/// A forward Fourier transform of undivided grids of random numbers, out of place.
struct Baseline {
  std::string library;
  std::vector<hyfft::Index> size;  ///< of one to three axes
  hyfft::Index batch;
  bool is_real;
  bool is_single;
  bool convolves;                    ///< then times a real table in place, and backward into a third array
  std::optional<PmeBaseline> pme{};  ///< then that solve in place, and backward

  /// Of one field.
  [[nodiscard]] hyfft::Index points() const {
    return std::reduce(size.begin(), size.end(), hyfft::Index{1}, std::multiplies());
  }
  [[nodiscard]] hyfft::Index modes_per_row() const { return is_real ? size.back() / 2 + 1 : size.back(); }
  [[nodiscard]] hyfft::Index modes() const { return points() / size.back() * modes_per_row(); }
};

class Harness {
 public:
  Harness() = default;
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  virtual ~Harness() = default;

  /// One per device.
  [[nodiscard]] virtual const std::vector<hyfft::Stream>& streams() const = 0;
  virtual void synchronize() const = 0;

  [[nodiscard]] virtual std::shared_ptr<void> allocate(std::size_t part, hyfft::Index bytes) const = 0;

  /// Between the host and a part's memory, either way. It returns when it is done.
  virtual void transfer(std::size_t part, const void* from, void* to, hyfft::Index bytes) const = 0;

  /// The simplest copy that reaches the memory's speed: a pass. Pointers are aligned to 16 bytes.
  virtual void copy(std::size_t part, const void* from, void* to, hyfft::Index bytes) const = 0;

  /// Work that replays a CUDA graph of that many calls of `work`, which uses only the first stream.
  [[nodiscard]] virtual Work capture(const Work& work, int calls) const = 0;

  /// On the first device. Throws if that library does not run there.
  [[nodiscard]] virtual Work make_baseline(const Baseline& baseline) const = 0;
};

std::unique_ptr<Harness> make_harness(const std::vector<hyfft::Device>& devices);

// What it is made of.
std::unique_ptr<Harness> make_cuda_harness(const std::vector<hyfft::Device>& devices);
std::unique_ptr<Harness> make_host_harness(std::size_t parts, Work (*make_fftw)(const Baseline&));
Work make_fftw_baseline(const Baseline& baseline);

}  // namespace app
