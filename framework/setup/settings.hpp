// Options and environment variables, merged and checked.
#pragma once

#include <hyfft/options.hpp>
#include <hyfft/types.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/disk_cache.hpp"
#include "comm/bootstrap/agreement.hpp"

namespace hyfft {

struct Settings {
  std::vector<Device> devices{};  ///< none: this rank's share of the node
  int streams = 0;                ///< 0: `planner::usual_streams`
  int chunks = 0;                 ///< 0: by size
  Peer peer = Peer::automatic;
  int ipc_ranks = 0;  ///< 0: all of a node
  MpiRoute mpi_route = MpiRoute::automatic;
  Exchange exchange = Exchange::automatic;
  double timeout = 0;
  std::string trace{};
  Log log = Log::warn;
  Kernels kernels = Kernels::automatic;
  Effort effort = Effort::estimate;
  std::string cache_dir = cache::default_folder();
  std::string machine{};  ///< a file; none: the generic machine
  double tune_seconds = 30;
  bool timings = false;
  bool graph_events = true;
  bool mps_barriers = false;
};

/// Each value comes from the first that has it: `options`, `defaults`, the environment. Throws for a bad one.
Settings resolve(const Options& options, const Options& defaults = {});

/// Sets the member `name` to what `text` would mean in its variable. Throws for a bad name or value.
void set_option(Options& options, std::string_view name, std::string_view text);

/// Each variable with its value, written as it would be set.
std::vector<Fact> list_settings(const Settings& settings);
/// Those of them that must be the same on all ranks.
std::vector<Fact> list_shared_settings(const Settings& settings);

/// Those that shape a plan and can be left for it to choose, by their names in `Options`.
std::vector<Fact> list_tuned_settings(const Settings& settings);

/// A warning for each variable that starts with HYFFT_ and is no setting.
std::vector<std::string> warn_about_unknown_variables();

std::string name_of(Peer peer);
std::string name_of(MpiRoute route);
std::string name_of(Exchange transport_kind);

}  // namespace hyfft
