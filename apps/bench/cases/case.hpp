// One case of hyfft bench: planned, checked, then timed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "apps/bench/baselines/harness.hpp"
#include "apps/common/commands.hpp"

namespace app {

/// The ranks that run a case, of which the first is the job's rank 0, and their context.
struct Team {
  MPI_Comm ranks;
  hyfft::Context context;
};

/// How far a case goes.
enum class RunMode {
  plan,     ///< makes the plan of a transform, a convolution or a solve, and no more
  repeat,   ///< checks a transform or a convolution, and then that calls with no wait between give the same
            ///< bits
  time,     ///< checks, then times
  profile,  ///< checks, then takes a call's `timings()`
};

/// All of a team's ranks throw it together.
class WrongResult : public hyfft::Error {
 public:
  explicit WrongResult(const std::string& mismatch)
      : Error(mismatch + "; `hyfft check`, under the same launcher, finds the link at fault"),
        mismatch_(mismatch) {}

  [[nodiscard]] const char* mismatch() const { return mismatch_.what(); }

 private:
  hyfft::Error mismatch_;  // unlike a string, it is copied without throwing
};

/// A figure that was not measured is empty. Times are of one call.
struct Figures {
  hyfft::Footprint footprint{};
  std::string description{};
  std::optional<double> plan_seconds{};
  std::optional<double> error{};
  std::optional<double> seconds{};  ///< forward, the convolution, the solve, or a halo's fill
  std::optional<double> backward_seconds{};
  std::optional<double> baseline_seconds{};
  std::optional<double> passes{};
  std::string timings{};     ///< the JSON of `Plan::timings`
  std::string prediction{};  ///< the JSON of `Plan::predict`, in place of all else
};

Baseline baseline_of(const BenchRequest& request);

/// What all kinds of case have in common. Its functions are collective.
class Case {
 public:
  struct Setup {
    const Team& team;
    const BenchRequest& request;  ///< with its defaults filled in
    RunMode run_mode;
  };

  explicit Case(const Setup& setup) : team_(setup.team), request_(setup.request), run_mode_(setup.run_mode) {}

  /// Makes the plan, solver, reshape or halo, and a harness on its devices.
  template <class Operation, class Problem>
  Operation make(const Problem& problem) {
    const double start = MPI_Wtime();
    Operation operation(team_.context, problem, {.timings = run_mode_ == RunMode::profile});
    figures_.plan_seconds = MPI_Wtime() - start;
    figures_.footprint = operation.footprint();
    figures_.description = operation.describe();
    agree([&] { harness_ = make_harness(operation.devices()); });
    return operation;
  }

  [[nodiscard]] MPI_Comm ranks() const { return team_.ranks; }
  [[nodiscard]] const Harness& harness() const { return *harness_; }
  /// Those measured so far.
  [[nodiscard]] const Figures& figures() const { return figures_; }

  /// `on_all_ranks` of the team.
  void agree(const std::function<void()>& work) const { on_all_ranks(work, ranks()); }

  /// Whether rounding explains a relative error. It does not explain a NaN.
  [[nodiscard]] bool is_rounding(double error) const;

  /// Throws if it does not.
  void check(const char* what, double error);
  template <class T>
  void check(const char* what, const hyfft::Field<T>& result, const hyfft::Field<T>& expected) {
    check(what, result.distance(expected) / expected.norm());
  }

  /// One pass over the grid.
  template <class T>
  [[nodiscard]] Work plain_copy(const hyfft::Field<T>& from, hyfft::Field<T>& to) const {
    return [this, &from, &to] {
      for (std::size_t i = 0; i < from.layouts().size(); ++i)
        harness_->copy(i, from.data(i), to.data(i),
                       from.layouts()[i].box.volume() * request_.batch * Index{sizeof(T)});
    };
  }

  struct Calls {
    Work forward{};
    Work backward{};  ///< a convolution has none
    Work copy{};
    Work baseline{};  ///< in place of the plain one that the request names
  };

  /// Times the operation's calls and any baseline, or else profiles them. Returns all that was measured.
  template <class Operation>
  Figures finish(const Operation& operation, const Calls& calls) {
    run_mode_ == RunMode::profile ? profile(calls.forward, [&] { return operation.timings(); }) : time(calls);
    return figures_;
  }

 private:
  void time(const Calls& calls);
  void profile(const Work& call, const std::function<std::string()>& timings);

  const Team& team_;
  const BenchRequest& request_;
  RunMode run_mode_;
  Figures figures_;
  std::unique_ptr<Harness> harness_;
};

/// Collective.
Figures measure_plan(const Case::Setup& setup);
Figures measure_reshape(const Case::Setup& setup);
Figures measure_halo(const Case::Setup& setup);
Figures measure_pme(const Case::Setup& setup);

}  // namespace app
