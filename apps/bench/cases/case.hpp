// One case of hyfft bench: planned, checked, then timed.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "apps/bench/baselines/harness.hpp"
#include "apps/common/commands.hpp"

namespace app {

/// The ranks that run a case, and their context. The first of them is the job's rank 0.
struct Team {
  MPI_Comm ranks;
  hyfft::Context context;
};

/// How much of a case is run.
enum class RunMode {
  plan,     ///< makes the plan of a transform, a convolution or a solve, and no more
  repeat,   ///< checks a transform or a convolution, then that back-to-back calls give the same bits
  time,     ///< checks, then times
  profile,  ///< checks, then takes a call's `timings()`
};

/// A failed check. All ranks of a team throw it together.
class WrongResult : public hyfft::Error {
 public:
  explicit WrongResult(const std::string& mismatch)
      : Error(mismatch + "; `hyfft check`, under the same launcher, finds the link at fault"),
        mismatch_(mismatch) {}

  [[nodiscard]] const char* mismatch() const { return mismatch_.what(); }

 private:
  hyfft::Error mismatch_;  // unlike a string, it is copied without throwing
};

/// A figure that was not measured is empty. Each time is that of one call.
struct Figures {
  hyfft::Footprint footprint{};
  std::string description{};
  std::optional<double> plan_seconds{};
  std::optional<double> error{};
  std::optional<double> seconds{};  ///< forward, the convolution, the solve, the step, or a halo's fill
  std::optional<double> backward_seconds{};
  std::optional<double> baseline_seconds{};
  std::optional<double> passes{};
  std::string timings{};     ///< the JSON of `Plan::timings`
  std::string prediction{};  ///< the JSON of `Plan::predict`; if it is set, nothing else is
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
  /// The figures that have been measured so far.
  [[nodiscard]] const Figures& figures() const { return figures_; }

  /// Runs `work` through `on_all_ranks`, so that if it throws on one of the team's ranks, it throws on all.
  void agree(const std::function<void()>& work) const { on_all_ranks(work, ranks()); }

  /// Whether a relative error is small enough to be due to rounding. A NaN is not.
  [[nodiscard]] bool is_rounding(double error) const;

  /// Throws a `WrongResult` if the error is too large for that, and records it otherwise.
  void check(const char* what, double error);
  template <class T>
  void check(const char* what, const hyfft::Field<T>& result, const hyfft::Field<T>& expected) {
    check(what, result.distance(expected) / expected.norm());
  }

  /// Returns work that copies the grid once. Its time is the unit of `Figures::passes`.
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
    Work baseline{};  ///< if it is set, it replaces the plain transform that the request names
  };

  /// Times the operation's calls and any baseline, or else profiles them. Returns all that was measured.
  template <class Operation>
  Figures finish(const Operation& operation, const Calls& calls) {
    if (run_mode_ == RunMode::profile) {
      profile(calls.forward, [&] { return operation.timings(); });
    } else {
      time(calls);
    }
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
Figures measure_atoms(const Case::Setup& setup);

}  // namespace app
