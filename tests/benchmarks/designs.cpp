// Times many designs of hyfft's own FFT on GPU 0: hyfft_design_benchmark [--plans N] [--designs N] CASE...
// A case is written as in design_cases.hpp. Each line that it prints has the case, the number of an FFT plan,
// that of the launch if only one ran, the microseconds, and what the cost model knows of each launch.
// fit_costs.py reads them.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <future>
#include <random>
#include <set>

#include "kernels/cuda/check.hpp"
#include "kernels/cuda/own_kernel.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/fft/plan/choice.hpp"
#include "tests/benchmarks/design_cases.hpp"

namespace hyfft::benchmark {
namespace {

struct Trial {
  std::size_t number;
  fft::FftPlan fft_plan;
  int launch = fft::none;  ///< if only one of the plan's runs
};

// It takes the best few, and others at random among those that differ by more than their threads.
std::vector<std::vector<fft::Design>> sample_designs(const fft::LaunchPlan& launch_plan,
                                                     const fft::GpuLimits& gpu, std::size_t count) {
  constexpr double worst_ratio = 1.25;
  const auto ranking =
      fft::rank_designs(launch_plan, gpu, launch_plan.problems.size() > 1 ? count / 2 + 1 : 6 * count);
  std::vector<std::vector<fft::Design>> sample;
  std::set<std::string> kinds;
  for (const auto& [time, designs] : ranking) {
    fft::Design kind = designs[0];
    kind.threads = 0;
    const bool is_new = kinds.insert(fft::Pass{launch_plan.problems[0], kind}.describe()).second;
    if (time < worst_ratio * ranking.begin()->first && (is_new || sample.size() < count / 2))
      sample.push_back(designs);
  }
  if (sample.size() > count) {
    std::shuffle(sample.begin() + static_cast<Index>(count / 2), sample.end(),
                 std::minstd_rand(sample.size()));
    sample.resize(count);
  }
  return sample;
}

// Each trial changes the design of one launch of a promising plan. That launch runs alone, unless the L2
// cache could keep some of what the one before it has stored.
std::vector<Trial> list_trials(const StepShape& shape, const fft::GpuLimits& gpu, std::size_t plans,
                               std::size_t designs) {
  std::multimap<double, Trial> promising;
  for (std::size_t number = 0; fft::FftPlan& fft_plan : fft::list_fft_plans(shape, gpu)) {
    const bool is_possible = std::ranges::all_of(fft_plan.launch_plans, [&](fft::LaunchPlan& launch_plan) {
      const auto ranking = fft::rank_designs(launch_plan, gpu, 1);
      if (!ranking.empty()) launch_plan.designs = ranking.begin()->second;
      return !ranking.empty();
    });
    if (is_possible) promising.emplace(predict(fft_plan, gpu), Trial{number, fft_plan});
    ++number;
  }
  std::vector<Trial> trials;
  for (const auto& [time, best] : promising) {
    if (plans-- == 0) break;
    const bool is_large = best.fft_plan.launch_plans[0].problems[0].bytes() > 2 * gpu.cache_bytes;
    if (!is_large) trials.push_back(best);
    for (std::size_t i = 0; i < best.fft_plan.launch_plans.size(); ++i) {
      const auto sample = sample_designs(best.fft_plan.launch_plans[i], gpu, designs);
      for (std::size_t other = is_large ? 0 : 1; other < sample.size(); ++other) {
        Trial& trial = trials.emplace_back(best);
        trial.fft_plan.launch_plans[i].designs = sample[other];
        if (!is_large) continue;
        trial.fft_plan.launch_plans = {fft::LaunchPlan(trial.fft_plan.launch_plans[i])};
        trial.launch = static_cast<int>(i);
      }
    }
  }
  return trials;
}

// The launches are captured in a graph, so that the host's speed does not count.
double time_in_microseconds(Kernel& kernel, const Operands& operands, int calls) {
  const auto check = [](cudaError_t status) { cuda::check(status, "timing a design"); };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t launches = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed));
  for (int call = 0; call < calls; ++call) kernel.run(cudaStreamPerThread, operands);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&launches, graph, 0));
  std::array<cudaEvent_t, 4> ends{};
  for (cudaEvent_t& end : ends) {
    check(cudaEventCreate(&end));
    check(cudaGraphLaunch(launches, cudaStreamPerThread));
    check(cudaEventRecord(end, cudaStreamPerThread));
  }
  check(cudaStreamSynchronize(cudaStreamPerThread));
  std::array<float, 3> milliseconds{};
  for (std::size_t i = 0; i < milliseconds.size(); ++i)
    check(cudaEventElapsedTime(&milliseconds[i], ends[i], ends[i + 1]));
  for (cudaEvent_t end : ends) check(cudaEventDestroy(end));
  check(cudaGraphExecDestroy(launches));
  check(cudaGraphDestroy(graph));
  return 1e3 * std::ranges::min(milliseconds) / calls;
}

