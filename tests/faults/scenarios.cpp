#include "tests/faults/scenarios.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "tests/support/reference.hpp"

namespace hyfft::faults {
namespace {

using Complex = std::complex<double>;

constexpr Index3 size{12, 8, 8};
constexpr Index points = Box{{}, size}.volume();
constexpr Index modes = size[0] * size[1] * (size[2] / 2 + 1);

const test::Grid& signal() {
  static const test::Grid grid = test::random_grid(size, true, 1);
  return grid;
}

std::vector<double> signal_values(double scale = 1) {
  std::vector<double> values;
  for (const test::Precise& value : signal().values)
    values.push_back(scale * static_cast<double>(value.real()));
  return values;
}

template <class Found, class Expected>
bool are_close(const std::vector<Found>& found, const std::vector<Expected>& expected) {
  return std::ranges::equal(found, expected, [](Found a, Expected b) {
    return std::abs(test::Precise(a) - test::Precise(b)) < 1e-9;
  });
}

/// A convolution, and a forward transform three times over, since a GPU records the second and replays the
/// third.
class Transforms final : public CallSequence {
 public:
  Transforms(const Setting& setting, Options options, bool makes_context = false)
      : setting_(setting), options_(std::move(options)), makes_context_(makes_context) {
    if (!makes_context) context_ = setting.context;
  }

  std::vector<ScenarioStep> steps() override {
    const ScenarioStep forward{"forward", [&] { plan_->forward(*field_, *spectrum_); }, true};
    // Each call has another input, so that what the one before has left in a buffer is wrong.
    const auto load = [&](double scale) {
      return ScenarioStep{"scatter_from",
                          [&, values = signal_values(scale)] { field_->scatter_from(values.data()); }};
    };
    std::vector<ScenarioStep> steps{{"Plan", [&] { plan_.emplace(*context_, problem_, options_); }},
                                    {"make_field", [&] { field_ = plan_->make_field(); }},
                                    {"make_spectrum", [&] { spectrum_ = plan_->make_spectrum(); }},
                                    {"make_multiplier", [&] { table_ = plan_->make_multiplier<double>(); }},
                                    {"make_field", [&] { output_ = plan_->make_field(); }},
                                    {"scatter_from", [&] { table_->scatter_from(twos_.data()); }},
                                    load(3),
                                    forward,
                                    load(-2),
                                    forward,
                                    load(1),
                                    forward,
                                    load(-1),
                                    {"convolve", [&] { plan_->convolve(*field_, *table_, *output_); }, true},
                                    {"gather_to", [&] { spectrum_->gather_to(modes_.data()); }},
                                    {"gather_to", [&] { output_->gather_to(convolved_.data()); }},
                                    {"norm", [&] { norm_ = table_->norm(); }},
                                    {"the destructors", [&] {
                                       field_.reset(), spectrum_.reset(), table_.reset(), output_.reset(),
                                           plan_.reset();
                                     }}};
    if (!makes_context_) return steps;
    steps.insert(
        steps.begin(),
        {{"Context", [&] { context_.emplace(setting_.communicator, setting_.devices, setting_.options); }},
         {"dry_run", [&] { Plan<double>::dry_run(*context_, problem_, options_); }}});
    return steps;
  }

  [[nodiscard]] bool is_right() const override {
    static const test::Grid expected = test::reference_forward(signal(), true);
    if (std::abs(norm_ - 2 * std::sqrt(modes)) > 1e-9) return false;
    return setting_.context.rank() != 0 ||
           (are_close(modes_, expected.values) && are_close(convolved_, signal_values(-2 * points)));
  }

 private:
  const Setting& setting_;
  Options options_;
  bool makes_context_;
  Problem problem_{.size = size, .multipliers = {Multiplier::real}};
  std::vector<double> twos_ = std::vector<double>(modes, 2);
  std::vector<Complex> modes_ = std::vector<Complex>(modes, NAN);
  std::vector<double> convolved_ = std::vector<double>(points, NAN);
  double norm_ = 0;

