// Transforms on a GPU, by cuFFT.
#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/fail.hpp"
#include "kernels/cuda/driver.hpp"
#include "kernels/cuda/kernels.hpp"

namespace hyfft::cuda {
namespace {

void check_cufft(cufftResult status, const char* doing) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) {
    fail("out of memory on a GPU while cuFFT was {}; use more devices or a smaller grid", doing);
  }
  fail("cuFFT failed with status {} while {}", static_cast<int>(status), doing);
}

cufftType type_of(const TransformShape& shape) {
  const bool single = is_single(shape.load);
  if (is_real(shape.load)) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (is_real(shape.store)) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

/// One side of a transform, in the words of cuFFT's advanced layout.
struct Embedding {
  std::vector<long long> extents;
  long long stride;
  long long distance;

  Embedding(const TransformShape& shape, Index Loop::* side, bool is_halved)
      : stride(shape.axes.back().*side), distance(shape.batch.*side) {
    const Nest& axes = shape.axes;
    extents.push_back(axes.size() == 1 && is_halved ? axes[0].extent / 2 + 1 : axes[0].extent);
    for (std::size_t i = 1; i < axes.size(); ++i) extents.push_back(axes[i - 1].*side / axes[i].*side);
    if (shape.batch.extent == 1)
      distance = extents[0] * (axes[0].*side);  // so that cuFFT sees a dense layout
  }
};

class CufftPlan {
 public:
  explicit CufftPlan(const TransformShape& shape)
      : sign_(shape.direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE) {
    std::vector<long long> lengths;
    lengths.reserve(shape.axes.size());
    for (const Loop& axis : shape.axes) lengths.push_back(axis.extent);
    Embedding from(shape, &Loop::load_stride, is_real(shape.store));
    Embedding to(shape, &Loop::store_stride, is_real(shape.load));
    if (shape.in_place && shape.load != shape.store)
      pad_rows(is_real(shape.load) ? from : to, is_real(shape.load) ? to : from);

    check_cufft(cufftSetAutoAllocation(handle_.value, 0), "planning");
    check_cufft(
        cufftMakePlanMany64(handle_.value, static_cast<int>(lengths.size()), lengths.data(),
                            from.extents.data(), from.stride, from.distance, to.extents.data(), to.stride,
                            to.distance, type_of(shape), shape.batch.extent, &work_bytes_),
        "planning (at some lengths it cannot while a stream is capturing a CUDA graph; if one is, make "
        "the plan, or one call of this shape, before the capture begins)");
  }

  [[nodiscard]] Index work_bytes() const { return static_cast<Index>(work_bytes_); }

  void run(LaunchTarget target, void* from, void* to, void* work) const {
    check_cufft(cufftSetStream(handle_.value, target.stream()), "choosing a stream");
    if (work_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_.value, work), "taking its work area");
    check_cufft(cufftXtExec(handle_.value, from, to, sign_), "transforming");
  }

 private:
  struct Handle {
    OwningContext owning_context;
    cufftHandle value = 0;

    Handle() { check_cufft(cufftCreate(&value), "planning"); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
      owning_context.run([&] { cufftDestroy(value); });
    }
  };

  // In place, cuFFT wants a real row to span its complex row, even where there is only one.
  static void pad_rows(Embedding& real, const Embedding& complex) {
    real.extents.back() = 2 * complex.extents.back();
    real.distance = 2 * complex.distance;
  }

  Handle handle_;
  int sign_;
  std::size_t work_bytes_ = 0;
};

class ComplexTransform final : public Kernel {
 public:
  explicit ComplexTransform(const TransformShape& shape) : plan_(shape) {}

  [[nodiscard]] std::string name() const override { return "cuFFT"; }
  [[nodiscard]] Index scratch_bytes() const override { return plan_.work_bytes(); }
  void run(LaunchTarget target, const Operands& operands) override {
    plan_.run(target, operands.loads[0].pointer, operands.stores[0].pointer, operands.scratch.pointer);
  }

 private:
  CufftPlan plan_;
};

// At some lengths, odd and even, cuFFT reads or writes the padding of real rows, past the last row too. It
// takes other transforms of the batch that lie between the rows for padding.
bool has_padded_reals(const TransformShape& shape) {
  const auto stride = is_real(shape.load) ? &Loop::load_stride : &Loop::store_stride;
  Nest loops = shape.axes;
  loops.push_back(shape.batch);
  return span(loops, stride) > volume(loops) || span(shape.axes, stride) > volume(shape.axes);
}

/// cuFFT wants the real array aligned like a complex one, which an odd plane or a caller's pointer need not
/// be. Such an array, and one with padding, is copied to or from the rows of the complex one, and
/// the transform done in place there.
class RealTransform final : public Kernel {
 public:
  explicit RealTransform(const TransformShape& shape)
      : is_forward_(is_real(shape.load)), alignment_(size_of(complex_of(shape.load))) {
    if (shape.in_place || !has_padded_reals(shape)) plan_.emplace(shape);
    if (!is_forward_) projection_ = make_hermitian_projection(shape);
    if (!shape.in_place) prepare_detour(shape);
  }

  [[nodiscard]] std::string name() const override { return "cuFFT"; }
  [[nodiscard]] Index scratch_bytes() const override {
    return std::max(plan_ ? plan_->work_bytes() : 0, detour_plan_ ? detour_plan_->work_bytes() : 0);
  }

  void run(LaunchTarget target, const Operands& operands) override {
    const Address from = operands.loads[0];
    const Address to = operands.stores[0];
    const Address real = is_forward_ ? from : to;
    const Address complex = is_forward_ ? to : from;
    if (projection_) {
      spectrum_.stores[0] = complex;
      projection_->run(target, spectrum_);
    }
    if (plan_ && (!detour_plan_ || reinterpret_cast<Index>(real.pointer) % alignment_ == 0)) {
      plan_->run(target, from.pointer, to.pointer, operands.scratch.pointer);
      return;
    }
    if (is_forward_) detour_copy_->run(target, operands);
    detour_plan_.value().run(target, complex.pointer, complex.pointer, operands.scratch.pointer);
    if (!is_forward_) detour_copy_->run(target, operands);
  }

 private:
  void prepare_detour(const TransformShape& shape) {
    const auto real_stride = is_forward_ ? &Loop::load_stride : &Loop::store_stride;
    const auto complex_stride = is_forward_ ? &Loop::store_stride : &Loop::load_stride;
    TransformShape in_place = shape;
    in_place.in_place = true;
    Nest rows{shape.axes.back()};
    const auto add_rows = [&](Loop& loop) {
      rows.push_back(loop);
      rows.back().*complex_stride *= 2;
      loop.*real_stride = 2 * (loop.*complex_stride);
    };
    std::for_each(in_place.axes.begin(), in_place.axes.end() - 1, add_rows);
    add_rows(in_place.batch);
    detour_plan_.emplace(in_place);
    detour_copy_ = make_copy({real_of(shape.load), 1, {rows}});
  }

  bool is_forward_;
  Index alignment_;
  std::optional<CufftPlan> plan_;  // none if every call takes the detour
  std::unique_ptr<Kernel> projection_;
  Operands spectrum_{.stores = {Address{}}};
  std::optional<CufftPlan> detour_plan_;
  std::unique_ptr<Kernel> detour_copy_;
};

}  // namespace

std::unique_ptr<Kernel> make_cufft_transform(const TransformShape& shape) {
  if (shape.load == shape.store) return std::make_unique<ComplexTransform>(shape);
  return std::make_unique<RealTransform>(shape);
}

}  // namespace hyfft::cuda