std::unique_ptr<Allocation> random_array(const Part& part, Index bytes) {
  std::unique_ptr<Allocation> array = part.allocate(bytes, Memory::device);
  std::vector<float> values(std::min<Index>(bytes / 4, 1 << 20));
  std::ranges::generate(values, [random = std::minstd_rand()]() mutable {
    return std::uniform_real_distribution<float>(-1, 1)(random);
  });
  cuda::check(cudaMemcpy(array->address().pointer, values.data(), 4 * values.size(), cudaMemcpyDefault),
              "filling an array");
  for (auto filled = static_cast<Index>(4 * values.size()); filled < bytes; filled *= 2) {
    cuda::check(cudaMemcpy(array->address().pointer + filled, array->address().pointer,
                           std::min(filled, bytes - filled), cudaMemcpyDefault),
                "filling an array");
  }
  return array;
}

void measure(const Part& part, const std::string& name, std::size_t plans, std::size_t designs) {
  const StepShape shape = parse_case(name);
  const fft::GpuLimits gpu = cuda::gpu_limits_of(part.device().ordinal);
  const std::vector<Trial> trials = list_trials(shape, gpu, plans, designs);
  const Index bytes = shape.spectrum().volume() * size_of(shape.spectrum_element());
  const std::array arrays{random_array(part, bytes), random_array(part, bytes), random_array(part, bytes),
                          random_array(part, 3 * bytes / 2 + gpu.cache_bytes)};
  const Operands operands{
      {arrays[0]->address(), arrays[1]->address()}, {arrays[2]->address()}, arrays[3]->address()};

  // Each compiled plan is kept to the end, so that the others share its kernels.
  std::vector<std::shared_future<std::shared_ptr<const cuda::CompiledPlan>>> compiled;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    while (compiled.size() <
           std::min<std::size_t>(trials.size(), i + std::thread::hardware_concurrency() * 3 / 2)) {
      compiled.emplace_back(std::async(std::launch::async, [&, &trial = trials[compiled.size()]] {
        return std::make_shared<const cuda::CompiledPlan>(fft::Launches(trial.fft_plan, gpu),
                                                          gpu.target.architecture, KernelChoice{});
      }));
    }
    const double predicted = predict(trials[i].fft_plan, gpu);
    const std::unique_ptr<Kernel> kernel = cuda::make_own_kernel(compiled[i].get());
    if (!kernel) continue;
    const double time =
        time_in_microseconds(*kernel, operands, std::clamp(static_cast<int>(1000 / predicted), 1, 20));
    fmt::print("{}\t{}\t{}\t{:.2f}\t{}\n", name, trials[i].number, trials[i].launch, time,
               describe(trials[i].fft_plan, gpu));
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace hyfft::benchmark

int main(int argc, char** argv) {
  CLI::App app("Times designs of hyfft's own FFT");
  std::size_t plans = 8;
  std::size_t designs = 8;
  std::vector<std::string> cases;
  app.add_option("--plans", plans, "How many FFT plans to try for each case");
  app.add_option("--designs", designs, "How many designs to try for each launch");
  app.add_option("cases", cases)->required();
  CLI11_PARSE(app, argc, argv);
  const hyfft::Parts parts = hyfft::open_parts({{hyfft::Device::Kind::cuda, 0}});
  const hyfft::Part::Scope scope(*parts[0]);
  for (const std::string& name : cases) hyfft::benchmark::measure(*parts[0], name, plans, designs);
}
