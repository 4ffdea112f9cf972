#include "apps/common/cuda.cuh"
#include "apps/pme/domain.hpp"

namespace app {
namespace {

constexpr int block_threads = 128;

/// Each atom gets one thread for each z plane of its stencil, rounded up with idle threads to a number that
/// divides a warp.
template <int Order>
constexpr int atom_threads = Order <= 4 ? 4 : 8;

__device__ int thread_number() { return static_cast<int>(blockIdx.x * block_threads + threadIdx.x); }

template <class Real, int Order>
__global__ void spread_atoms(const Atom<Real>* __restrict__ atoms, int count, Mesh<Real> mesh, Real* grid) {
  const int atom = thread_number() / atom_threads<Order>;
  const int z_plane = thread_number() % atom_threads<Order>;
  if (atom >= count || z_plane >= Order) return;
  Stencil<Real, Order>(atoms[atom], mesh).spread(z_plane, grid, [](Real* point, Real charge) {
    atomicAdd(point, charge);
  });
}

template <class Real, int Order>
__global__ void gather_forces(const Atom<Real>* __restrict__ atoms, int count, Mesh<Real> mesh,
                              const Real* __restrict__ potential, Force<Real>* __restrict__ forces) {
  const int atom = thread_number() / atom_threads<Order>;
  const int z_plane = thread_number() % atom_threads<Order>;
  Force<Real> force{};
  if (atom < count && z_plane < Order)
    Stencil<Real, Order>(atoms[atom], mesh).gather(z_plane, potential, force);
  for (Real& component : force.components) {
    for (int distance = 1; distance < atom_threads<Order>; distance *= 2)
      component += __shfl_xor_sync(whole_warp, component, distance);
  }
  if (atom < count && z_plane == 0) forces[atom] = force;
}

template <class Real>
class CudaDomain final : public Domain<Real> {
 public:
  explicit CudaDomain(const DomainContents<Real>& contents)
      : ordinal_(contents.device.ordinal),
        order_(contents.order),
        count_(static_cast<int>(contents.atoms.size())),
        elements_(contents.elements),
        mesh_(contents.mesh) {
    check(cudaSetDevice(ordinal_));
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    stream_.reset(created, cudaStreamDestroy);
    charge_ = device_array<Real>(elements_);
    potential_ = device_array<Real>(elements_);
    atoms_ = device_array<Atom<Real>>(count_);
    forces_ = device_array<Force<Real>>(count_);
    copy(atoms_.get(), contents.atoms.data());
  }

  [[nodiscard]] hyfft::Stream stream() const override { return stream_.get(); }
  [[nodiscard]] Real* charge() override { return charge_.get(); }
  [[nodiscard]] Real* potential() override { return potential_.get(); }

  void spread() override {
    if (elements_ == 0) return;
    check(cudaSetDevice(ordinal_));
    check(cudaMemsetAsync(charge(), 0, elements_ * sizeof(Real), stream()));
    with_order(order_, [this](auto order) {
      constexpr int constant = decltype(order)::value;
      this->launch(spread_atoms<Real, constant>, atom_threads<constant>, charge());
    });
  }

  void gather() override {
    check(cudaSetDevice(ordinal_));
    with_order(order_, [this](auto order) {
      constexpr int constant = decltype(order)::value;
      this->launch(gather_forces<Real, constant>, atom_threads<constant>, potential(), forces_.get());
    });
  }

  void synchronize() const override { check(cudaStreamSynchronize(stream_.get())); }

  [[nodiscard]] std::vector<Force<Real>> forces() const override {
    std::vector<Force<Real>> forces(count_);
    copy(forces.data(), forces_.get());
    return forces;
  }

 private:
  template <class Kernel, class... Arrays>
  void launch(Kernel kernel, int threads_per_atom, Arrays... arrays) const {
    const int blocks = count_ * threads_per_atom / block_threads + 1;
    kernel<<<blocks, block_threads, 0, stream()>>>(atoms_.get(), count_, mesh_, arrays...);
    check(cudaGetLastError());
  }

  /// Copies one `T` for each atom to or from the host, and waits for the copy.
  template <class T>
  void copy(T* to, const T* from) const {
    if (count_ == 0) return;
    check(cudaSetDevice(ordinal_));
    check(cudaMemcpyAsync(to, from, count_ * sizeof(T), cudaMemcpyDefault, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  int ordinal_;
  int order_;
  int count_;
  hyfft::Index elements_;
  Mesh<Real> mesh_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<Real> charge_;
  std::shared_ptr<Real> potential_;
  std::shared_ptr<Atom<Real>> atoms_;
  std::shared_ptr<Force<Real>> forces_;
};

}  // namespace

template <class Real>
std::unique_ptr<Domain<Real>> make_cuda_domain(const DomainContents<Real>& contents) {
  return std::make_unique<CudaDomain<Real>>(contents);
}

template std::unique_ptr<Domain<float>> make_cuda_domain(const DomainContents<float>&);
template std::unique_ptr<Domain<double>> make_cuda_domain(const DomainContents<double>&);

}  // namespace app
