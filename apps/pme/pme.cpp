// The command `hyfft pme`: reads a case file, computes its reciprocal sum, and reports.
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "apps/common/commands.hpp"
#include "apps/common/json.hpp"
#include "apps/pme/case_file.hpp"
#include "apps/pme/reciprocal.hpp"

namespace app {
namespace {

/// The largest difference, divided by the largest reference value unless that is zero.
template <class Row>
double difference(std::span<const Row> found, std::span<const Row> expected) {
  double error = 0;
  double scale = 0;
  for (std::size_t row = 0; row < expected.size(); ++row) {
    for (std::size_t i = 0; i < expected[row].size(); ++i) {
      error = std::max(error, std::abs(found[row][i] - expected[row][i]));
      scale = std::max(scale, std::abs(expected[row][i]));
    }
  }
  return scale == 0 ? error : error / scale;
}

template <class Row>
double difference(const Row& found, const Row& expected) {
  return difference<Row>({&found, 1}, {&expected, 1});
}

Json differences(const Reciprocal& result, const System& system) {
  const auto& [energy, virial, forces] = system.reference;
  Json known = Json::object();
  if (energy) known["energy"] = difference(std::array{result.sums.energy}, std::array{*energy});
  if (virial) known["virial"] = difference(result.sums.virial, *virial);
  if (!forces.empty()) known["forces"] = difference<Vector>(result.forces, forces);
  return known;
}

// The library itself refuses forces that overflow.
void check_finite(const hyfft::PmeSums& sums, const PmeRequest& request) {
  if (std::isfinite(sums.energy) &&
      std::ranges::all_of(sums.virial, [](double value) { return std::isfinite(value); }))
    return;
  fail(
      "the result overflows in {}; give the charges, lengths and coulomb of '{}' in units that keep them "
      "nearer 1",
      request.precision == "f32" ? "float" : "double", request.path);
}

Json to_json(const Reciprocal& result, const System& system, const PmeRequest& request, bool is_on_gpus) {
  Json seconds;
  for (std::size_t stage = 0; stage < time_names.size(); ++stage)
    seconds[time_names[stage]] = result.seconds[stage];
  return {{"atoms", system.charges.size()},
          {"grid", system.grid},
          {"order", system.order},
          {"precision", request.precision},
          {"device", is_on_gpus ? "cuda" : "host"},
          {"energy", result.sums.energy},
          {"virial", result.sums.virial},
          {"differences", differences(result, system)},
          {"seconds", seconds},
          {"forces", result.forces}};
}

std::string summarise(const Reciprocal& result, const System& system, const PmeRequest& request,
                      bool is_on_gpus) {
  const int digits = request.precision == "f32" ? 7 : 13;
  std::string text = fmt::format("{} atoms, a grid of {}, order {}, in {} on {}\n", system.charges.size(),
                                 fmt::join(system.grid, "x"), system.order, request.precision,
                                 is_on_gpus ? "GPUs" : "host parts");
  text += fmt::format("energy     {:.{}g}\nvirial    ", result.sums.energy, digits);
  for (const double component : result.sums.virial) text += fmt::format(" {:.{}g}", component, digits);
  text += " (xx yy zz xy xz yz)\n";
  for (std::size_t stage = 0; stage < time_names.size(); ++stage)
    text += fmt::format("{:10} {:.4f} ms\n", time_names[stage], 1e3 * result.seconds[stage]);

  const Json known = differences(result, system);
  if (!known.empty()) text += "differences from the file, over its largest value:\n";
  for (const auto& [name, value] : known.items())
    text += fmt::format("{:10} {:.1e}\n", name, value.get<double>());
  return text;
}

}  // namespace

void pme(const Common& common, const PmeRequest& request) {
  const System system = replicated(read_case(request.path), request.copies);
  const hyfft::Context context(MPI_COMM_WORLD);
  const Reciprocal result = compute_reciprocal(context, system, request);
  check_finite(result.sums, request);
  if (!is_root()) return;
  print(common.json ? to_json(result, system, request, is_on_gpus(context)).dump() + '\n'
                    : summarise(result, system, request, is_on_gpus(context)));
}

}  // namespace app
