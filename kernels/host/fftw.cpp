// Transforms on the host, by FFTW.
#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "kernels/fail.hpp"
#include "kernels/hermitian.hpp"
#include "kernels/host/kernels.hpp"

namespace hyfft::host {
namespace {

template <class Real>
struct Fftw;

#define HYFFT_FFTW_FUNCTIONS(Real, prefix)                          \
  template <>                                                       \
  struct Fftw<Real> {                                               \
    using Plan = prefix##plan;                                      \
    using Complex = prefix##complex;                                \
    static constexpr auto init_threads = prefix##init_threads;      \
    static constexpr auto get_threads = prefix##planner_nthreads;   \
    static constexpr auto set_threads = prefix##plan_with_nthreads; \
    static constexpr auto plan_c2c = prefix##plan_guru64_dft;       \
    static constexpr auto plan_r2c = prefix##plan_guru64_dft_r2c;   \
    static constexpr auto plan_c2r = prefix##plan_guru64_dft_c2r;   \
    static constexpr auto execute_c2c = prefix##execute_dft;        \
    static constexpr auto execute_r2c = prefix##execute_dft_r2c;    \
    static constexpr auto execute_c2r = prefix##execute_dft_c2r;    \
    static constexpr auto alignment_of = prefix##alignment_of;      \
    static constexpr auto destroy = prefix##destroy_plan;           \
  }
HYFFT_FFTW_FUNCTIONS(float, fftwf_);
HYFFT_FFTW_FUNCTIONS(double, fftw_);

// Of FFTW's functions, only those that execute are thread-safe.
std::mutex planner_mutex;

fftw_iodim64 dimension_of(const Loop& loop) { return {loop.extent, loop.load_stride, loop.store_stride}; }

// FFTW 3.3.10 stores the floats of a contiguous, even, complex axis four at a time, and crashes if an odd
// stride leaves them unaligned.
bool needs_unaligned_plan(const TransformShape& shape) {
  const auto stride = is_real(shape.store) ? &Loop::load_stride : &Loop::store_stride;
  const auto is_even_row = [&](const Loop& loop) { return loop.*stride == 1 && loop.extent % 2 == 0; };
  const auto is_odd_step = [&](const Loop& loop) { return loop.*stride > 1 && loop.*stride % 2 == 1; };
  const auto complex_end = shape.axes.end() - (shape.load == shape.store ? 0 : 1);
  return is_single(shape.load) && std::any_of(shape.axes.begin(), complex_end, is_even_row) &&
         (is_odd_step(shape.batch) || std::ranges::any_of(shape.axes, is_odd_step));
}

template <class Real>
class Transform final : public Kernel {
  using Api = Fftw<Real>;
  using Complex = typename Api::Complex;

  struct Destroy {
    void operator()(typename Api::Plan plan) const {
      const std::scoped_lock lock(planner_mutex);
      Api::destroy(plan);
    }
  };
  using Plan = std::unique_ptr<std::remove_pointer_t<typename Api::Plan>, Destroy>;

 public:
  explicit Transform(const TransformShape& shape)
      : shape_(shape),
        aligned_(make_plan(shape, needs_unaligned_plan(shape) ? FFTW_UNALIGNED : 0)),
        unaligned_(make_plan(shape, FFTW_UNALIGNED)) {}

  [[nodiscard]] std::string name() const override { return "FFTW"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const Address from = operands.loads[0];
    const Address to = operands.stores[0];
    const bool is_aligned = Api::alignment_of(from.as<Real>()) == 0 && Api::alignment_of(to.as<Real>()) == 0;
    const typename Api::Plan plan = (is_aligned ? aligned_ : unaligned_).get();
    if (is_real(shape_.load)) {
      Api::execute_r2c(plan, from.as<Real>(), to.as<Complex>());
    } else if (is_real(shape_.store)) {
      // FFTW needs no help, but in a program that has loaded MKL, these are MKL's functions.
      const HermitianPlanes planes(shape_);
#pragma omp parallel for if (planes.count() >= threaded_elements)
      for (Index number = 0; number < planes.count(); ++number) planes.project(from.as<Real>(), number);
      Api::execute_c2r(plan, from.as<Complex>(), to.as<Real>());
    } else {
      Api::execute_c2c(plan, from.as<Complex>(), to.as<Complex>());
    }
  }

 private:
  static Plan make_plan(const TransformShape& shape, unsigned flags) {
    const std::scoped_lock lock(planner_mutex);
    Api::init_threads();
    const int callers_threads = Api::get_threads();
    Api::set_threads(volume(shape.axes) * shape.batch.extent > threaded_elements ? omp_get_max_threads() : 1);
    // Estimating gives the same bits on every run.
    const typename Api::Plan plan = call_planner(shape, flags | FFTW_ESTIMATE);
    Api::set_threads(callers_threads);
    if (plan == nullptr) fail("FFTW cannot plan a transform of {} points", volume(shape.axes));
    return Plan(plan);
  }

  static typename Api::Plan call_planner(const TransformShape& shape, unsigned flags) {
    // An estimating planner never touches the arrays. It sees only their alignment and whether they are one.
    alignas(64) static std::array<std::byte, 128> stand_in;
    const Address from{stand_in.data()};
    const Address to = from + (shape.in_place ? 0 : 64);

    std::vector<fftw_iodim64> axes;
    axes.reserve(shape.axes.size());
    for (const Loop& axis : shape.axes) axes.push_back(dimension_of(axis));
    const auto rank = static_cast<int>(axes.size());
    const fftw_iodim64 batch = dimension_of(shape.batch);
    if (is_real(shape.load)) {
      return Api::plan_r2c(rank, axes.data(), 1, &batch, from.as<Real>(), to.as<Complex>(), flags);
    }
    if (is_real(shape.store)) {
      return Api::plan_c2r(rank, axes.data(), 1, &batch, from.as<Complex>(), to.as<Real>(), flags);
    }
    const int sign = shape.direction == Direction::forward ? FFTW_FORWARD : FFTW_BACKWARD;
    return Api::plan_c2c(rank, axes.data(), 1, &batch, from.as<Complex>(), to.as<Complex>(), sign, flags);
  }

  TransformShape shape_;
  Plan aligned_;
  Plan unaligned_;
};

}  // namespace

std::unique_ptr<Kernel> make_transform(const TransformShape& shape) {
  return make_in_precision<Transform>(shape.load, shape);
}

}  // namespace hyfft::host
