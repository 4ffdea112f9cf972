// The host's kernels. `Part` says what each does.
#pragma once

#include <memory>

#include "kernels/device/kernel.hpp"
#include "kernels/device/shape.hpp"
#include "kernels/device/step.hpp"
#include "kernels/pme/influence.hpp"

namespace hyfft::host {

/// Below this, starting a team of threads costs more than it saves.
constexpr Index threaded_elements = Index{1} << 16;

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
std::unique_ptr<Kernel> make_transform(const TransformShape& shape);
std::unique_ptr<Kernel> make_transfer(Index bytes);
std::unique_ptr<Kernel> make_strided_transfer(const TransferShape& shape);
std::unique_ptr<Kernel> make_square_sum(Element element, const Nest& box);

/// About what the kernel takes when it is made, and while it runs.
Index table_bytes_of(const PrePostProcessShape& shape);
Index table_bytes_of(const TransformShape& shape);

/// The host's own kernel: a plain Fourier transform between any pieces, or null.
std::unique_ptr<Kernel> make_sweeps(const StepShape& shape, Kernels kernels);
/// One halved axis of even length. The real side has contiguous lines, an even stride apart; on the complex
/// side, the lines lie side by side.
std::unique_ptr<Kernel> make_real_as_pairs(const TransformShape& shape);

}  // namespace hyfft::host