  std::optional<Context> context_;
  std::optional<Plan<double>> plan_;
  std::optional<Field<double>> field_;
  std::optional<Field<Complex>> spectrum_;
  std::optional<Field<double>> table_;
  std::optional<Field<double>> output_;
};

/// A slab for each rank, with a plane of ghosts on each side.
class Ghosts final : public CallSequence {
 public:
  Ghosts(const Setting& setting, Options options) : context_(setting.context), options_(std::move(options)) {
    const auto cut = [&](int rank) { return size[0] * rank / context_.ranks(); };
    const Box owned{{cut(context_.rank()), 0, 0}, {cut(context_.rank() + 1), size[1], size[2]}};
    Box stored = owned;
    --stored.lower[0];
    ++stored.upper[0];
    problem_ = {size, {{stored, setting.devices[0]}}, {owned}};
    std::vector<double> values;
    test::for_each_point(stored, [&](const Index3& point) {
      const test::Precise value = signal()[{(point[0] + size[0]) % size[0], point[1], point[2]}];
      expected_.push_back(static_cast<double>(value.real()));
      values.push_back(point[0] >= owned.lower[0] && point[0] < owned.upper[0] ? expected_.back() : NAN);
    });
    const Problem memory{.size = stored.extents(),
                         .kinds = {hyfft::Kind::none, hyfft::Kind::none, hyfft::Kind::none}};
    static const Context alone({setting.devices[0]}, setting.options);
    array_ = Plan<double, double>(alone, memory).make_field();
    array_->upload(0, values.data());
  }

  std::vector<ScenarioStep> steps() override {
    return {{"Halo", [&] { halo_.emplace(context_, problem_, options_); }},
            {"fill", [&] { halo_->fill(array_->data(0)); }, true},
            {"the destructor", [&] { halo_.reset(); }}};
  }

  [[nodiscard]] bool is_right() const override {
    std::vector<double> found(expected_.size());
    array_.value().download(0, found.data());
    return found == expected_;
  }

 private:
  const Context& context_;
  Options options_;
  HaloProblem problem_;
  std::vector<double> expected_;
  std::optional<Field<double>> array_;
  std::optional<Halo<double>> halo_;
};

class Solves final : public CallSequence {
 public:
  Solves(const Setting& setting, Options options) : context_(setting.context), options_(std::move(options)) {}

