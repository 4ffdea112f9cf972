// A piece of work for one device, prepared once and launched on any addresses.
#pragma once

#include <cstddef>
#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device/mesh.hpp"
#include "kernels/device/owned.hpp"
#include "kernels/device/shape.hpp"

namespace hyfft {

/// The most that the parameters of a GPU kernel may take. Toolkits and drivers before CUDA 12.1 allow no
/// more.
inline constexpr std::size_t max_parameter_bytes = 4096;

namespace cuda {
class GraphBranch;
}  // namespace cuda

/// A pointer, with the part that owns its memory.
struct Address {
  std::byte* pointer = nullptr;
  const Part* owner = nullptr;  ///< null for host memory that belongs to no part
  bool is_comm_buffer = false;  ///< allocated by hyfft, so that other parts may touch it

  friend Address operator+(Address address, Index bytes) {
    address.pointer += bytes;
    return address;
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return reinterpret_cast<T*>(pointer);
  }
};

struct Operands {
  std::vector<Address> loads{};
  std::vector<Address> stores{};
  Address scratch{};
  Address cell{};  ///< the `pme::ReciprocalCell` that PME's kernels read
  Address sums{};  ///< where a solve stores a `PmeSums`
  AtomOperands atoms{};
};

/// Where a GPU's kernel puts its launches: on a stream, or in a graph that is being built.
class LaunchTarget {
 public:
  LaunchTarget(Stream stream) : stream_(stream) {}
  explicit LaunchTarget(cuda::GraphBranch& branch) : branch_(&branch) {}

  /// Null if the target is a stream.
  [[nodiscard]] cuda::GraphBranch* branch() const { return branch_; }

  /// Throws if the target is a graph. A library that launches by itself, as cuFFT does, cannot add nodes.
  [[nodiscard]] Stream stream() const {
    if (branch_ != nullptr) throw Error("this kernel can be launched only on a stream");
    return stream_;
  }

 private:
  Stream stream_ = nullptr;
  cuda::GraphBranch* branch_ = nullptr;
};

/// How transforms are made.
struct KernelChoice {
  Kernels kernels = Kernels::cufft;
  std::string cache_folder{};  ///< empty: none
  void (*warn)(const std::string&) = [](const std::string& /*text*/) {};
  Index least_sliced_points = Index{1} << 21;  ///< where a step is done in slices to save scratch
  int concurrent_parts = 1;  ///< on the GPU, each of which can count on only its share of it
};

class Kernel : public Owned {
 public:
  /// For people, in the description of a plan.
  [[nodiscard]] virtual std::string name() const { return "kernel"; }

  /// What `Operands::scratch` must hold. Kernels in one queue may share it.
  [[nodiscard]] virtual Index scratch_bytes() const { return 0; }

  /// Copy engines reach a peer's communication buffer, and plain host memory, without peer access.
  [[nodiscard]] virtual bool uses_copy_engine() const { return false; }

  /// A GPU's kernel enqueues itself on `target`; the host's runs now.
  virtual void run(LaunchTarget target, const Operands& operands) = 0;

 protected:
  /// Copies a table into the memory of the kernel's part.
  [[nodiscard]] std::shared_ptr<const std::byte> upload(const void* table, std::size_t bytes) const;
};

/// `Of<float>` or `Of<double>`, whichever `element` is made of.
template <template <class> class Of, class... Arguments>
std::unique_ptr<Kernel> make_in_precision(Element element, const Arguments&... arguments) {
  if (is_single(element)) return std::make_unique<Of<float>>(arguments...);
  return std::make_unique<Of<double>>(arguments...);
}

}  // namespace hyfft
