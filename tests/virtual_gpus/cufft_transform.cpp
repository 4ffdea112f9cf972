#include "tests/virtual_gpus/cufft_transform.hpp"

#include <cmath>

#include "tests/support/reference.hpp"

namespace virtual_gpus {
namespace {

using hyfft::Index;
using hyfft::Index3;
using hyfft::test::Grid;
using hyfft::test::Precise;

CufftLayout layout_of(int rank, const long long* lengths, const long long* embedding, long long stride,
                      long long distance, bool is_real, bool is_halved) {
  CufftLayout layout{.is_real = is_real, .is_basic = embedding == nullptr};
  if (embedding == nullptr) stride = 1;
  for (int axis = 2, given = rank - 1; given >= 0; --axis, --given) {
    layout.extents[axis] = is_halved && axis == 2 ? lengths[given] / 2 + 1 : lengths[given];
    layout.strides[axis] = stride;
    stride *= embedding == nullptr ? layout.extents[axis] : embedding[given];
  }
  layout.distance = embedding == nullptr ? stride : distance;
  return layout;
}

// In place, the basic layout gives each real row the room of its modes.
void pad_basic_rows(CufftLayout& real, const CufftLayout& complex) {
  if (!real.is_real || !real.is_basic) return;
  real.strides = {2 * complex.strides[0], 2 * complex.strides[1], 1};
  real.distance = 2 * complex.distance;
}

/// Visits the grid's values in order, each with the first real of its element in memory.
template <class Real, class Visit>
void for_each_element(Grid& grid, const CufftLayout& layout, void* memory, Index first_offset, Visit visit) {
  Precise* value = grid.values.data();
  for (Index x = 0; x < grid.size[0]; ++x) {
    for (Index y = 0; y < grid.size[1]; ++y) {
      for (Index z = 0; z < grid.size[2]; ++z) {
        const Index offset =
            first_offset + x * layout.strides[0] + y * layout.strides[1] + z * layout.strides[2];
        visit(*value++, static_cast<Real*>(memory) + offset * (layout.is_real ? 1 : 2));
      }
    }
  }
}

Index3 size_of(const CufftLayout& layout) {
  return {layout.extents[0], layout.extents[1], layout.extents[2]};
}

// All of the batch is loaded before any is stored, since the two sides may be the same memory.
template <class Real>
void run_in(CufftTransform transform, void* from, void* to, int sign) {
  auto& [rank, batch, is_single, input, output] = transform;
  if (from == to) {
    pad_basic_rows(input, output);
    pad_basic_rows(output, input);
  }
  hyfft::Kinds kinds{};
  if (rank < 3) {  // the batch becomes an axis, so that the reference computes its roots only once
    kinds[0] = hyfft::Kind::none;
    for (CufftLayout* layout : {&input, &output}) {
      layout->extents[0] = batch;
      layout->strides[0] = layout->distance;
    }
    batch = 1;
  }
  const bool from_reals = input.is_real;
  const bool to_reals = output.is_real;
  std::vector<Grid> grids(batch, Grid(size_of(input)));
  for (Index i = 0; i < batch; ++i) {
    for_each_element<Real>(grids[i], input, from, i * input.distance, [=](Precise& value, Real* reals) {
      value = {reals[0], from_reals ? 0 : reals[1]};
      if (to_reals) reals[0] = reals[1] = NAN;
    });
  }
  for (Index i = 0; i < batch; ++i) {
    Grid result = from_reals || (!to_reals && sign == CUFFT_FORWARD)
                      ? reference_forward(grids[i], from_reals, kinds)
                      : reference_backward(grids[i], size_of(output), to_reals, kinds);
    for_each_element<Real>(result, output, to, i * output.distance, [=](const Precise& value, Real* reals) {
      reals[0] = static_cast<Real>(value.real());
      if (!to_reals) reals[1] = static_cast<Real>(value.imag());
    });
  }
}

}  // namespace

CufftTransform::CufftTransform(int axes, const long long* lengths, const long long* input_embedding,
                               long long input_stride, long long input_distance,
                               const long long* output_embedding, long long output_stride,
                               long long output_distance, cufftType type, long long count)
    : rank(axes), batch(count), is_single(type == CUFFT_C2C || type == CUFFT_R2C || type == CUFFT_C2R) {
  const bool from_reals = type == CUFFT_R2C || type == CUFFT_D2Z;
  const bool to_reals = type == CUFFT_C2R || type == CUFFT_Z2D;
  input = layout_of(rank, lengths, input_embedding, input_stride, input_distance, from_reals, to_reals);
  output = layout_of(rank, lengths, output_embedding, output_stride, output_distance, to_reals, from_reals);
}

void CufftTransform::run(void* from, void* to, int sign) const {
  if (is_single) {
    run_in<float>(*this, from, to, sign);
  } else {
    run_in<double>(*this, from, to, sign);
  }
}

}  // namespace virtual_gpus
