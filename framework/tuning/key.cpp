#include "framework/tuning/key.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/digest.hpp"
#include "base/fail.hpp"
#include "base/threads.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::tuning {
namespace {

using detail::Request;

std::string digest_of_all(const Communicator& communicator, const std::string& mine) {
  return digest(fmt::to_string(fmt::join(communicator.gather(mine), "\n")));
}

std::string list_layouts(const std::vector<Layout>& layouts) {
  std::string text;
  for (const Layout& layout : layouts) {
    text += fmt::format("{} {} {} {} {};", layout.box.lower, layout.box.upper, layout.strides,
                        layout.batch_stride, layout.device.ordinal);
  }
  return text;
}

// Members at their defaults are left out, so that adding one does not change the keys of stored tunings.
std::string describe_problem(const Request& request) {
  constexpr std::array operations{"transform", "reshape", "halo", "solve"};
  const auto& [operation, field, spectrum, spline_order, interaction, atoms] = request.signature;
  const Problem& problem = request.problem;
  std::string text = fmt::format("{} {} {}", operations.at(static_cast<std::size_t>(operation)),
                                 fmt::join(problem.size, "x"), name_of(field));
  const auto add = [&](bool applies, const char* name, const auto& value) {
    if (applies) text += fmt::format(", {} {}", name, value);
  };
  add(spline_order.has_value(), "order", spline_order.value_or(0));
  add(interaction == Interaction::dispersion, "of", "dispersion");
  add(problem.scaling != Scaling::none, "scaling", static_cast<int>(problem.scaling));
  add(problem.in_place, "in", "place");
  add(problem.overwrite_input, "overwrites", "input");
  for (const Multiplier kind : problem.multipliers)
    add(true, "times", kind == Multiplier::real ? "real" : "complex");
  add(problem.batch != 1, "batch", problem.batch);
  add(problem.kept != Index3{}, "kept", problem.kept);
  add(problem.support != Index3{}, "support", problem.support);
  add(problem.workspace_limit != 0, "workspace", problem.workspace_limit);
  add(problem.borrows_scratch, "borrows", "scratch");
  add(problem.kinds != Kinds{}, "kinds", to_string(problem.kinds));
  add(problem.halved_axis.has_value(), "halved", problem.halved_axis.value_or(0));
  add(problem.transposes_1d, "transposed", "line");
  add(problem.computing_parts != 0, "parts", problem.computing_parts);
  add(problem.wire == Wire::narrow, "wire", "narrow");
  return text;
}

// It has no host name or UUID, so that the next job finds the tuning on other nodes of the same kind.
std::string describe_rank(const detail::ContextState& context, const std::vector<Device>& named) {
  std::vector<std::string> parts;
  for (const Device device : named.empty() ? context.devices : named) {
    parts.push_back(device.kind == Device::Kind::host ? fmt::format("host of {} threads", host_threads())
                                                      : find_gpus().visible[device.ordinal].name);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_settings(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : list_tuned_settings(settings)) {
    if (value != "auto") text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, value);
  }
  return text.empty() ? "auto" : text;
}

}  // namespace

Key make_key(const Request& request, const detail::PlanOutline& estimate) {
  const Communicator& communicator = estimate.resources->communicator;
  const detail::ContextState& context = *request.context;
  const std::string layouts =
      list_layouts(request.problem.field) + "|" + list_layouts(request.problem.spectrum);
  const std::string rank = describe_rank(context, estimate.placement.devices);
  const std::string settings = describe_settings(estimate.settings);
  std::vector<int> ordinals(context.devices.size());
  std::ranges::transform(context.devices, ordinals.begin(), &Device::ordinal);
  // A tuning is stored as changes to the estimated plan, so the key also holds what the estimate depends on.
  const std::string details =
      fmt::format("{} {} {} {} {} {} {} {}", rank, ordinals, context.node_info.node, settings,
                  estimate.ipc_view.ipc_groups.first_rank(), name_of(estimate.topology.route),
                  name_of(estimate.topology.peer), estimate.settings.machine);
  const std::optional<MpiAbilities>& mpi = context.node_info.mpi;
  return {fmt::format("{}; layouts {}", describe_problem(request), digest_of_all(communicator, layouts)),
          fmt::format("{} x ({}){}; ranks {}", communicator.size(), communicator.gather(rank).front(),
                      mpi && communicator.size() > 1 ? ", " + communicator.gather(mpi->library).front() : "",
                      digest_of_all(communicator, details)),
          communicator.gather(settings).front()};
}

}  // namespace hyfft::tuning
