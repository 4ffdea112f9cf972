#include "framework/setup/problem.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"
#include "framework/setup/layouts.hpp"
#include "kernels/pme/splines.hpp"

namespace hyfft {
namespace {

constexpr std::array kind_names{"fourier", "dct1", "dct2", "dct3", "dct4",
                                "dst1",    "dst2", "dst3", "dst4", "none"};

void check_kinds(const Problem& problem) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    const Kind kind = problem.kinds[axis];
    if (static_cast<std::size_t>(kind) >= kind_names.size())
      fail("Problem::kinds holds {}, which is no Kind", static_cast<int>(kind));
    if (kind == Kind::dct1 && problem.size[axis] < 2)
      fail("axis {} has 1 point, but dct1 needs at least 2; give it the kind none", axis);
  }
}

planner::Transforms transforms_of(const Problem& problem, Element field) {
  check_kinds(problem);
  planner::Transforms transforms{problem.kinds};
  const Axes fourier = transforms.fourier_axes();
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (fourier[axis] && is_real(field)) transforms.halved = axis;
  }
  if (!problem.halved_axis) return transforms;

  const int axis = transforms.halved = *problem.halved_axis;
  if (!is_real(field))
    fail("Problem::halved_axis is {}, but a complex field is not halved; leave it unset", axis);
  if (axis < 0 || axis >= grid_axes || !fourier[axis]) {
    fail("Problem::halved_axis is {}, but the kinds are {}; name a Fourier axis, or leave it unset", axis,
         to_string(problem.kinds));
  }
  return transforms;
}

void check_spectrum_type(const planner::Task& task, Element spectrum) {
  if (spectrum == task.spectrum_element()) return;
  const std::string real = name_of(task.element);
  fail("with the kinds {}, a real field has a {} spectrum; use Plan<{}>", to_string(task.transforms.kinds),
       task.halves() ? "complex" : "real", task.halves() ? real : fmt::format("{0}, {0}", real));
}

void check_kept(const planner::Task& task) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (task.kept[axis] < 0 || task.kept[axis] > task.unpruned_size()[axis]) {
      fail("Problem::kept is {}, but the spectrum has {} modes; zero keeps all of an axis",
           fmt::join(task.kept, "x"), fmt::join(task.unpruned_size(), "x"));
    }
    if (task.transforms.kinds[axis] == Kind::none && task.spectrum_size()[axis] != task.size[axis]) {
      fail(
          "Problem::kept is {}, but axis {} has the kind none, and so no modes to drop; zero keeps all of it",
          fmt::join(task.kept, "x"), axis);
    }
  }
}

void check_support(const planner::Task& task) {
  for (int axis = 0; axis < grid_axes; ++axis) {
    if (task.support[axis] < 0 || task.support[axis] > task.size[axis]) {
      fail("Problem::support is {}, but the grid has {} points; zero is all of an axis",
           fmt::join(task.support, "x"), fmt::join(task.size, "x"));
    }
    if (task.transforms.kinds[axis] == Kind::none && task.padded_axes()[axis]) {
      fail(
          "Problem::support is {}, but axis {} has the kind none, and so cannot be padded; zero is all of it",
          fmt::join(task.support, "x"), axis);
    }
  }
}

void check_can_transpose(const Problem& problem) {
  if (std::ranges::count(problem.size, 1) < grid_axes - 1)
    fail("Problem::transposes_1d is set, but the size {} is not 1-D; leave it unset",
         fmt::join(problem.size, "x"));
  if (!problem.spectrum.empty())
    fail(
        "Problem::transposes_1d is set, so the plan chooses the spectrum's layouts; leave Problem::spectrum "
        "empty");
}

void check_splines(int order, const Index3& size) {
  check_spline_order(order, "PmeProblem::order");
  if (std::ranges::min(size) < order) {
    fail("the grid is {}, but splines of order {} need that many points on each axis", fmt::join(size, "x"),
         order);
  }
}

std::vector<Element> elements_of(const std::vector<Multiplier>& multipliers, Element spectrum) {
  if (multipliers.size() > max_multipliers) {
    fail("Problem::multipliers has {} entries, but the limit is {}; convolve several times",
         multipliers.size(), max_multipliers);
  }
  std::vector<Element> elements;
  for (const Multiplier kind : multipliers) {
    if (kind != Multiplier::real && kind != Multiplier::complex)
      fail("Problem::multipliers holds {}, which is no Multiplier", static_cast<int>(kind));
    if (kind == Multiplier::complex && is_real(spectrum))
      fail("Problem::multipliers has a complex one, but the spectrum is real; use Multiplier::real");
    elements.push_back(kind == Multiplier::real ? real_of(spectrum) : spectrum);
  }
  return elements;
}

// The factor by which an unscaled forward and backward transform along one axis multiply the field.
Index logical_length(Kind kind, Index length) {
  switch (kind) {
    case Kind::none: return 1;
    case Kind::fourier: return length;
    case Kind::dct1: return 2 * (length - 1);
    case Kind::dst1: return 2 * (length + 1);
    default: return 2 * length;
  }
}

