// Times one problem as estimated, as measured, and under two dozen forced settings. With HYFFT_MACHINE,
// it also holds the cost model's prediction against the estimated plan's time.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <complex>
#include <hyfft/hyfft.hpp>
#include <list>
#include <map>
#include <nlohmann/json.hpp>

#include "apps/bench/baselines/timing.hpp"
#include "framework/setup/settings.hpp"

namespace hyfft {
namespace {

struct Flags {
  Index3 size{};
  Index3 field{0, 1, 1};
  Index3 spectrum{1, 0, 1};
  Index batch = 1;
  bool is_real = false;
  bool is_double = false;
  bool convolves = false;
};

struct Forced {
  std::string name;
  Options options;
};

std::vector<Forced> list_forced() {
  std::vector<Forced> all;
  const auto add = [&](int chunks, const char* name, const char* value) {
    Options options{.chunks = chunks};
    set_option(options, name, value);
    all.push_back({fmt::format("chunks {}, {} {}", chunks, name, value), options});
  };
  for (const int chunks : {1, 2, 4, 8, 16, 32}) {
    add(chunks, "kernels", "own");
    add(chunks, "kernels", "cufft");
  }
  for (const int chunks : {1, 4, 16}) {
    add(chunks, "streams", "1");
    add(chunks, "peer", "copy");
    add(chunks, "exchange", "alltoall");
    add(chunks, "mpi_route", "staged");
  }
  return all;
}

/// A plan with arrays of zeros. One call is its convolution, or both directions.
template <class Value>
class Subject {
 public:
  Subject(const Context& context, const Problem& problem, const Options& options)
      : plan_(context, problem, options) {
    if (!problem.multipliers.empty()) table_ = plan_.template make_multiplier<Real>();
  }

  [[nodiscard]] std::string describe() const { return plan_.describe(); }

  [[nodiscard]] int transforms() const { return table_ ? 1 : 2; }

  void call(const std::vector<Stream>& streams) {
    if (table_) return plan_.convolve(field_, *table_, result_, streams);
    plan_.forward(field_, spectrum_, streams);
    plan_.backward(spectrum_, result_, streams);
  }

 private:
  using Real = decltype(std::real(Value()));

  Plan<Value> plan_;
  Field<Value> field_ = plan_.make_field();
  Field<Value> result_ = plan_.make_field();
  Field<std::complex<Real>> spectrum_ = plan_.make_spectrum();
  std::optional<Field<Real>> table_;
};

Problem problem_of(const Flags& flags, const Context& context) {
  Index3 modes = flags.size;
  if (flags.is_real) modes[2] = modes[2] / 2 + 1;
  Problem problem{flags.size, context.split(flags.size, flags.field), context.split(modes, flags.spectrum)};
  problem.batch = flags.batch;
  problem.computing_parts = context.ranks() * static_cast<int>(context.devices().size());
  if (flags.convolves) problem.multipliers = {Multiplier::real};
  return problem;
}

template <class Value>
void print_prediction(const Flags& flags, double measured) {
  const std::string machine = resolve({}).machine;
  if (machine.empty()) return;
  const Context context = Context::imagine(machine);
  const double predicted =
      nlohmann::json::parse(Plan<Value>::predict(context, problem_of(flags, context))).at("seconds");
  fmt::print("The model predicts {:.1f} us, and is off by {:+.0f} %\n", 1e6 * predicted,
             100 * (predicted / measured - 1));
}

template <class Value>
void compare(const Flags& flags) {
  const Context context(MPI_COMM_WORLD);
  const Problem problem = problem_of(flags, context);
  const std::unique_ptr<app::Harness> harness = app::make_harness(context.devices());
  const auto time_in_turns = [&](const std::vector<Forced>& rivals, int rounds) {
    std::list<Subject<Value>> subjects;
    std::vector<app::Work> works;
    works.reserve(rivals.size());
    for (const Forced& rival : rivals)
      works.emplace_back([&, subject = &subjects.emplace_back(context, problem, rival.options)] {
        subject->call(harness->streams());
      });
    std::vector<double> seconds(works.size());
    for (int round = 0; round < rounds; ++round)
      std::ranges::transform(seconds, app::time_in_turns(*harness, works), seconds.begin(), std::plus());
    for (std::size_t i = 0; const Subject<Value>& subject : subjects) {
      seconds[i] /= rounds * subject.transforms();
      if (context.rank() == 0)
        fmt::print("{:32} {:10.1f} us\n{}", rivals[i].name, 1e6 * seconds[i],
                   rivals.size() > 1 ? subject.describe() : "");
      ++i;
    }
    return seconds;
  };
  std::multimap<double, Forced> ranking;
  for (const Forced& forced : list_forced()) ranking.emplace(time_in_turns({forced}, 1)[0], forced);

  // The least of many times is also the luckiest, so the best two are timed again, for longer.
  const std::vector<double> seconds = time_in_turns({ranking.begin()->second,
                                                     std::next(ranking.begin())->second,
                                                     {"measure", {.effort = Effort::measure}},
                                                     {"estimate, generic machine", {.machine = ""}},
                                                     {"estimate", {}}},
                                                    4);
  const double least = std::min(seconds[0], seconds[1]);
  if (context.rank() == 0) {
    fmt::print("Over the best forced: measure {:.3f}, estimate {:.3f}, and {:.3f} on the generic machine\n",
               seconds[2] / least, seconds[4] / least, seconds[3] / least);
    print_prediction<Value>(flags, seconds[4]);
  }
}

}  // namespace
}  // namespace hyfft

int main(int argc, char** argv) try {
  hyfft::Flags flags;
  CLI::App line("Times one problem as estimated, as measured, and under two dozen forced settings");
  line.add_option("size", flags.size, "Three extents")->required();
  line.add_option("--field", flags.field, "Pieces along each axis, as for Context::split");
  line.add_option("--spectrum", flags.spectrum, "The same for the spectrum");
  line.add_option("--batch", flags.batch);
  line.add_flag("--real", flags.is_real);
  line.add_flag("--double", flags.is_double);
  line.add_flag("--convolve", flags.convolves);
  CLI11_PARSE(line, argc, argv);

  MPI_Init(&argc, &argv);
  if (flags.is_real) {
    flags.is_double ? hyfft::compare<double>(flags) : hyfft::compare<float>(flags);
  } else {
    flags.is_double ? hyfft::compare<std::complex<double>>(flags)
                    : hyfft::compare<std::complex<float>>(flags);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "hyfft_tuning_benchmark: %s\n", error.what());
  return 1;
}
