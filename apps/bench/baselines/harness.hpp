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

/// Enqueues something on a harness's streams. On the host, it runs it at once.
using Work = std::function<void()>;

/// A PME solve of order 4, between arrays that the harness allocated on its first device.
struct PmeBaseline {
  hyfft::Ewald ewald;
  void* charge;  ///< to be filled once the baseline is made
  void* potential;
  /// The energy and the virial, or null if they are not wanted. The solve adds to them without clearing them,
  /// since a simulation clears them together with its other results.
  double* sums;
};

/// Describes another library's forward Fourier transform: out of place, on one device, of random numbers.
struct Baseline {
  std::string library;
  std::vector<hyfft::Index> size;  ///< of one to three axes
  hyfft::Index batch;
  bool is_real;
  bool is_single;
  bool convolves;  ///< then multiplies by a real table, and goes backward into a third array
  std::optional<PmeBaseline> pme{};  ///< then does that solve in place, and goes backward

  /// The number of points in one field of the batch.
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

  /// Copies between the host and a part's memory, in either direction, and waits for the copy.
  virtual void transfer(std::size_t part, const void* from, void* to, hyfft::Index bytes) const = 0;

  /// The simplest copy that reaches the memory bandwidth; its time is the unit called a pass. The pointers
  /// must be aligned to 16 bytes.
  virtual void copy(std::size_t part, const void* from, void* to, hyfft::Index bytes) const = 0;

  /// Returns work that replays a CUDA graph of `calls` calls of `work`, which must use only the first stream.
  [[nodiscard]] virtual Work capture(const Work& work, int calls) const = 0;

  /// Plans the baseline on the first device. Throws if its library does not run there.
  [[nodiscard]] virtual Work make_baseline(const Baseline& baseline) const = 0;
};

std::unique_ptr<Harness> make_harness(const std::vector<hyfft::Device>& devices);

// The implementations from which `make_harness` chooses.
std::unique_ptr<Harness> make_cuda_harness(const std::vector<hyfft::Device>& devices);
std::unique_ptr<Harness> make_host_harness(std::size_t parts, Work (*make_fftw)(const Baseline&));
Work make_fftw_baseline(const Baseline& baseline);

}  // namespace app
