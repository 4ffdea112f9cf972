// PME's solve, as a threaded loop.
#include <algorithm>
#include <numeric>

#include "base/threads.hpp"
#include "kernels/host/kernels.hpp"
#include "kernels/pme/solver.hpp"

namespace hyfft::host {
namespace {

// Each stretch has sums of its own, so that their order does not depend on the threads.
constexpr Index stretch = 2048;

template <class Real>
class Solve final : public Kernel {
 public:
  explicit Solve(const SolveShape& shape)
      : modes_(pme::Solver<Real>::modes_of(shape)),
        solver_(shape, modes_.data()),
        moments_(divide_up(solver_.walk.count(), stretch)) {}

  [[nodiscard]] std::string name() const override { return "solve"; }
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    const pme::Frame* frame = solver_.bind(operands);
    const Index count = solver_.walk.count();
    parallel_for(std::ssize(moments_), count >= threaded_elements, [&](Index place) {
      const Index first = place * stretch;
      pme::Moments moments{};
      for (Index number = first; number < std::min(first + stretch, count); ++number)
        solver_(number, moments);
      moments_[place] = moments;
    });
    if (solver_.sums)
      frame->sum_up(std::accumulate(moments_.begin(), moments_.end(), pme::Moments{}),
                    operands.sums.as<double>());
  }

 private:
  std::vector<pme::Mode<Real>> modes_;
  pme::Solver<Real> solver_;
  std::vector<pme::Moments> moments_;
};

class CellWriter final : public pme::CellWriter {
 public:
  void run(LaunchTarget /*target*/, const Operands& operands) override {
    *operands.stores[0].as<pme::ReciprocalCell>() = cell;
  }
};

}  // namespace

std::unique_ptr<pme::CellWriter> make_cell_writer() { return std::make_unique<CellWriter>(); }

std::unique_ptr<Kernel> make_solve(const SolveShape& shape) {
  return make_in_precision<Solve>(shape.element, shape);
}

}  // namespace hyfft::host
