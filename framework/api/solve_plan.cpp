#include "framework/api/solve_plan.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "framework/api/make_plan.hpp"

namespace hyfft::detail {
namespace {

void add(PmeSums& sums, const PmeSums& more) {
  sums.energy += more.energy;
  for (std::size_t i = 0; i < sums.virial.size(); ++i) sums.virial[i] += more.virial[i];
}

// The comparison has a tolerance, because each rank may have computed its cell in single precision.
bool are_alike(const Ewald& a, const Ewald& b) {
  constexpr double tolerance = 1e-5;
  const auto is_near = [](double x, double y, double scale) { return std::abs(x - y) <= tolerance * scale; };
  bool alike = is_near(a.alpha, b.alpha, a.alpha) && is_near(a.coulomb, b.coulomb, std::abs(a.coulomb));
  for (int edge = 0; edge < grid_axes; ++edge) {
    const auto& [x, y, z] = a.cell[edge];
    for (int axis = 0; axis < grid_axes; ++axis)
      alike = alike && is_near(a.cell[edge][axis], b.cell[edge][axis], std::hypot(x, y, z));
  }
  return alike;
}

}  // namespace

SolvePlan::SolvePlan(const Request& request)
    : plan_(make_plan(request)),
      sums_by_rank_(std::make_unique<RankSums[]>(plan_->resources->communicator.size())) {
  for (const auto& part : plan_->resources->parts) {
    const Part::Scope scope(*part);
    Share& share = shares_.emplace_back();
    if (plan_->placement.multipliers.front().bytes_on(part->number()) > 0) {
      share.pinned = part->allocate(sizeof(PmeSums), Memory::pinned);
    } else {
      share = {nullptr, part->make_callers_queue(), part->make_transfer(sizeof(PmeSums))};
      share.queue->reserve(1);
    }
    pinned_shares_.push_back(share.pinned ? share.pinned->address().pointer : nullptr);
  }
}

const Ewald& SolvePlan::ewald() const {
  if (!ewald_) fail("this solver has no cell yet; call solver.set_ewald first");
  return *ewald_;
}

// Bad values are normally reported by the next solve, which tells all ranks. The replay of a CUDA graph
// checks nothing, so they are checked here if the plan is or was captured.
void SolvePlan::set_ewald(const Ewald& ewald, const Pointers* streams) {
  const Placement& placement = plan_->placement;
  engine::Engine& engine = *plan_->engine;
  const std::span ordered_on =
      streams == nullptr ? std::span<const Stream>() : plan_->arguments.take_streams(streams);
  const bool is_captured = engine.is_capturing(ordered_on);
  if (is_captured || engine.was_captured())
    pme::check_ewald(ewald, placement.field.size, placement.field.element, placement.interaction);
  if (is_captured && !ewald_) engine.set_cell(ewald_.emplace(ewald), {});
  engine.set_cell(ewald, ordered_on);
  if (!is_captured) ewald_ = ewald;
}

void SolvePlan::run(const engine::Call& call, bool has_shares) {
  plan_->engine->run(has_shares ? summing_schedule : solve_schedule, call);
  try {
    if (has_shares) clear_idle_shares(call);
  } catch (...) {
    plan_->engine->refuse();
  }
}

// No step runs on a part that holds no modes.
void SolvePlan::clear_idle_shares(const engine::Call& call) {
  for (const auto& part : plan_->resources->parts) {
    const Share& share = shares_[part->number()];
    if (!share.zeros) continue;
    const Part::Scope scope(*part);
    cleared_.stores[0] = {static_cast<std::byte*>(call.sums[part->number()]), part.get()};
    share.queue->follow(call.streams[part->number()]);
    share.queue->launch(*share.zeros, cleared_);
    if (part->device().kind == Device::Kind::host) share.queue->synchronize();
  }
}

void SolvePlan::run_for_sums(engine::Call call) {
  call.sums = pinned_shares_;
  call.waits = true;
  plan_->engine->run(summing_schedule, call);
}

PmeSums SolvePlan::gather_sums() {
  PmeSums mine;
  for (const void* share : pinned_shares_) {
    if (share != nullptr) add(mine, *static_cast<const PmeSums*>(share));
  }
  const Communicator& communicator = plan_->resources->communicator;
  try {
    communicator.gather_values_into(RankSums{mine, ewald()}, sums_by_rank_);
  } catch (...) {
    plan_->engine->refuse();
  }

  PmeSums all;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (!are_alike(sums_by_rank_[0].ewald, sums_by_rank_[rank].ewald))
      fail("rank {} has another cell, alpha or coulomb than rank 0; call set_ewald alike on every rank",
           rank);
    add(all, sums_by_rank_[rank].sums);
  }
  return all;
}

}  // namespace hyfft::detail
