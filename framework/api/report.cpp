// Context::report: what `hyfft info` prints.
#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "base/threads.hpp"
#include "comm/topology/cpu_affinity.hpp"
#include "comm/topology/link_kind.hpp"
#include "framework/setup/context_state.hpp"
#include "kernels/device/devices.hpp"

namespace hyfft::detail {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// As "0-3,8", which is how taskset takes them.
std::string ranges_of(const Processors& processors) {
  std::string text;
  for (auto first = processors.begin(); first != processors.end();) {
    auto last = std::adjacent_find(first, processors.end(), [](int a, int b) { return b != a + 1; });
    if (last == processors.end()) --last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", *first);
    if (last != first) text += fmt::format("-{}", *last);
    first = last + 1;
  }
  return text;
}

Json describe_part(const ContextState& context, int part) {
  const Device device = context.devices[part];
  Json json{{"rank", context.communicator.rank()}, {"part", part}, {"device", "host"}};
  if (device.kind == Device::Kind::host) return json;
  const Gpu& gpu = find_gpus().visible[device.ordinal];
  std::vector<int> peers;
  std::vector<const char*> links;
  for (int other = 0; other < std::ssize(context.devices); ++other) {
    const int ordinal = context.devices[other].ordinal;
    links.push_back(name_of(find_link_kind(gpu.pci_address, find_gpus().visible[ordinal].pci_address)));
    if (other != part && (ordinal == device.ordinal || std::ranges::count(gpu.peers, ordinal) > 0))
      peers.push_back(other);
  }
  json.update({{"device", "cuda"},
               {"ordinal", device.ordinal},
               {"name", gpu.name},
               {"uuid", gpu.uuid},
               {"memory_bytes", gpu.memory_bytes},
               {"peer_access", peers},
               {"links", links},
               {"pci_address", gpu.pci_address},
               {"near_cpus", ranges_of(affinity_of(device).processors)}});
  return json;
}

// Collective.
Json describe_rank(const ContextState& context) {
  Json json{{"rank", context.communicator.rank()},   {"host", host_name()},
            {"node", context.node_info.node},        {"cores", context.cores.bound},
            {"node_cores", context.cores.available}, {"threads", host_threads()}};
  if (context.node_info.mpi) {
    const RouteChoice choice =
        predict_route(context.communicator, context.devices, context.settings, context.node_info);
    json.update({{"mpi_route", name_of(choice.route)}, {"mpi_route_reason", choice.reason}});
  }
  for (int part = 0; part < std::ssize(context.devices); ++part)
    json["parts"].push_back(describe_part(context, part));
  return json;
}

// Collective. The context's own warnings, and those that a plan on all of its devices would give about their
// links.
std::vector<std::string> list_warnings(const ContextState& context) {
  std::vector<std::string> warnings;
  if (context.communicator.rank() == 0) warnings = context.warnings;
  if (context.devices.size() > 1 && context.settings.peer != Peer::off) {
    std::ranges::transform(context.node_info.own_links.broken_among(open_parts(context.devices)),
                           std::back_inserter(warnings), warn_about_broken);
  }
  return context.communicator.gather_distinct(warnings);
}

}  // namespace

std::string write_report(const ContextState& context) {
  const MpiAbilities mpi = context.node_info.mpi.value_or(MpiAbilities{"none", false});
  const bool is_cuda_aware = context.communicator.holds_everywhere(mpi.is_cuda_aware == true);
  const bool takes_several_gpus = context.communicator.holds_everywhere(mpi.takes_several_gpus);
  Json report{{"version", HYFFT_VERSION},
              {"mpi", mpi.library},
              {"cuda_aware_mpi", is_cuda_aware},
              {"mpi_takes_several_gpus", takes_several_gpus}};
  for (const std::string& text : context.communicator.gather(text_of(describe_rank(context)))) {
    Json rank = Json::parse(text);
    for (const Json& part : rank["parts"]) report["parts"].push_back(part);
    rank.erase("parts");
    report["ranks"].push_back(rank);
  }
  for (const Fact& setting : list_settings(context.settings))
    report["settings"][setting.name] = setting.value;
  report["warnings"] = list_warnings(context);
  return text_of(report);
}

}  // namespace hyfft::detail
