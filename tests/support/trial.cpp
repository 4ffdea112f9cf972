#include "tests/support/trial.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>

#include "framework/setup/layouts.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/reference.hpp"

namespace hyfft::test {
namespace {

constexpr Index guard_bytes = 256;
constexpr std::byte poison_byte{0xff};

using Batch = std::vector<Grid>;

template <class Make>
Batch each_of(const Batch& batch, Make make) {
  Batch result;
  std::ranges::transform(batch, std::back_inserter(result), make);
  return result;
}

/// One side's arrays, between guards.
template <class T>
struct GuardedArrays {
  const std::vector<Layout>& layouts;
  std::vector<Mirror>& memory;
  Index start;  // in bytes
  Index batch;

  [[nodiscard]] std::vector<T*> pointers() const {
    std::vector<T*> all;
    all.reserve(layouts.size());
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      all.push_back(layouts[i].box.volume() == 0 ? nullptr : (memory[i].address() + start).template as<T>());
    }
    return all;
  }

  template <class Visit>
  void for_each_element(Visit visit) const {
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      for (Index field = 0; field < batch; ++field) {
        for_each_point(layouts[i].box, [&](const Index3& point) {
          visit(
              field, point,
              &memory[i]
                   .host()[start + (field * layouts[i].batch_stride + layouts[i].offset(point)) * sizeof(T)]);
        });
      }
    }
  }

  void fill(const Batch& values) const {
    for_each_element([&](Index field, const Index3& point, std::byte* element) {
      const T value = narrow<T>(values[field][point]);
      std::memcpy(element, &value, sizeof value);
    });
  }

  void poison_boxes() const {
    for_each_element([](Index /*field*/, const Index3& /*point*/, std::byte* element) {
      std::fill_n(element, sizeof(T), poison_byte);
    });
  }
};

void pull_expecting(std::vector<Mirror>& memory, bool may_change, const char* what) {
  for (Mirror& mirror : memory) {
    const Bytes before = mirror.host();
    mirror.pull();
    EXPECT_TRUE(may_change || mirror.host() == before) << what << " was changed";
  }
}

void expect_only_poison(std::vector<Mirror>& memory) {
  for (Mirror& mirror : memory)
    EXPECT_EQ(std::ranges::count(mirror.host(), poison_byte), std::ssize(mirror.host()))
        << "written outside the boxes";
}

// Rounding errors scale with the size of all values, and the few that are kept may by chance be small.
double allowance_for(const Index3& kept, const Index3& all) {
  return kept == all ? 1 : 1 + 200 / static_cast<double>(Box{{}, kept}.volume());
}

template <class Value, class Mode = typename detail::Traits<Value>::Complex>
class CaseTrial {
  using Real = decltype(std::real(Value{}));

 public:
  CaseTrial(const Case& problem, int repeats)
      : case_(problem),
        repeats_(repeats),
        plan_(Context(MPI_COMM_WORLD, devices(problem.parts_in_context(rank()))), make_problem(),
              problem.options),
        parts_(open_parts(plan_.devices())) {
    outcome_.description = plan_.describe();
    if (problem.field.empty() && problem.spectrum.empty()) return;
    for (const auto* side : {&plan_.problem().field, &plan_.problem().spectrum})
      EXPECT_EQ(side->size(), problem.parts_per_rank[rank()]) << "the layouts fix the number of arrays";
  }

  Outcome transform() {
    const Problem& problem = plan_.problem();
    run_one_way<Value, Mode>(problem.field, case_.field_size(), problem.spectrum, &CaseTrial::forward,
                             case_.scales().first,
                             [&](const auto& in, const auto& out) { plan_.forward(in, out); });
    run_one_way<Mode, Value>(problem.spectrum, plan_.spectrum_size(), problem.field, &CaseTrial::backward,
                             case_.scales().second,
                             [&](const auto& in, const auto& out) { plan_.backward(in, out); });
    return outcome_;
  }

