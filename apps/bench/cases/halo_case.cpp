// The benchmark of halos, which are periodic and equally wide along each axis that is longer than 1.
#include <array>
#include <cmath>

#include "apps/bench/cases/case.hpp"
#include "apps/bench/reference/ghosts.hpp"
#include "apps/common/layouts.hpp"
#include "apps/common/timeout.hpp"

namespace app {
namespace {

hyfft::HaloProblem halo_problem_of(const hyfft::Context& context, const BenchRequest& request) {
  hyfft::HaloProblem problem{.size = request.grid().size, .batch = request.batch};
  problem.arrays = make_problem(context, request.grid(), request.layout).field;
  for (hyfft::Layout& array : problem.arrays) {
    const Box& owned = problem.owned.emplace_back(array.box);
    for (int axis = 0; axis < 3; ++axis) {
      if (owned.volume() == 0 || problem.size[axis] == 1) continue;
      array.box.lower[axis] -= request.width.value();
      array.box.upper[axis] += request.width.value();
    }
  }
  return problem;
}

/// A dense array for each of the problem's arrays, with the initial values of `Ghosts`. Its functions are
/// collective.
template <class Value>
class HaloArrays {
 public:
  using GhostValues = std::complex<double> (Ghosts::*)(const Ghosts::ArrayPoint&) const;

  HaloArrays(const hyfft::HaloProblem& problem, const Ghosts& ghosts, const Case& one)
      : problem_(problem), ghosts_(ghosts), case_(one) {
    case_.agree([&] {
      for (std::size_t i = 0; i < problem.arrays.size(); ++i) {
        pointers_.push_back(
            static_cast<Value*>(memory_.emplace_back(case_.harness().allocate(i, bytes(i))).get()));
        case_.harness().transfer(i, sample(i, &Ghosts::at_first).data(), pointers_[i], bytes(i));
      }
    });
  }

  [[nodiscard]] const std::vector<Value*>& pointers() const { return pointers_; }

  [[nodiscard]] double relative_error(GhostValues state) const {
    std::array<double, 2> squares{};  // of the difference, and of what is expected
    case_.agree([&] {
      for (std::size_t i = 0; i < pointers_.size(); ++i) {
        const std::vector<Value> expected = sample(i, state);
        std::vector<Value> found(expected.size());
        case_.harness().transfer(i, pointers_[i], found.data(), bytes(i));
        for (std::size_t element = 0; element < found.size(); ++element) {
          squares[0] += std::norm(found[element] - expected[element]);
          squares[1] += std::norm(expected[element]);
        }
      }
    });
    with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, squares.data(), 2, MPI_DOUBLE, MPI_SUM, case_.ranks()); });
    return std::sqrt(squares[0] / squares[1]);
  }

 private:
  [[nodiscard]] Index bytes(std::size_t array) const {
    return problem_.batch * problem_.arrays[array].box.volume() * Index{sizeof(Value)};
  }

  [[nodiscard]] std::vector<Value> sample(std::size_t array, GhostValues state) const {
    const hyfft::Layout& layout = problem_.arrays[array];
    const Box& box = layout.box;
    std::vector<Value> values(problem_.batch * box.volume());
#pragma omp parallel for collapse(4)
    for (Index batch_index = 0; batch_index < problem_.batch; ++batch_index) {
      for (Index x = box.lower[0]; x < box.upper[0]; ++x) {
        for (Index y = box.lower[1]; y < box.upper[1]; ++y) {
          for (Index z = box.lower[2]; z < box.upper[2]; ++z) {
            values[batch_index * box.volume() + layout.offset({x, y, z})] =
                narrow<Value>((ghosts_.*state)({array, batch_index, {x, y, z}}));
          }
        }
      }
    }
    return values;
  }

  const hyfft::HaloProblem& problem_;
  const Ghosts& ghosts_;
  const Case& case_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Value*> pointers_;
};

template <class Value>
Figures run_halo_case(const Case::Setup& setup) {
  const hyfft::HaloProblem problem = halo_problem_of(setup.team.context, setup.request);
  Case one(setup);
  auto halo = one.make<hyfft::Halo<Value>>(problem);

  // Each kind of call has its own arrays, since filling and adding alternately would overflow the values.
  const Ghosts ghosts(problem, one.ranks());
  const HaloArrays<Value> filled(problem, ghosts, one);
  const HaloArrays<Value> added(problem, ghosts, one);
  const HaloArrays<Value> copied(problem, ghosts, one);
  halo.fill(filled.pointers());
  one.check("filled", filled.relative_error(&Ghosts::filled));
  halo.add(added.pointers());
  one.check("added", added.relative_error(&Ghosts::added));

  const auto copy = [&] {
    for (std::size_t i = 0; i < problem.owned.size(); ++i) {
      one.harness().copy(i, filled.pointers()[i], copied.pointers()[i],
                         problem.batch * problem.owned[i].volume() * Index{sizeof(Value)});
    }
  };
  return one.finish(halo, {.forward = [&] { halo.fill(filled.pointers(), one.harness().streams()); },
                           .backward = [&] { halo.add(added.pointers(), one.harness().streams()); },
                           .copy = copy});
}

}  // namespace

Figures measure_halo(const Case::Setup& setup) {
  return with_type(setup.request.is_real(), setup.request.is_single(),
                   [&]<class Value>(Value /*zero*/) { return run_halo_case<Value>(setup); });
}

}  // namespace app
