#include "tests/process/support.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <random>
#include <vector>

namespace hyfft::test::process {
namespace {

Complex direct_sum(const std::vector<Complex>& grid, const Index3& size, Index mode) {
  const auto cycles = [](Index a, Index b, Index length) {
    return static_cast<double>(a % length * (b % length) % length) / static_cast<double>(length);
  };
  const Index plane = size[1] * size[2];
  Complex sum = 0;
  for (Index point = 0; point < std::ssize(grid); ++point) {
    const double phase = cycles(point / plane, mode / plane, size[0]) +
                         cycles(point / size[2], mode / size[2], size[1]) + cycles(point, mode, size[2]);
    sum += grid[point] * std::polar(1.0, -2 * std::numbers::pi * phase);
  }
  return sum;
}

int status_of_child(const std::function<int()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const int status = work();
    std::fflush(nullptr);
    _exit(status);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

Context host_context() { return Context({Device::host()}); }

void expect_right(Plan<Complex>& plan) {
  const Index3 size = plan.problem().size;
  const Index points = size[0] * size[1] * size[2];
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<Complex> grid(points);
  for (Complex& value : grid) value = {uniform(random), uniform(random)};
  std::vector<Complex> modes(points, NAN);

  auto field = plan.make_field();
  auto spectrum = plan.make_spectrum();
  field.scatter_from(grid.data());
  spectrum.scatter_from(modes.data());
  plan.forward(field, spectrum);
  spectrum.gather_to(modes.data());
  int has_mpi = 0;
  int rank = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi != 0 && plan.problem().field.front().box.volume() < points)
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) return;

  double power = 0;  // by Parseval's theorem, which involves every mode
  for (Index i = 0; i < points; ++i)
    power += std::norm(modes[i]) / static_cast<double>(points) - std::norm(grid[i]);
  EXPECT_LT(std::abs(power), 1e-6);
  for (const Index mode : {points - 1, static_cast<Index>(random()) % points})
    EXPECT_LT(std::abs(modes[mode] - direct_sum(grid, size, mode)), 1e-8) << "mode " << mode;
}

void in_child(const std::function<void()>& work) {
  const int status = status_of_child([&] {
    EXPECT_NO_THROW(work());
    return ::testing::Test::HasFailure() ? 1 : 0;
  });
  EXPECT_EQ(status, 0) << (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "the child hung"
                                                                              : "the child failed");
}

void expect_error(const std::function<void()>& work, const std::string& words) {
  std::string message = "no error";
  try {
    work();
  } catch (const Error& error) {
    message = error.what();
  }
  EXPECT_NE(message.find(words), std::string::npos) << "'" << message << "' does not say '" << words << "'";
}

Index status_bytes(const std::string& key) {
  std::ifstream file("/proc/self/status");
  for (std::string word; word != key && file >> word;) {
  }
  Index kibibytes = 0;
  file >> kibibytes;
  return kibibytes * 1024;
}

bool has_gpu() {
  return status_of_child([] {
           void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
           return driver == nullptr ? 1 : reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0);
         }) == 0;
}

}  // namespace hyfft::test::process
