// The benchmark of reshapes. It holds no more than three arrays of the grid's size at a time.
#include "apps/bench/cases/case.hpp"
#include "apps/bench/reference/filler.hpp"
#include "apps/bench/reference/reference.hpp"
#include "apps/common/layouts.hpp"

namespace app {
namespace {

template <class Value>
Figures run_reshape_case(const Case::Setup& setup) {
  const BenchRequest& request = setup.request;
  const hyfft::Problem sides =
      make_problem(setup.team.context, {.size = request.grid().size}, request.layout);
  Case one(setup);
  auto reshape = one.make<hyfft::Reshape<Value>>(
      hyfft::ReshapeProblem{sides.size, sides.field, sides.spectrum, request.batch});

  const Reference reference(request.grid());
  Filler filler(one.ranks());
  auto source = reshape.make_source();
  auto target = reshape.make_target();
  filler.fill(source, reference.field(), request.batch);
  filler.fill(target, reference.field(), request.batch);
  {
    auto moved = reshape.make_target();
    reshape.forward(source, moved);
    one.check("forward", moved, target);
  }
  // Use other values, or stale data that the forward call left in the plan's buffers would pass the check.
  const Signal other = reference.field().scaled(-0.7);
  filler.fill(source, other, request.batch);
  filler.fill(target, other, request.batch);
  auto result = reshape.make_source();
  reshape.backward(target, result);
  one.check("backward", result, source);

  return one.finish(reshape, {.forward = [&] { reshape.forward(source, target, one.harness().streams()); },
                              .backward = [&] { reshape.backward(target, result, one.harness().streams()); },
                              .copy = one.plain_copy(source, result)});
}

}  // namespace

Figures measure_reshape(const Case::Setup& setup) {
  return with_type(setup.request.is_real(), setup.request.is_single(),
                   [&]<class Value>(Value /*zero*/) { return run_reshape_case<Value>(setup); });
}

}  // namespace app
