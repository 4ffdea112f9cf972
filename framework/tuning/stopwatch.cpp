#include "framework/tuning/stopwatch.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "comm/topology/memory_check.hpp"

namespace hyfft::tuning {
namespace {

// The samples are sorted. A network may scatter them by tens of per cent, and then more are needed to tell
// plans apart.
bool are_enough(const std::vector<double>& samples, int repeats, double patience_seconds) {
  constexpr std::size_t fewest = 7;
  constexpr double precision = 0.007;
  const std::size_t count = samples.size();
  if (count < fewest) return false;
  const double median = samples[count / 2];
  const double interquartile_range = samples[count * 3 / 4] - samples[count / 4];
  return interquartile_range / std::sqrt(count) <= precision * median ||
         static_cast<double>(count) * repeats * median >= patience_seconds;
}

}  // namespace

Stopwatch::Stopwatch(std::unique_ptr<detail::PlanState> plan) : plan_(std::move(plan)) {
  allocate(*plan_);
  plan_->resources->communicator.agree([&] { make_arrays(); });
}

void Stopwatch::make_arrays() {
  const Placement& placement = plan_->placement;
  const bool convolves = !placement.multipliers.empty();
  const auto field_bytes = [&](int part) { return placement.field.bytes_on(part); };
  const auto spectrum_bytes = [&](int part) { return placement.spectrum.bytes_on(part); };
  if (placement.task.in_place) {
    add(inputs_, [&](int part) { return std::max(field_bytes(part), spectrum_bytes(part)); });
    outputs_ = inputs_;
  } else {
    add(inputs_, field_bytes);
    add(outputs_, [&](int part) { return convolves ? field_bytes(part) : spectrum_bytes(part); });
  }
  for (const LocalArrays& table : placement.multipliers) {
    if (&table != &placement.multipliers.front()) add(outputs_, field_bytes);
    const bool is_computed = placement.spline_order != 0;
    add(tables_, [&](int part) { return is_computed ? 0 : table.bytes_on(part); });
  }
  if (placement.operation == Operation::solve)
    plan_->engine->set_cell({.cell = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, .alpha = 3}, {});
  if (placement.borrows_scratch) {
    std::vector<void*> scratch;
    add(scratch, [&](int part) { return plan_->engine->scratch_bytes(part); });
    plan_->engine->use_scratch(scratch);
  }
  for (const auto& part : plan_->resources->parts) {
    const Part::Scope scope(*part);
    streams_.push_back(queues_.emplace_back(part->make_queue())->stream());
  }
}

template <class Bytes>
void Stopwatch::add(std::vector<void*>& list, Bytes bytes_on) {
  std::vector<MemoryRequest> requests;
  for (const auto& part : plan_->resources->parts)
    requests.push_back({part.get(), Memory::device, bytes_on(part->number())});
  require_room_for_all(plan_->resources->communicator, requests);
  for (const auto& [part, memory, bytes] : requests) {
    list.push_back(nullptr);
    if (bytes == 0) continue;
    const Part::Scope scope(*part);
    const Address address = memory_.emplace_back(part->allocate(bytes, memory))->address();
    run_once(*part->make_transfer(bytes), {{}, {address}});
    list.back() = address.pointer;
  }
}

void Stopwatch::run(bool waits) {
  engine::Engine& engine = *plan_->engine;
  if (plan_->placement.multipliers.empty()) {
    engine.run(static_cast<int>(Direction::forward), {inputs_, outputs_, streams_});
    engine.run(static_cast<int>(Direction::backward), {outputs_, inputs_, streams_, waits});
    return;
  }
  engine.run(
      plan_->placement.operation == Operation::solve ? detail::solve_schedule : detail::convolution_schedule,
      {inputs_, outputs_, streams_, waits, tables_});
}

double Stopwatch::time_batch(int repeats) {
  plan_->resources->communicator.agree_on_errors();
  const auto start = std::chrono::steady_clock::now();
  for (int left = repeats; left > 0; --left) run(left == 1);
  const std::chrono::duration<double> all = std::chrono::steady_clock::now() - start;
  const int calls = plan_->placement.multipliers.empty() ? 2 * repeats : repeats;
  return std::ranges::max(plan_->resources->communicator.gather_values(all.count())) / calls;
}

double Stopwatch::time(double rival) {
  constexpr double batch_seconds = 0.004;
  constexpr double most_repeats = 200;
  constexpr double hopeless = 1.3;

  time_batch(2);  // loads the kernels, opens the connections and records the graphs
  const int repeats = static_cast<int>(std::min(batch_seconds / time_batch(1), most_repeats)) + 1;
  std::vector<double> samples{time_batch(repeats), time_batch(repeats)};
  if (const double least = std::ranges::min(samples); least > hopeless * rival) return least;
  const double patience_seconds = std::min(0.3, plan_->settings.tune_seconds / 10);
  while (!are_enough(samples, repeats, patience_seconds)) {
    samples.push_back(time_batch(repeats));
    std::ranges::sort(samples);
  }
  return samples[samples.size() / 2];
}

}  // namespace hyfft::tuning
