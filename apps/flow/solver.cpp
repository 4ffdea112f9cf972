#include "apps/flow/solver.hpp"

#include <array>

#include "apps/flow/launch.hpp"

namespace app {
namespace {

constexpr std::array<Substep, 4> runge_kutta{{{.time = 0, .next = 0.5, .weight = 1.0 / 6, .is_first = true},
                                              {.time = 0.5, .next = 0.5, .weight = 1.0 / 3},
                                              {.time = 0.5, .next = 1, .weight = 1.0 / 3},
                                              {.time = 1, .next = 1, .weight = 1.0 / 6, .is_last = true}}};

/// Dealiasing by the 2/3 rule: the product of two kept modes never aliases to a kept mode.
int highest_wavenumber(Index size) { return static_cast<int>(size - 1) / 3; }

hyfft::Problem velocity_problem(const FlowRequest& request) {
  const Index n = request.size;
  const Index highest = highest_wavenumber(n);
  hyfft::Problem problem{.size = {n, n, n}, .overwrite_input = true, .batch = 3};
  if (!request.masks) problem.kept = {2 * highest + 1, 2 * highest + 1, highest + 1};
  return problem;
}

/// The stress uses the layouts that the velocity's plan chose.
hyfft::Problem stress_problem(hyfft::Problem problem) {
  problem.batch = stress_components;
  return problem;
}

template <class Real>
Amplitude<Real>* array_of(hyfft::Field<std::complex<Real>>& spectrum, std::size_t part) {
  return reinterpret_cast<Amplitude<Real>*>(spectrum.data(part));
}

}  // namespace

template <class Real>
FlowSolver<Real>::FlowSolver(const hyfft::Context& context, const FlowRequest& request)
    : size_(request.size),
      viscosity_(1 / request.reynolds),
      velocity_plan_(context, velocity_problem(request)),
      stress_plan_(context, stress_problem(velocity_plan_.problem())) {
  for_each_mode([&](std::size_t part, const Modes<Real>& modes) {
    return StartVortex<Real>{modes, array_of(velocity_, part), array_of(trial_, part)};
  });
}

template <class Real>
void FlowSolver<Real>::step(double dt, const std::function<void(const char*)>& end_stage) {
  for (const Substep& substep : runge_kutta) {
    velocity_plan_.backward(trial_, velocity_field_, harness_->streams());
    end_stage("backward");
    form_stress();
    end_stage("stress");
    stress_plan_.forward(stress_field_, stress_, harness_->streams());
    end_stage("forward");
    advance(substep, dt);
    end_stage("advance");
  }
}

template <class Real>
Diagnostics FlowSolver<Real>::diagnose() {
  return {.energy = mean_square(false), .enstrophy = mean_square(true)};
}

template <class Real>
const hyfft::Field<Real>& FlowSolver<Real>::finish() && {
  velocity_plan_.backward(trial_, velocity_field_, harness_->streams());
  synchronize();
  return velocity_field_;
}

template <class Real>
void FlowSolver<Real>::form_stress() {
  for (std::size_t part = 0; part < velocity_field_.layouts().size(); ++part) {
    const hyfft::Layout& layout = velocity_field_.layouts()[part];
    const Index points = layout.box.volume();
    launch(layout.device, harness_->streams()[part], points,
           FormStress<Real>{points, velocity_field_.data(part), stress_field_.data(part)});
  }
}

template <class Real>
void FlowSolver<Real>::advance(const Substep& substep, double dt) {
  for_each_mode([&](std::size_t part, const Modes<Real>& modes) {
    return Advance<Real>{.modes = modes,
                         .substep = substep,
                         .dt = static_cast<Real>(dt),
                         .viscosity = static_cast<Real>(viscosity_),
                         .scale = 1 / static_cast<Real>(size_ * size_ * size_),
                         .stress = array_of(stress_, part),
                         .velocity = array_of(velocity_, part),
                         .sum = array_of(sum_, part),
                         .trial = array_of(trial_, part)};
  });
}

// Uses Parseval's theorem. `sum_` serves as scratch, since it is unused between steps.
template <class Real>
double FlowSolver<Real>::mean_square(bool is_enstrophy) {
  for_each_mode([&](std::size_t part, const Modes<Real>& modes) {
    return Weigh<Real>{modes, is_enstrophy, array_of(velocity_, part), array_of(sum_, part)};
  });
  synchronize();  // a norm is not ordered on our streams
  const double norm = sum_.norm();
  return norm * norm;
}

template <class Real>
template <class MakeWork>
void FlowSolver<Real>::for_each_mode(MakeWork make_work) {
  for (std::size_t part = 0; part < velocity_.layouts().size(); ++part) {
    const hyfft::Layout& layout = velocity_.layouts()[part];
    Modes<Real> modes{.count = layout.box.volume(),
                      .period = static_cast<int>(velocity_plan_.spectrum_size()[0]),
                      .highest = highest_wavenumber(size_)};
    for (int axis = 0; axis < 3; ++axis) {
      modes.lower[axis] = static_cast<int>(layout.box.lower[axis]);
      modes.extents[axis] = static_cast<int>(layout.box.extents()[axis]);
    }
    launch(layout.device, harness_->streams()[part], modes.count, make_work(part, modes));
  }
}

template class FlowSolver<float>;
template class FlowSolver<double>;

}  // namespace app
