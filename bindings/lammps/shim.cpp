// Implements LAMMPS's FFT functions with hyfft, translating its boxes, axis order and signs.
#include "bindings/lammps/shim.h"

#include <strings.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "bindings/lammps/conventions.hpp"
#include "bindings/lammps/host_transform.hpp"

using namespace hyfft;
using namespace hyfft::lammps;

namespace {

// LAMMPS uses most plans in one direction only, so each direction's transform is made by its first call.
template <class Complex>
struct HostTransforms {
  std::vector<Complex> unpermuted{};
  std::map<Direction, HostTransform<Complex>> transforms{};
  std::map<std::tuple<Direction, Index, Index>, HostTransform<Complex>>
      lines{};  ///< by their number and length too
};

}  // namespace

struct fft_plan_3d {  // NOLINT(readability-identifier-naming): the name is LAMMPS's
  Context context;
  Shape shape;
  int permute = 0;
  int forward_flag = 1;
  std::variant<HostTransforms<std::complex<double>>, HostTransforms<std::complex<float>>> host_transforms{};
  long forward_calls = 0;
  long backward_calls = 0;
  long line_calls = 0;
};

namespace {

// LAMMPS's functions have no way to fail, and an exception would unwind only this rank.
template <class Work>
auto or_abort(const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hyfft: error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::abort();
  }
}

// An empty box of LAMMPS may have any bounds, outside the grid too.
Box box_of(int ilo, int ihi, int jlo, int jhi, int klo, int khi) {
  if (ihi < ilo || jhi < jlo || khi < klo) return {};
  return {{klo, jlo, ilo}, {khi + 1, jhi + 1, ihi + 1}};
}

Direction direction_of(const fft_plan_3d& plan, int flag) {
  return (flag == 1) == (plan.forward_flag == 1) ? Direction::forward : Direction::backward;
}

// Making the fastest `permute` axes the slowest is the transpose of a matrix whose rows are those axes.
template <class Complex>
void rotate_axes(const std::vector<Complex>& from, const Index3& extents, int permute, Complex* to) {
  const Index rows = permute == 1 ? extents[0] * extents[1] : extents[0];
  const Index columns = permute == 1 ? extents[2] : extents[1] * extents[2];
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) to[column * rows + row] = from[row * columns + column];
  }
}

template <class Complex>
void transform(const fft_plan_3d& plan, HostTransforms<Complex>& host_transforms, Direction direction,
               const void* in, void* out) {
  HostTransform<Complex>& host_transform =
      host_transforms.transforms.try_emplace(direction, plan.context, plan.shape, direction).first->second;
  const auto* input = static_cast<const Complex*>(in);
  auto* output = static_cast<Complex*>(out);
  if (plan.permute == 0) {
    host_transform.run(input, output);
  } else {
    host_transforms.unpermuted.resize(plan.shape.output.volume());
    host_transform.run(input, host_transforms.unpermuted.data());
    rotate_axes(host_transforms.unpermuted, plan.shape.output.extents(), plan.permute, output);
  }
}

template <class Complex>
void transform_lines(const fft_plan_3d& plan, HostTransforms<Complex>& host_transforms, Direction direction,
                     Index count, Index length, void* data) {
  if (count <= 0) return;
  const std::tuple key{direction, count, length};
  if (!host_transforms.lines.contains(key)) {
    const Box all{{}, {count, 1, length}};
    const Shape shape{all.upper, all, all, Scaling::none, {Kind::none, Kind::none, Kind::fourier}};
    host_transforms.lines.try_emplace(key, Context(plan.context.devices()), shape, direction);
  }
  host_transforms.lines.at(key).run(static_cast<Complex*>(data), static_cast<Complex*>(data));
}

// The one sign that the preload took effect, since LAMMPS runs just as well without it.
void report_calls(const fft_plan_3d& plan) {
  const char* log = std::getenv("HYFFT_LOG");
  if (plan.context.rank() != 0 || log == nullptr || strcasecmp(log, "info") != 0) return;
  const Index3& size = plan.shape.size;
  std::fprintf(stderr,
               "hyfft: LAMMPS's plan of %ldx%ldx%ld had %ld forward, %ld backward and %ld 1-D calls\n",
               size[2], size[1], size[0], plan.forward_calls, plan.backward_calls, plan.line_calls);
}

}  // namespace

fft_plan_3d* fft_3d_create_plan(MPI_Comm communicator, int nfast, int nmid, int nslow,  //
                                int in_ilo, int in_ihi, int in_jlo, int in_jhi, int in_klo, int in_khi,
                                int out_ilo, int out_ihi, int out_jlo, int out_jhi, int out_klo, int out_khi,
                                int scaled, int permute, int* nbuf, int /*usecollective*/) {
  const void* caller = __builtin_return_address(0);
  return or_abort([&] {
    const Conventions conventions = conventions_of_caller(caller);
    if (permute < 0 || permute > 2) throw Error("permute is " + std::to_string(permute) + "; use 0, 1 or 2");
    const Shape shape{{nslow, nmid, nfast},
                      box_of(in_ilo, in_ihi, in_jlo, in_jhi, in_klo, in_khi),
                      box_of(out_ilo, out_ihi, out_jlo, out_jhi, out_klo, out_khi),
                      scaled == 0 ? Scaling::none : Scaling::backward};
    *nbuf = static_cast<int>(shape.input.volume() + shape.output.volume());
    auto* plan = new fft_plan_3d{Context(communicator), shape, permute, conventions.forward_flag};
    if (conventions.precision == Precision::f32)
      plan->host_transforms = HostTransforms<std::complex<float>>();
    return plan;
  });
}

void fft_3d_destroy_plan(fft_plan_3d* plan) {
  report_calls(*plan);
  delete plan;
}

void fft_3d(void* in, void* out, int flag, fft_plan_3d* plan) {
  const Direction direction = direction_of(*plan, flag);
  ++(direction == Direction::forward ? plan->forward_calls : plan->backward_calls);
  or_abort([&] {
    std::visit([&](auto& host_transforms) { transform(*plan, host_transforms, direction, in, out); },
               plan->host_transforms);
  });
}

void fft_1d_only(void* data, int nsize, int flag, fft_plan_3d* plan) {
  ++plan->line_calls;
  or_abort([&] {
    const Index3& size = plan->shape.size;
    for (const Index length : {size[2], size[1], size[0]}) {
      std::visit(
          [&](auto& host_transforms) {
            transform_lines(*plan, host_transforms, direction_of(*plan, flag), nsize / length, length, data);
          },
          plan->host_transforms);
    }
  });
}
