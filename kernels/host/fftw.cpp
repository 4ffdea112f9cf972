// Transforms on the host, by FFTW.
#include <fftw3.h>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/host_memory.hpp"
#include "base/threads.hpp"
#include "kernels/elementwise/hermitian.hpp"
#include "kernels/host/fftw_sharing.hpp"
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

/// What FFTW allocates by itself, as measured on the estimated plans of FFTW 3.3.10. It ends the process if
/// it cannot.
struct FftwMemory {
  Index tables = 0;
  Index in_call = 0;  // for each thread

  explicit FftwMemory(const TransformShape& shape) {
    const Index element = size_of(complex_of(shape.load));
    for (const Loop& axis : shape.axes) {
      const Index length = axis.extent;
      const Index prime = largest_prime_factor(length);
      const bool is_halved = shape.load != shape.store && &axis == &shape.axes.back();
      // Twiddles take a table of the line's length, except in long complex lines with many small factors,
      // which compute them from two short tables. Rader's and Bluestein's algorithms add multiples of the
      // prime.
      const bool has_short_tables = !is_halved && length >= Index{1} << 20 && length % 64 == 0 && prime <= 7;
      const Index twiddles = has_short_tables ? length / 8 : 2 * length;
      tables += (twiddles + 6 * prime) / (is_halved ? 2 : 1) * element;
      const Index buffer = prime > 1024 ? 2 * length + prime : length % 2 * length / 2;
      in_call = std::max(in_call, buffer * element);
    }
  }
};

int threads_for(const TransformShape& shape) {
  return volume(shape.axes) * shape.batch.extent > threaded_elements ? host_threads() : 1;
}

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
      const FftwPlannerLock lock;
      Api::destroy(plan);
    }
  };
  using Plan = std::unique_ptr<std::remove_pointer_t<typename Api::Plan>, Destroy>;

 public:
  explicit Transform(const TransformShape& shape)
      : shape_(shape),
        threads_(threads_for(shape)),
        memory_(shape),
        aligned_(make_plan(needs_unaligned_plan(shape) ? FFTW_UNALIGNED : 0, memory_.tables)),
        unaligned_(make_plan(FFTW_UNALIGNED, memory_.tables / 2)) {}

  [[nodiscard]] std::string name() const override { return "FFTW"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const Address from = operands.loads[0];
    const Address to = operands.stores[0];
    if (is_real(shape_.store)) {
      // FFTW needs no help, but in a program that has loaded MKL, these are MKL's functions.
      const HermitianPlanes planes(shape_);
      parallel_for(planes.count(), planes.count() >= threaded_elements,
                   [&](Index number) { planes.project(from.as<Real>(), number); });
    }
    // Smaller buffers are not worth a check of free memory, and a cache block's transform must not throw.
    if (memory_.in_call > small_bytes) {
      const Index lines =
          volume(shape_.axes) * shape_.batch.extent / std::ranges::max(shape_.axes, {}, &Loop::extent).extent;
      require_address_space(memory_.in_call * std::min<Index>(threads_, lines));
    }
    const auto work = [&] { execute(from, to); };
    if (threads_ == 1) {
      work();
    } else {
      run_with_fftw_threads(std::cref(work));
    }
  }

 private:
  static constexpr Index small_bytes = Index{2} << 20;

  void execute(Address from, Address to) const {
    const bool is_aligned = Api::alignment_of(from.as<Real>()) == 0 && Api::alignment_of(to.as<Real>()) == 0;
    const typename Api::Plan plan = (is_aligned ? aligned_ : unaligned_).get();
    if (is_real(shape_.load)) {
      Api::execute_r2c(plan, from.as<Real>(), to.as<Complex>());
    } else if (is_real(shape_.store)) {
      Api::execute_c2r(plan, from.as<Complex>(), to.as<Real>());
    } else {
      Api::execute_c2c(plan, from.as<Complex>(), to.as<Complex>());
    }
  }

  [[nodiscard]] Plan make_plan(unsigned flags, Index table_bytes) const {
    const FftwPlannerLock lock;
    require_address_space(table_bytes + small_bytes);
    Api::init_threads();
    const int callers_threads = Api::get_threads();
    if (callers_threads != threads_) Api::set_threads(threads_);
    // Estimating gives the same bits on every run.
    const typename Api::Plan plan = call_planner(shape_, flags | FFTW_ESTIMATE);
    // FFTW sets the number without a lock, so the caller may have set another meanwhile.
    if (callers_threads != threads_ && Api::get_threads() == threads_) Api::set_threads(callers_threads);
    if (plan == nullptr) fail("FFTW cannot plan a transform of {} points", volume(shape_.axes));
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
  int threads_;
  FftwMemory memory_;
  Plan aligned_;
  Plan unaligned_;
};

}  // namespace

Index table_bytes_of(const TransformShape& shape) {
  const FftwMemory memory(shape);
  return memory.tables + memory.in_call;
}

std::unique_ptr<Kernel> make_transform(const TransformShape& shape) {
  return make_in_precision<Transform>(shape.load, shape);
}

}  // namespace hyfft::host