void set_scales(planner::Task& task, Scaling scaling) {
  double gain = 1;
  for (int axis = 0; axis < grid_axes; ++axis)
    gain *= static_cast<double>(logical_length(task.transforms.kinds[axis], task.size[axis]));
  switch (scaling) {
    case Scaling::none: return;
    case Scaling::forward: task.forward_scale = 1 / gain; return;
    case Scaling::backward: task.backward_scale = 1 / gain; return;
    case Scaling::symmetric: task.forward_scale = task.backward_scale = 1 / std::sqrt(gain); return;
  }
  fail("Problem::scaling is {}, which is no Scaling", static_cast<int>(scaling));
}

planner::Task make_task(const Signature& signature, const Problem& problem) {
  check_size(problem.size, problem.batch);
  if (signature.spline_order) check_splines(*signature.spline_order, problem.size);
  if (problem.workspace_limit < 0)
    fail("Problem::workspace_limit is {}; it counts bytes, and zero is no limit", problem.workspace_limit);
  if (problem.wire != Wire::exact && problem.wire != Wire::narrow)
    fail("Problem::wire is {}, which is no Wire", static_cast<int>(problem.wire));
  planner::Task task{.size = problem.size,
                     .element = signature.field,
                     .in_place = problem.in_place,
                     .overwrite_input = problem.overwrite_input,
                     .batch = problem.batch,
                     .kept = problem.kept,
                     .support = problem.support,
                     .transforms = transforms_of(problem, signature.field),
                     .transposes_1d = problem.transposes_1d,
                     .has_narrow_wire = problem.wire == Wire::narrow};
  if (problem.transposes_1d) check_can_transpose(problem);
  check_spectrum_type(task, signature.spectrum);
  check_kept(task);
  check_support(task);
  task.multipliers = elements_of(problem.multipliers, signature.spectrum);
  set_scales(task, problem.scaling);
  return task;
}

std::string to_string(const std::vector<Multiplier>& multipliers) {
  std::string text;
  for (const Multiplier kind : multipliers)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", kind == Multiplier::real ? "real" : "complex");
  return "{" + text + "}";
}

std::vector<Fact> list_facts(const Signature& signature, const Problem& problem, const planner::Task& task) {
  constexpr std::array operations{"a transform", "a reshape", "a halo", "a PME solve"};
  constexpr std::array scalings{"none", "forward", "backward", "symmetric"};
  return {{"the size", fmt::to_string(fmt::join(problem.size, "x"))},
          {"the operation", operations.at(static_cast<std::size_t>(signature.operation))},
          {"the splines' order", signature.spline_order ? fmt::to_string(*signature.spline_order) : "none"},
          {"the interaction", signature.interaction == Interaction::coulomb ? "coulomb" : "dispersion"},
          {"AtomsProblem::stray", signature.atoms ? fmt::to_string(signature.atoms->stray) : "none"},
          {"the field's type", name_of(task.element)},
          {"the batch", fmt::to_string(problem.batch)},
          {"Problem::kinds", to_string(problem.kinds)},
          {"Problem::halved_axis", fmt::to_string(task.transforms.halved)},
          {"Problem::transposes_1d", fmt::to_string(problem.transposes_1d)},
          {"Problem::computing_parts", fmt::to_string(problem.computing_parts)},
          {"Problem::wire", task.has_narrow_wire ? "narrow" : "exact"},
          {"Problem::kept", fmt::to_string(fmt::join(task.spectrum_size(), "x"))},
          {"Problem::support", fmt::to_string(fmt::join(task.field_size(), "x"))},
          {"Problem::scaling", scalings.at(static_cast<std::size_t>(problem.scaling))},
          {"Problem::workspace_limit", fmt::to_string(problem.workspace_limit)},
          {"Problem::borrows_scratch", fmt::to_string(problem.borrows_scratch)},
          {"Problem::in_place", fmt::to_string(problem.in_place)},
          {"Problem::overwrite_input", fmt::to_string(problem.overwrite_input)},
          {"Problem::multipliers", to_string(problem.multipliers)}};
}

}  // namespace

planner::Task agree_on_task(const Communicator& communicator, const Signature& signature,
                            const Problem& problem, const Settings& settings) {
  planner::Task task;
  communicator.agree([&] { task = make_task(signature, problem); });
  std::vector<Fact> facts = list_facts(signature, problem, task);
  std::ranges::move(list_shared_settings(settings), std::back_inserter(facts));
  require_agreement(communicator, facts);
  return task;
}

void check_spline_order(int order, const char* name) {
  if (order < pme::lowest_order || order > pme::highest_order)
    fail("{} is {}, but the splines' order is 4 to 8", name, order);
}

std::string to_string(const Kinds& kinds) {
  const auto name = [&](int axis) { return kind_names.at(static_cast<std::size_t>(kinds[axis])); };
  return fmt::format("{}, {}, {}", name(0), name(1), name(2));
}

}  // namespace hyfft
