// The command `hyfft info`: prints the ranks, devices and settings that a context finds.
#include "apps/common/commands.hpp"
#include "apps/common/common.hpp"
#include "apps/common/json.hpp"

namespace app {
namespace {

std::string text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

void print_part(const Json& part) {
  print(fmt::format("  part {}: ", text(part["part"])));
  if (part["device"] == "host") {
    print("host");
  } else {
    print(fmt::format("GPU {}, {}, {:.1f} GiB, peer access to parts {}", text(part["ordinal"]),
                      text(part["name"]), part["memory_bytes"].get<double>() / (1 << 30),
                      text(part["peer_access"])));
    if (part["links"].size() > 1) print(", links " + text(part["links"]));
    const std::string near = text(part["near_cpus"]);
    print(near.empty() ? ", far from all of the rank's cores" : ", near CPUs " + near);
  }
  print("\n");
}

}  // namespace

void info(const Common& common) {
  const hyfft::Context context(MPI_COMM_WORLD);
  const Json report = report_of(context);
  if (common.json) {
    print(report.dump() + '\n');
    return;
  }

  print(fmt::format("hyfft {}\nMPI: {}, {}CUDA-aware\n", text(report["version"]), text(report["mpi"]),
                    report["cuda_aware_mpi"] == true ? "" : "not known to be "));
  for (const Json& rank : report["ranks"]) {
    const std::string sharing =
        rank["node"] == rank["rank"] ? "" : ", the node of rank " + text(rank["node"]);
    print(fmt::format("rank {} on {}{}: {} of {} cores, {} threads; MPI route {}, because {}\n",
                      text(rank["rank"]), text(rank["host"]), sharing, text(rank["cores"]),
                      text(rank["node_cores"]), text(rank["threads"]), text(rank["mpi_route"]),
                      text(rank["mpi_route_reason"])));
    for (const Json& part : report["parts"]) {
      if (part["rank"] == rank["rank"]) print_part(part);
    }
  }
  print("settings:\n");
  for (const auto& [name, value] : report["settings"].items())
    print(fmt::format("  {}={}\n", name, text(value)));
  print(describe_warnings(report["warnings"]));
}

}  // namespace app
