#include "apps/bench/measure.hpp"

#include <algorithm>
#include <limits>

#include "apps/bench/baselines/bare_exchange.hpp"
#include "apps/bench/baselines/timing.hpp"
#include "apps/common/json.hpp"
#include "apps/common/timeout.hpp"

namespace app {
namespace {

int count_parts(const Team& team) {
  auto parts = static_cast<int>(team.context.devices().size());
  with_timeout([&] { MPI_Allreduce(MPI_IN_PLACE, &parts, 1, MPI_INT, MPI_SUM, team.ranks); });
  return parts;
}

Figures run_case(const Team& team, const BenchRequest& request, RunMode run_mode) {
  const Case::Setup setup{team, request, run_mode};
  if (request.operation == "pme") return measure_pme(setup);
  if (request.operation == "atoms") return measure_atoms(setup);
  if (request.transforms()) return measure_plan(setup);
  return request.operation == "halo" ? measure_halo(setup) : measure_reshape(setup);
}

/// The devices whose memory hyfft's point-to-point transport would hand to MPI, whichever transport the plan
/// has.
std::vector<hyfft::Device> devices_for_mpi(const Team& team) {
  const hyfft::Context context(team.ranks, team.context.devices(), {.exchange = hyfft::Exchange::p2p});
  const Json route = report_of(context)["ranks"][context.rank()]["mpi_route"];
  if (route == "staged" || !is_on_gpus(context)) return {hyfft::Device::host()};
  return route == "direct" ? context.devices() : std::vector{context.devices().front()};
}

/// Times several ways to cut the messages, and returns the fastest. Returns nothing if there are no messages.
std::optional<double> time_bare_exchange(const Team& team, const Json& pairs) {
  if (pairs.is_null())
    fail("--vs exchange needs the bytes between each two ranks, and there are too many ranks");
  if (pairs.empty()) return std::nullopt;
  std::vector<Flow> flows;
  for (const Json& pair : pairs) flows.push_back({pair[0], pair[1], pair[2]});
  const std::vector<hyfft::Device> devices = devices_for_mpi(team);
  std::unique_ptr<Harness> harness;
  on_all_ranks([&] { harness = make_harness(devices); }, team.ranks);

  double fastest = std::numeric_limits<double>::infinity();
  for (const int pieces : {1, 8, 32}) {
    Work exchange;
    on_all_ranks(
        [&] {
          exchange =
              make_bare_exchange(team.ranks, flows, pieces, *harness, static_cast<int>(devices.size()));
        },
        team.ranks);
    fastest = std::min(fastest, time_in_turns(*harness, {exchange}, team.ranks).front());
  }
  return fastest;
}

}  // namespace

BenchRequest with_defaults(BenchRequest request, const Team& team) {
  const int parts =
      request.machine.empty() ? count_parts(team) : static_cast<int>(team.context.devices().size());
  if (request.operation.empty()) request.operation = request.suite == "pme" ? "convolve" : "fft";
  if (request.is_pme()) request.kind = "r2c";
  if (request.operation == "atoms") {
    constexpr Index points_per_atom = 6;  // of water, at a spacing of 0.12 nm
    request.atoms = request.atoms.value_or(Box{{}, request.grid().size}.volume() / points_per_atom);
    request.order = request.order.value_or(4);
    if (request.arrangement.empty()) request.arrangement = "ordered";
    if (request.layout.empty()) request.layout = "slab";
  }
  if (request.grid().has_real_spectrum()) request.kind = "r2r";
  if (request.operation == "halo") request.width = request.width.value_or(1);
  if (request.layout.empty() && !request.transforms()) request.layout = "pencil";
  if (request.transforms()) request.computing_parts = request.computing_parts.value_or(parts);
  if (request.computing_parts > parts)
    fail("--computing-parts is {}, but there are only {} parts; HYFFT_DEVICES lists each rank's",
         request.computing_parts.value(), parts);

  const bool can_capture = parts == 1 && is_on_gpus(team.context);
  if (request.launch.empty()) request.launch = can_capture ? "graph" : "stream";
  if (request.launch == "graph" && !can_capture)
    fail("--launch graph needs one rank with one GPU part; use --launch stream, or set HYFFT_DEVICES=0");
  return request;
}

// Each run has freed its plan and its arrays before the next one starts.
Figures measure(const Team& team, const BenchRequest& request, RunMode run_mode) {
  Figures figures = run_case(team, request, run_mode);
  if (!request.has_timings && request.baseline != "exchange") return figures;
  const std::string timings = run_case(team, request, RunMode::profile).timings;
  if (request.has_timings) figures.timings = timings;
  if (request.baseline == "exchange")
    figures.baseline_seconds = time_bare_exchange(team, Json::parse(timings)["network_pairs"]);
  return figures;
}

}  // namespace app