  Outcome convolve() {
    std::vector<Mirror> input_memory = allocate();
    const GuardedArrays<Value> in = arrays<Value>(plan_.problem().field, input_memory);

    std::deque<Result> results;
    std::vector<Product<Value>> products;
    for (const Multiplier kind : case_.multipliers) {
      const bool is_input = case_.in_place && results.empty();
      const Result& result = results.emplace_back(*this, kind, is_input ? &input_memory : nullptr);
      products.push_back({result.table(), result.output_pointers});
    }
    Batch field;
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      field = random_batch<Value>(case_.field_size(), repeat);
      in.fill(field);
      std::ranges::for_each(input_memory, &Mirror::push);
      for (std::size_t i = 0; i < results.size(); ++i)
        results[i].renew(case_.seed + 1 + i + results.size() * repeat);
      plan_.convolve(in.pointers(), products);
    }

    pull_expecting(input_memory, case_.in_place || case_.overwrite_input, "the input");
    const Batch spectrum = forward(field);
    for (Result& result : results) {
      pull_expecting(result.table_memory, false, "a multiplier");
      std::ranges::for_each(result.output.memory, &Mirror::pull);
      const Batch multiplied = each_of(spectrum, [&](Grid product) {
        for (std::size_t i = 0; i < product.values.size(); ++i) product.values[i] *= result.factors.values[i];
        return product;
      });
      compare(result.output, backward(multiplied), case_.scales().first * case_.scales().second, 2);
      result.output.poison_boxes();
      expect_only_poison(result.output.memory);
    }
    in.poison_boxes();
    expect_only_poison(input_memory);
    return outcome_;
  }

 private:
  /// A multiplier and its output.
  struct Result {
    Result(const CaseTrial& trial, Multiplier kind, std::vector<Mirror>* shared_memory)
        : is_real_table(kind == Multiplier::real),
          factors(trial.plan_.spectrum_size()),
          table_memory(trial.allocate()),
          output_memory(trial.allocate()),
          reals(trial.arrays<Real>(trial.plan_.multiplier_layouts(), table_memory, 1)),
          modes(trial.arrays<Mode>(trial.plan_.multiplier_layouts(), table_memory, 1)),
          output(trial.arrays<Value>(trial.plan_.problem().field,
                                     shared_memory != nullptr ? *shared_memory : output_memory)) {}

    [[nodiscard]] MultiplierArrays<Value> table() const {
      return is_real_table ? MultiplierArrays<Value>(real_pointers) : MultiplierArrays<Value>(mode_pointers);
    }

    void renew(unsigned seed) {
      factors = random_grid(factors.size, is_real_table, seed);
      if (is_real_table) {
        reals.fill({factors});
      } else {
        modes.fill({factors});
      }
      for (std::vector<Mirror>* memory : {&table_memory, &output_memory})
        std::ranges::for_each(*memory, &Mirror::push);
    }

    bool is_real_table;
    Grid factors;
    std::vector<Mirror> table_memory;
    std::vector<Mirror> output_memory;
    GuardedArrays<Real> reals;
    GuardedArrays<Mode> modes;
    GuardedArrays<Value> output;
    std::vector<Real*> real_pointers = reals.pointers();
    std::vector<Mode*> mode_pointers = modes.pointers();
    std::vector<Value*> output_pointers = output.pointers();
  };

  [[nodiscard]] Problem make_problem() const {
    return {.size = case_.size,
            .field = my_layouts(case_, case_.field),
            .spectrum = my_layouts(case_, case_.spectrum),
            .scaling = case_.scaling,
            .in_place = case_.in_place,
            .overwrite_input = case_.overwrite_input,
            .multipliers = case_.multipliers,
            .batch = case_.batch,
            .kept = case_.kept,
            .workspace_limit = case_.workspace_limit,
            .kinds = case_.kinds,
            .halved_axis = case_.halved_axis,
            .transposes_1d = case_.transposes_1d,
            .computing_parts = case_.computing_parts.value_or(case_.parts()),
            .wire = case_.wire,
            .support = case_.support};
  }

  /// Every call has different values, so whatever an earlier one left in a buffer is wrong. The values of the
  /// last repeat do not depend on the number of repeats.
  template <class T>
  [[nodiscard]] Batch random_batch(const Index3& size, int repeat, bool is_spectrum = false) const {
    const auto call = static_cast<unsigned>(2 * (repeats_ - 1 - repeat) + (is_spectrum ? 1 : 0));
    Batch batch(case_.batch, Grid(size));
    for (unsigned seed = case_.seed + 1'000'003 * call; Grid& grid : batch)
      grid = random_grid(size, std::is_floating_point_v<T>, seed += 1000);
    return batch;
  }

  [[nodiscard]] Batch forward(const Batch& fields) const {
    const bool real = is_real(case_.element);
    return each_of(fields, [&](const Grid& field) {
      const Grid whole = reference_forward(resized(field, case_.size), real, case_.kinds, case_.halved_axis);
      const Grid kept = prune(whole, case_.spectrum_size(), real, case_.kinds, case_.halved_axis);
      return case_.transposes_1d ? transposed(kept, plan_.spectrum_size()) : kept;
    });
  }

  [[nodiscard]] Batch backward(const Batch& spectra) const {
    const bool real = is_real(case_.element);
    return each_of(spectra, [&](const Grid& spectrum) {
      const Grid kept = case_.transposes_1d ? untransposed(spectrum, case_.spectrum_size()) : spectrum;
      const Grid whole = unprune(kept, case_.unpruned_size(), real, case_.kinds, case_.halved_axis);
      return resized(reference_backward(whole, case_.size, real, case_.kinds, case_.halved_axis),
                     case_.field_size());
    });
  }

  [[nodiscard]] std::vector<Mirror> allocate() const {
    std::vector<Mirror> memory;
    for (const auto& part : parts_) {
      const auto span_in = [&](const std::vector<Layout>& layouts, Index batch) {
        return part->number() < std::ssize(layouts) ? span_of(layouts[part->number()], batch) : 0;
      };
      Index span = std::max(span_in(plan_.problem().field, case_.batch),
                            span_in(plan_.problem().spectrum, case_.batch));
      if (!case_.multipliers.empty()) span = std::max(span, span_in(plan_.multiplier_layouts(), 1));
      memory.emplace_back(*part, 2 * guard_bytes + (span + case_.shift) * Index{sizeof(Mode)});
    }
    return memory;
  }

  template <class T>
  [[nodiscard]] GuardedArrays<T> arrays(const std::vector<Layout>& layouts, std::vector<Mirror>& memory,
                                        Index batch = 0) const {
    return {layouts, memory,
            guard_bytes + case_.shift * static_cast<Index>(case_.in_place ? sizeof(Mode) : sizeof(T)),
            batch == 0 ? case_.batch : batch};
  }

  template <class In, class Out, class Call>
  void run_one_way(const std::vector<Layout>& input_layouts, const Index3& input_size,
                   const std::vector<Layout>& output_layouts,
                   Batch (CaseTrial::*reference)(const Batch&) const, double scale, Call call) {
    std::vector<Mirror> input_memory = allocate();
    std::vector<Mirror> output_memory = allocate();
    const GuardedArrays<In> in = arrays<In>(input_layouts, input_memory);
    const GuardedArrays<Out> out = arrays<Out>(output_layouts, case_.in_place ? input_memory : output_memory);
    Batch input;
    for (int repeat = 0; repeat < repeats_; ++repeat) {
      input = random_batch<In>(input_size, repeat, reference == &CaseTrial::backward);
      in.fill(input);
      for (std::vector<Mirror>* memory : {&input_memory, &output_memory})
        std::ranges::for_each(*memory, &Mirror::push);
      call(in.pointers(), out.pointers());
    }

    pull_expecting(input_memory, case_.in_place || case_.overwrite_input, "the input");
    std::ranges::for_each(output_memory, &Mirror::pull);
    compare(out, (this->*reference)(input), scale, 1);
    in.poison_boxes();
    out.poison_boxes();
    expect_only_poison(input_memory);
    expect_only_poison(output_memory);
  }

  template <class Out>
  void compare(const GuardedArrays<Out>& out, const Batch& expected, long double scale, int transforms) {
    std::array<double, 3> sums{};  // of squared errors, squared values, and ones
    out.for_each_element([&](Index field, const Index3& point, const std::byte* element) {
      Out value;
      std::memcpy(static_cast<void*>(&value), element, sizeof value);
      outcome_.bits.insert(outcome_.bits.end(), element, element + sizeof value);
      sums[0] += static_cast<double>(std::norm(Precise(value) - scale * expected[field][point]));
      sums[1] += static_cast<double>(std::norm(scale * expected[field][point]));
      ++sums[2];
    });
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(sums[2], static_cast<double>(expected.size() * expected[0].values.size()))
        << "the layouts do not cover the grid";
    const double chance = allowance_for(case_.spectrum_size(), case_.unpruned_size()) *
                          allowance_for(case_.field_size(), case_.size);
    const double error = std::sqrt(sums[0] / sums[1]) / chance;
    const auto [of_floats, of_doubles] =
        case_.wire == Wire::narrow ? std::pair(1e-3, 1e-7) : std::pair(1e-6, 2e-15);
    EXPECT_LE(error, transforms * (is_single(case_.element) ? of_floats : of_doubles)) << plan_.describe();
    outcome_.error = std::max(outcome_.error, error);
  }

  const Case& case_;
  int repeats_;
  Plan<Value, Mode> plan_;
  Parts parts_;
  Outcome outcome_;
};

