// What a call on the host allocates: hyfft nothing, and FFTW only small buffers. It replaces malloc and
// `operator new`, so it stays out of the main test program.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <hyfft/hyfft.hpp>
#include <new>
#include <numbers>

namespace {

std::atomic<std::size_t> largest = 0;
std::atomic<bool> is_counting = false;
std::atomic<int> own_allocations =
    0;  // by `operator new`, or by the library's own calls of malloc and its kin

bool is_in_hyfft(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && std::strstr(info.dli_fname, "/libhyfft.so") != nullptr;
}

void note(std::size_t bytes, const void* caller) {
  if (is_counting && caller != nullptr && is_in_hyfft(caller)) ++own_allocations;
  for (std::size_t known = largest; known < bytes && !largest.compare_exchange_weak(known, bytes);) {
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
#pragma GCC visibility push(default)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t bytes) { note(bytes, nullptr); }
#else
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  note(bytes, __builtin_return_address(0));
  return __libc_malloc(bytes);
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  note(count * bytes, __builtin_return_address(0));
  return __libc_calloc(count, bytes);
}

void* realloc(void* memory, std::size_t bytes) noexcept {
  note(bytes, __builtin_return_address(0));
  return __libc_realloc(memory, bytes);
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  note(bytes, __builtin_return_address(0));
  return __libc_memalign(alignment, bytes);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  note(bytes, __builtin_return_address(0));
  return __libc_memalign(alignment, bytes);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
  note(bytes, __builtin_return_address(0));
  *memory = __libc_memalign(alignment, bytes);
  return *memory == nullptr ? ENOMEM : 0;
}
#endif
#pragma GCC visibility pop
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

__attribute__((noinline)) void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (is_counting) ++own_allocations;
  return std::malloc(bytes);
}

void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

namespace {

using namespace hyfft;
using Complex = std::complex<double>;

int count_allocations(const std::function<void()>& work) {
  own_allocations = 0;
  is_counting = true;
  work();
  is_counting = false;
  return own_allocations;
}

/// Checks the first call too.
void expect_no_allocation(const char* name, const std::function<void()>& call) {
  for (int repeat = 0; repeat < 3; ++repeat)
    EXPECT_EQ(count_allocations(call), 0) << name << ", call " << repeat;
}

/// Runs `test` with one part and with three on each rank, and over each kind of link.
void for_each_setting(const std::function<void(const Context&, int parts)>& test) {
  const std::vector<Options> settings{{},
                                      {.streams = 4, .chunks = 8, .peer = Peer::copy},
                                      {.chunks = 2, .peer = Peer::off},
                                      {.chunks = 3, .ipc_ranks = 1},
                                      {.chunks = 2, .ipc_ranks = 2},
                                      {.chunks = 2, .ipc_ranks = 1, .exchange = Exchange::alltoall}};
  for (std::size_t setting = 0; setting < settings.size(); ++setting) {
    for (const int parts : {1, 3}) {
      SCOPED_TRACE(testing::Message() << "setting " << setting << " on " << parts << " parts");
      const Context context(MPI_COMM_WORLD, std::vector(parts, Device::host()), settings[setting]);
      test(context, parts * context.ranks());
    }
  }
}

constexpr Index3 size{16, 12, 10};

TEST(Allocation, TheLibrarysAllocationsAreCounted) {
  const Plan<double> plan(Context({Device::host()}), {size});
  EXPECT_GT(count_allocations([&] { static_cast<void>(plan.make_field()); }), 0);
}

template <class Value, class Mode>
void expect_none_in_transforms(const Context& context, const Problem& problem) {
  Plan<Value, Mode> plan(context, problem);
  auto field = plan.make_field();
  auto spectrum = problem.in_place ? plan.make_spectrum(field) : plan.make_spectrum();
  const std::vector<Stream> streams(plan.devices().size());
  expect_no_allocation("forward", [&] { plan.forward(field, spectrum); });
  expect_no_allocation("backward", [&] { plan.backward(spectrum, field, streams); });
}

TEST(Allocation, NoneInTransforms) {
  for_each_setting([](const Context& context, int parts) {
    const std::vector bricks = context.split(size, {0, 0, 0});
    const std::vector<Problem> problems{{.size = size, .in_place = true, .computing_parts = parts},
                                        {.size = size,
                                         .field = bricks,
                                         .scaling = Scaling::symmetric,
                                         .batch = 2,
                                         .computing_parts = parts,
                                         .wire = Wire::narrow},
                                        {.size = size,
                                         .kept = {0, 7, 4},
                                         .kinds = {Kind::dct2, Kind::fourier, Kind::fourier},
                                         .computing_parts = parts}};
    for (const Problem& problem : problems) expect_none_in_transforms<double, Complex>(context, problem);
    expect_none_in_transforms<Complex, Complex>(context, {.size = {1, 1, 4096}, .computing_parts = parts});
  });
}

TEST(Allocation, NoneInConvolutions) {
  for_each_setting([](const Context& context, int parts) {
    Plan<double> plan(
        context,
        {.size = size, .multipliers = {Multiplier::real, Multiplier::complex}, .computing_parts = parts});
    const auto input = plan.make_field();
    const auto reals = plan.make_multiplier<double>();
    const auto modes = plan.make_multiplier<Complex>();
    auto first = plan.make_field();
    auto second = plan.make_field();
    expect_no_allocation("convolve", [&] { plan.convolve(input, {{reals, first}, {modes, second}}); });
  });
}

TEST(Allocation, NoneInSolves) {
  for_each_setting([](const Context& context, int parts) {
    PmeSolver<double> solver(
        context, {.size = size, .grid = context.split(size, {0, 0, 1}), .computing_parts = (parts + 1) / 2});
    const auto charge = solver.make_grid();
    auto potential = solver.make_grid();
    const std::vector<Stream> streams(solver.devices().size());
    std::vector<PmeSums> sums(streams.size());
    std::vector<PmeSums*> shares(sums.size());
    std::ranges::transform(sums, shares.begin(), [](PmeSums& share) { return &share; });
    expect_no_allocation("set_ewald", [&] { solver.set_ewald({{{{3, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, 3}); });
    expect_no_allocation("solve", [&] { solver.solve(charge, potential); });
    expect_no_allocation("solve_and_share",
                         [&] { solver.solve_and_share(charge, potential, shares, streams); });
    expect_no_allocation("solve_and_sum",
                         [&] { static_cast<void>(solver.solve_and_sum(charge, potential)); });
  });
}

TEST(Allocation, NoneFromAtomsToForces) {
  for_each_setting([](const Context& context, int /*parts*/) {
    Pme<float> pme(context,
                   {.size = size, .most_atoms = 1, .boxes = context.split(size, {0, 0, 1}), .stray = 16});
    pme.set_ewald({{{{3, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, 3});
    const std::array<float, 4> atom{1, 2, 3, 4};
    std::vector<std::array<float, 4>> results(pme.problem().boxes.size());
    const std::vector<Atoms<float>> atoms(results.size(), {1, {atom.data()}, {&atom[3]}});
    std::vector<Forces<float>> forces;
    forces.reserve(results.size());
    for (auto& result : results) forces.push_back({.reals = {result.data()}, .potentials = {&result[3]}});
    expect_no_allocation("compute", [&] { pme.compute(atoms, forces); });
    expect_no_allocation("compute_and_sum", [&] { static_cast<void>(pme.compute_and_sum(atoms, forces)); });
  });
}

TEST(Allocation, NoneInReshapes) {
  for_each_setting([](const Context& context, int /*parts*/) {
    Reshape<double> reshape(context, {size, context.split(size, {0, 1, 1}), context.split(size, {1, 0, 0})});
    auto source = reshape.make_source();
    auto target = reshape.make_target();
    expect_no_allocation("forward", [&] { reshape.forward(source, target); });
    expect_no_allocation("backward", [&] { reshape.backward(target, source); });
  });
}

TEST(Allocation, NoneInHalos) {
  for_each_setting([](const Context& context, int /*parts*/) {
    HaloProblem problem{.size = size};
    std::vector<std::vector<double>> memory;
    std::vector<double*> arrays;
    for (const Layout& owned : context.split(size, {0, 0, 0})) {
      Box stored = owned.box;
      for (Index& lower : stored.lower) --lower;
      for (Index& upper : stored.upper) ++upper;
      problem.owned.push_back(owned.box);
      problem.arrays.push_back({stored, owned.device});
      arrays.push_back(memory.emplace_back(stored.volume()).data());
    }
    Halo<double> halo(context, problem);
    expect_no_allocation("fill", [&] { halo.fill(arrays); });
    expect_no_allocation("add", [&] { halo.add(arrays); });
  });
}

// FFTW allocates in every call, for buffers of a few hundred lines that do not grow with the box.
void expect_no_box_allocated(Index side, int runs, bool in_place, int shift) {
  constexpr std::size_t most_buffered = 1 << 19;
  const auto row = static_cast<std::size_t>(side / 2 + 1);
  const std::size_t modes = side * side * row;
  Plan<double> plan(Context({Device::host()}),
                    {.size = {side, side, side}, .scaling = Scaling::backward, .in_place = in_place});
  largest = 0;
  static_cast<void>(plan.make_spectrum());
  ASSERT_GE(largest, modes * sizeof(Complex)) << "the library's allocations go unseen";

  std::vector<double> memory(4 * modes + shift);
  double* field = &memory[shift];
  auto* spectrum = reinterpret_cast<Complex*>(in_place ? field : field + 2 * modes);
  field[1] = 1;
  largest = 0;
  plan.forward(field, spectrum);
  for (int run = 0; run < runs; ++run) {
    plan.backward(spectrum, field);
    plan.forward(field, spectrum);
  }
  EXPECT_LT(largest, std::min(side * side * side * sizeof(double), most_buffered));
  for (std::size_t mode = 0; mode < modes; ++mode) {
    const double cycles = static_cast<double>(mode % row) / static_cast<double>(side);
    ASSERT_LT(std::abs(spectrum[mode] - std::polar(1.0, -2 * std::numbers::pi * cycles)), 1e-12);
  }
}

TEST(Allocation, NoCallAllocatesItsBoxHoweverItsArraysLie) {
  for (const bool in_place : {false, true}) {
    for (const int shift : {0, 1}) {
      expect_no_box_allocated(30, 100, in_place, shift);
      expect_no_box_allocated(90, 1, in_place, shift);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
