// The GPU's kernels. `Part` says what each does.
#pragma once

#include <memory>

#include "kernels/device/barrier.hpp"
#include "kernels/device/kernel.hpp"
#include "kernels/device/shape.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft {
class GraphBuilder;
}

namespace hyfft::cuda {

std::unique_ptr<Kernel> make_copy(const CopyShape& shape);
std::unique_ptr<Kernel> make_converting_copy(const CopyShape& shape);
std::unique_ptr<Kernel> make_add(const AddShape& shape);
std::unique_ptr<Kernel> make_pre_post_process(const PrePostProcessShape& shape);
std::unique_ptr<Kernel> make_twiddle(const TwiddleShape& shape);
std::unique_ptr<Kernel> make_multiply(const MultiplyShape& shape);
std::unique_ptr<Kernel> make_solve(const SolveShape& shape);
std::unique_ptr<pme::CellWriter> make_cell_writer();
std::unique_ptr<Kernel> make_spread(const MeshShape& shape);
std::unique_ptr<Kernel> make_gather(const MeshShape& shape);
std::unique_ptr<Kernel> make_barrier(const barrier::Barrier& barrier);
std::unique_ptr<GraphBuilder> make_graph_builder();
std::unique_ptr<Kernel> make_cufft_transform(const TransformShape& shape);
std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box);

/// Works on the store of its operands, which is the spectrum that the complex-to-real `shape` loads. In the
/// planes where the last axis is at zero or Nyquist, it drops the part that no real field has.
std::unique_ptr<Kernel> make_hermitian_projection(const TransformShape& shape);

/// Stores a `PmeSums`.
void launch_sums(LaunchTarget target, const pme::PartialSums& partial_sums, Address sums);

}  // namespace hyfft::cuda