template <class Run>
Outcome with_trial(const Case& problem, int repeats, Run run) {
  SCOPED_TRACE(to_string(problem));
  shuffle_host_queues(problem.seed + rank());
  uses_thread_per_part = problem.seed % 4 != 0;
  try {
    if (problem.spectrum_element() == Element::real32) return run(CaseTrial<float, float>(problem, repeats));
    if (problem.spectrum_element() == Element::real64)
      return run(CaseTrial<double, double>(problem, repeats));
    switch (problem.element) {
      case Element::real32: return run(CaseTrial<float>(problem, repeats));
      case Element::real64: return run(CaseTrial<double>(problem, repeats));
      case Element::complex32: return run(CaseTrial<std::complex<float>>(problem, repeats));
      case Element::complex64: return run(CaseTrial<std::complex<double>>(problem, repeats));
    }
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
  return {};
}

}  // namespace

Mirror::Mirror(const Part& part, Index bytes) : host_(bytes, poison_byte) {
  const Part::Scope scope(part);
  memory_ = part.allocate(bytes, Memory::device);
  push();
}

void Mirror::push() {
  const Part::Scope scope(memory_->owner());
  run_once(*memory_->owner().make_transfer(std::ssize(host_)), {{{host_.data()}}, {address()}});
}

void Mirror::pull() {
  const Part::Scope scope(memory_->owner());
  run_once(*memory_->owner().make_transfer(std::ssize(host_)), {{address()}, {{host_.data()}}});
}

std::vector<Layout> my_layouts(const Case& problem, const std::vector<Layout>& all) {
  if (all.empty()) return {};
  const std::vector<int>& counts = problem.parts_per_rank;
  auto next = all.begin() + std::accumulate(counts.begin(), counts.begin() + rank(), 0);
  std::vector<Layout> layouts;
  for (const Device device : devices(counts[rank()])) layouts.emplace_back(*next++).device = device;
  return layouts;
}

Outcome run_trial(const Case& problem, int repeats) {
  return with_trial(problem, repeats, [](auto&& trial) { return trial.transform(); });
}

Outcome run_convolution_trial(const Case& problem, int repeats) {
  return with_trial(problem, repeats, [](auto&& trial) { return trial.convolve(); });
}

Case open_case(const Index3& size, Element element, int parts) {
  return {.size = size, .element = element, .parts_per_rank = std::vector<int>(ranks(), parts)};
}

}  // namespace hyfft::test