  std::vector<ScenarioStep> steps() override {
    const auto solve = [&] {
      solver_->set_ewald({{{{3, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, 3});
      energy_ = solver_->solve_and_sum(*charge_, *potential_).energy;
    };
    return {{"PmeSolver", [&] { solver_.emplace(context_, problem_, options_); }},
            {"make_grid", [&] { charge_ = solver_->make_grid(); }},
            {"make_grid", [&] { potential_ = solver_->make_grid(); }},
            {"scatter_from", [&] { charge_->scatter_from(charges_.data()); }},
            {"solve_and_sum", solve, true},
            {"gather_to", [&] { potential_->gather_to(potentials_.data()); }},
            {"the destructors", [&] { charge_.reset(), potential_.reset(), solver_.reset(); }}};
  }

  /// As in the first run, which has no fault; and the energy is half of charge times potential.
  [[nodiscard]] bool is_right() const override {
    static const double first_energy = energy_;
    double twice = 0;
    for (Index i = 0; i < points; ++i) twice += charges_[i] * potentials_[i];
    return energy_ > 0 && std::abs(energy_ / first_energy - 1) < 1e-9 &&
           (context_.rank() != 0 || std::abs(twice / energy_ - 2) < 1e-9);
  }

 private:
  const Context& context_;
  Options options_;
  PmeProblem problem_{size};
  std::vector<double> charges_ = signal_values();
  std::vector<double> potentials_ = std::vector<double>(points, NAN);
  double energy_ = 0;
  std::optional<PmeSolver<double>> solver_;
  std::optional<Field<double>> charge_;
  std::optional<Field<double>> potential_;
};

/// One atom on each rank, with a slab of the grid.
class AtomSteps final : public CallSequence {
 public:
  AtomSteps(const Setting& setting, Options options)
      : context_(setting.context), options_(std::move(options)) {
    const auto cut = [&](int rank) { return size[0] * rank / context_.ranks(); };
    const Box box{{cut(context_.rank()), 0, 0}, {cut(context_.rank() + 1), size[1], size[2]}};
    problem_ = {.size = size, .most_atoms = 1, .boxes = {{box, setting.devices[0]}}};
    static const Context alone({setting.devices[0]}, setting.options);
    array_ = Plan<double, double>(alone, {.size = {1, 1, 5},
                                          .kinds = {hyfft::Kind::none, hyfft::Kind::none, hyfft::Kind::none}})
                 .make_field();
    array_->upload(
        0, std::array{(context_.rank() + 0.5) * 3 / context_.ranks(), 0.3, 0.4, 1.0, double{NAN}}.data());
  }

  std::vector<ScenarioStep> steps() override {
    const auto compute = [&] {
      double* atom = array_->data(0);
      pme_->set_ewald({{{{3, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, 3});
      energy_ = pme_->compute_and_sum(Atoms<double>{1, {atom}, {atom + 3}},
                                      Forces<double>{.potentials = {atom + 4}})
                    .energy;
    };
    return {{"Pme", [&] { pme_.emplace(context_, problem_, options_); }},
            {"compute_and_sum", compute, true},
            {"the destructor", [&] { pme_.reset(); }}};
  }

  /// All atoms are alike, and the energy is half of charge times potential.
  [[nodiscard]] bool is_right() const override {
    std::array<double, 5> found{};
    array_.value().download(0, found.data());
    return energy_ > 0 && std::abs(found[4] * context_.ranks() / energy_ - 2) < 1e-9;
  }

 private:
  const Context& context_;
  Options options_;
  AtomsProblem problem_;
  double energy_ = 0;
  std::optional<Field<double>> array_;
  std::optional<Pme<double>> pme_;
};

template <class Sequence, class... Arguments>
auto call_sequence_of(const Options& options, Arguments... arguments) {
  return [=](const Setting& setting) { return std::make_unique<Sequence>(setting, options, arguments...); };
}

}  // namespace

std::vector<Scenario> list_scenarios(bool on_gpu) {
  using enum Resource;
  std::vector<Scenario> scenarios{
      {"p2p", call_sequence_of<Transforms>({.chunks = 2, .ipc_ranks = 1})},
      {"alltoall",
       call_sequence_of<Transforms>({.ipc_ranks = 1, .exchange = Exchange::alltoall}),
       {heap, memory, communicators, datatypes}},
      {"ipc_groups", call_sequence_of<Transforms>({.chunks = 2, .peer = Peer::copy, .ipc_ranks = 2})},
      {"halo", call_sequence_of<Ghosts>({.ipc_ranks = 1})},
      {"pme", call_sequence_of<Solves>({.ipc_ranks = 0})},
      {"atoms", call_sequence_of<AtomSteps>({.ipc_ranks = 0})},
      {.name = "tuning",
       .begin = call_sequence_of<Solves>(
           {.effort = Effort::measure, .cache_dir = "", .ipc_ranks = 2, .tune_seconds = 0.001}),
       .follows_clock = true},
      {"context", call_sequence_of<Transforms>({.ipc_ranks = 0}, true)}};
  if (!on_gpu) return scenarios;
  scenarios.push_back({"kernels", call_sequence_of<Solves>({.kernels = Kernels::own, .ipc_ranks = 0})});
  scenarios.push_back({"compiler",
                       call_sequence_of<Solves>({.kernels = Kernels::own, .cache_dir = "", .ipc_ranks = 0}),
                       {},
                       Kind::nvrtc});
  return scenarios;
}

}  // namespace hyfft::faults
