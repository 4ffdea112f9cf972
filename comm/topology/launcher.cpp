#include "comm/topology/launcher.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace hyfft {
namespace {

constexpr int no_number = -1;

int leading_number(std::string_view text) {
  int number = no_number;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string_view launchers_variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

// Slurm lists the tasks of all nodes: "4(x2),3" means 4, 4 and 3.
int count_slurm_tasks() {
  std::string_view list = launchers_variable("SLURM_STEP_TASKS_PER_NODE");
  for (int node = leading_number(launchers_variable("SLURM_NODEID")); node >= 0 && !list.empty();) {
    const std::string_view entry = list.substr(0, list.find(','));
    const std::size_t times = entry.find('x');
    node -= times == std::string_view::npos ? 1 : std::max(1, leading_number(entry.substr(times + 1)));
    if (node < 0) return leading_number(entry);
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
  }
  return no_number;
}

std::optional<LocalRanks> if_valid(int count, const char* rank_variable) {
  const int mine = leading_number(launchers_variable(rank_variable));
  if (mine < 0 || mine >= count) return std::nullopt;
  return LocalRanks{count, mine};
}

}  // namespace

// Slurm comes last, because the other launchers may start their daemons through it, and the ranks then
// inherit the daemons' variables.
std::optional<LocalRanks> find_local_ranks() {
  for (const auto& [count, rank] : {std::pair{"OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
                                    {"MPI_LOCALNRANKS", "MPI_LOCALRANKID"},
                                    {"PALS_LOCAL_SIZE", "PALS_LOCAL_RANKID"}}) {
    if (const std::optional ranks = if_valid(leading_number(launchers_variable(count)), rank)) return ranks;
  }
  return if_valid(count_slurm_tasks(), "SLURM_LOCALID");
}

}  // namespace hyfft
