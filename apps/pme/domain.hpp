// What a molecular dynamics code has on each device before it uses hyfft: atoms, arrays, a stream, and the
// kernels that spread charges and gather forces.
#pragma once

#include <hyfft/types.hpp>
#include <memory>
#include <vector>

#include "apps/pme/splines.hpp"

namespace app {

template <class Real>
struct DomainContents {
  hyfft::Device device{};
  int order = 0;
  Mesh<Real> mesh{};
  hyfft::Index elements = 0;  ///< of each array, with ghosts and padding
  std::vector<Atom<Real>> atoms{};
};

template <class Real>
class Domain {
 public:
  Domain() = default;
  Domain(const Domain&) = delete;
  Domain& operator=(const Domain&) = delete;
  virtual ~Domain() = default;

  [[nodiscard]] virtual hyfft::Stream stream() const = 0;
  [[nodiscard]] virtual Real* charge() = 0;
  [[nodiscard]] virtual Real* potential() = 0;

  /// Both are enqueued on the stream. Spreading clears the grid of charges first.
  virtual void spread() = 0;
  virtual void gather() = 0;

  virtual void synchronize() const = 0;

  /// Waits for the last `gather`, and returns its forces in the order of the atoms.
  [[nodiscard]] virtual std::vector<Force<Real>> forces() const = 0;
};

template <class Real>
std::unique_ptr<Domain<Real>> make_host_domain(const DomainContents<Real>& contents);
template <class Real>
std::unique_ptr<Domain<Real>> make_cuda_domain(const DomainContents<Real>& contents);

template <class Real>
std::unique_ptr<Domain<Real>> make_domain(const DomainContents<Real>& contents) {
#ifdef HYFFT_WITH_CUDA
  if (contents.device.kind == hyfft::Device::Kind::cuda) return make_cuda_domain(contents);
#endif
  return make_host_domain(contents);
}

}  // namespace app
