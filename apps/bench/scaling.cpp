#include "apps/bench/scaling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <utility>

#include "apps/bench/measure.hpp"
#include "apps/bench/report.hpp"
#include "apps/common/timeout.hpp"

namespace app {
namespace {

/// `report` is the context's.
bool parts_share_hardware(const Json& report) {
  std::set<Json> seen;
  return std::ranges::any_of(report["parts"], [&](const Json& part) {
    const Json& node = report["ranks"][part["rank"].get<int>()]["node"];
    return !seen.insert(part.contains("uuid") ? part["uuid"] : node).second;
  });
}

/// The grid for weak scaling. Each prime factor of `parts` multiplies the axis that is then the shortest,
/// among those longer than 1.
Extents grown(Extents size, int parts) {
  for (int factor = 2; parts > 1; ++factor) {
    for (; parts % factor == 0; parts /= factor)
      *std::ranges::min_element(size, {}, [](Index extent) { return std::pair(extent == 1, extent); }) *=
          factor;
  }
  return size;
}

/// What rank 0 tells the ranks that have no part in a row of the table, and sleep. A row may take longer than
/// HYFFT_TIMEOUT, which limits only the time from one of these messages to the next.
enum class RowState : int { running, finished };

void tell_sleepers(RowState state, int first_sleeper, MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  for (int rank = first_sleeper; rank < size; ++rank) MPI_Send(&state, 1, MPI_INT, rank, 0, ranks);
}

/// Polls and sleeps, since MPI_Recv would spin on cores that the working ranks may need.
void sleep_until_row_is_finished(MPI_Comm ranks) {
  for (RowState state = RowState::running; state == RowState::running;) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&state, 1, MPI_INT, 0, 0, ranks, &request);
    with_timeout([&] {
      for (int has_come = 0; has_come == 0; MPI_Test(&request, &has_come, MPI_STATUS_IGNORE))
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    });
  }
}

class ScalingTable {
 public:
  ScalingTable(const Team& all, BenchRequest request) : all_(all), request_(std::move(request)) {
    request_.launch = "stream";  // rows with several parts cannot use graphs, so none does
  }

  void run(const Common& common) {
    if (!common.json) print(heading());
    const auto all_parts = static_cast<int>(report_["parts"].size());
    Json cases = Json::array();
    for (int parts = 1; parts < 2 * all_parts; parts *= 2) {
      cases.push_back(run_on(std::min(parts, all_parts)));
      if (!common.json && is_root()) print(row(cases.back()));
    }
    const Json report{
        {"suite", request_.suite}, {"shares_hardware", parts_share_hardware(report_)}, {"cases", cases}};
    if (common.json) print(report.dump() + '\n');
  }

 private:
  /// The first row that fits in memory. Speed-ups are relative to it.
  struct BaseRow {
    int parts;
    double seconds;
  };

  [[nodiscard]] bool is_weak() const { return request_.suite == "weak"; }

  /// Measures one row on the job's first `parts` parts. Only their ranks get the row.
  Json run_on(int parts) {
    std::vector<hyfft::Device> devices;
    for (int part = 0; part < parts; ++part) {
      if (report_["parts"][part]["rank"] == all_.context.rank())
        devices.push_back(all_.context.devices()[devices.size()]);
    }
    MPI_Comm ranks = MPI_COMM_NULL;
    with_timeout([&] { MPI_Comm_split(all_.ranks, devices.empty() ? MPI_UNDEFINED : 0, 0, &ranks); });
    if (ranks == MPI_COMM_NULL) {
      sleep_until_row_is_finished(all_.ranks);
      return {};
    }
    const int first_sleeper = report_["parts"][parts - 1]["rank"].get<int>() + 1;
    Json row;
    {
      const ProgressReporter reporter([&, last = MPI_Wtime()]() mutable {
        constexpr double interval = 0.5;
        if (!is_root() || MPI_Wtime() < last + interval) return;
        tell_sleepers(RowState::running, first_sleeper, all_.ranks);
        last = MPI_Wtime();
      });
      row = measure_row({ranks, hyfft::Context(ranks, devices)}, parts);
    }
    with_timeout([&] {
      MPI_Comm_free(&ranks);
      if (is_root()) tell_sleepers(RowState::finished, first_sleeper, all_.ranks);
    });
    return row;
  }

  Json measure_row(const Team& team, int parts) {
    BenchRequest request = with_defaults(request_, team);
    if (is_weak()) request.size = grown(request.size, parts);
    Figures figures;
    std::string obstacle;
    try {
      figures = measure(team, request);
    } catch (const hyfft::Error& error) {
      obstacle = error.what();
      const auto says = [&](const char* words) { return obstacle.find(words) != std::string::npos; };
      if (!says("out of memory") && !says("the least that this plan can do with")) throw;
    }

    Json row{{"parts", parts},           {"ranks", team.context.ranks()},
             {"fits", obstacle.empty()}, {"reason", or_null(obstacle)},
             {"speedup", nullptr},       {"efficiency", nullptr}};
    if (const std::optional seconds = figures.seconds) {
      if (!base_) base_ = {parts, *seconds};
      const double growth = static_cast<double>(parts) / base_->parts;
      const double speedup = base_->seconds / *seconds * (is_weak() ? growth : 1);
      row.update({{"speedup", speedup}, {"efficiency", speedup / growth}});
    }
    row.update(to_json(figures, request, is_on_gpus(team.context)));
    return row;
  }

  [[nodiscard]] std::string heading() const {
    const BenchRequest request = with_defaults(request_, all_);
    return fmt::format(
        "{} scaling of {} {} {}: {} is {}\n{}{:>5}{:>7}  {:20}{:>11}{:>10}{:>12}{:>9}\n", request.suite,
        request.kind, request.precision, request.operation, fmt::join(request.size, "x"),
        is_weak() ? "the grid of one part, and it grows with their number" : "the whole grid",
        parts_share_hardware(report_) ? "parts share a GPU or a host, so this shows overhead, not scaling\n"
                                      : "",
        "parts", "ranks", "grid", "time/ms", "speed-up", "efficiency", "error");
  }

  static std::string row(const Json& row) {
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    const std::string start = fmt::format("{:5}{:7}  {:20}", number("parts"), number("ranks"),
                                          fmt::to_string(fmt::join(row["size"].get<Extents>(), "x")));
    if (row["fits"] == false)
      return fmt::format("{}does not fit: {}\n", start, row["reason"].get<std::string>());
    return fmt::format("{}{:11.4f}{:10.2f}{:10.0f} %{:9.1e}\n", start, 1e3 * number("seconds"),
                       number("speedup"), 100 * number("efficiency"), number("error"));
  }

  const Team& all_;
  BenchRequest request_;
  const Json report_ = report_of(all_.context);
  std::optional<BaseRow> base_;
};

}  // namespace

void run_scaling(const Team& all, const Common& common, const BenchRequest& request) {
  ScalingTable(all, request).run(common);
}

}  // namespace app
