#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "comm/bootstrap/communicator.hpp"
#include "comm/transport/nccl.hpp"
#include "comm/transport/route.hpp"
#include "kernels/device/devices.hpp"
#include "kernels/host/host_part.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test {
namespace {

constexpr std::string_view thread_multiple = "--thread-multiple";

bool uses_gpu = false;
bool forces_paths = true;
double effort = 1;
std::optional<int> given_count;
int given_seed = 0;

/// A rank that leaves a test early would leave the others waiting.
class EndJobOnFailure : public ::testing::EmptyTestEventListener {
 public:
  void OnTestStart(const ::testing::TestInfo& /*test*/) override {
    shuffle_host_queues(1);
    uses_thread_per_part = true;
  }
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (!result.failed() || ranks() == 1) return;
    std::fprintf(stderr, "rank %d, %s:%d: %s\n", rank(), result.file_name(), result.line_number(),
                 result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
};

int run_tests(const std::vector<std::string_view>& flags) {
  for (const std::string_view flag : flags) {
    const std::string value(flag.substr(flag.find('=') + 1));
    if (flag.starts_with("--effort=")) {
      effort = std::stod(value);
    } else if (flag.starts_with("--count=")) {
      given_count = std::stoi(value);
    } else if (flag.starts_with("--seed=")) {
      given_seed = std::stoi(value);
    } else if (flag == "--device=gpu" || flag == "--device=host") {
      uses_gpu = value == "gpu";
    } else if (flag == "--default-paths") {
      forces_paths = false;
    } else if (flag != thread_multiple) {
      std::fputs(
          "the flags are GoogleTest's, --device=host|gpu, --effort=FACTOR, --count=N, --seed=FIRST, "
          "--default-paths and --thread-multiple\n",
          stderr);
      return 2;
    }
  }
  if (uses_gpu && find_gpus().visible.empty()) {
    std::puts("skipped: there is no GPU");
    return 0;
  }
  ::testing::TestEventListeners& listeners = ::testing::UnitTest::GetInstance()->listeners();
  if (rank() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new EndJobOnFailure);
  return RUN_ALL_TESTS();
}

}  // namespace

int rank() {
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

int ranks() {
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

bool on_gpu() { return uses_gpu; }

std::vector<Device> devices(int parts) {
  std::vector<Device> list(parts);
  if (!uses_gpu) return list;
  // Assign GPUs in reverse order, so that a bug that takes a part's number for its ordinal shows.
  const auto gpus = static_cast<int>(find_gpus().visible.size());
  for (int part = 0; part < parts; ++part)
    list[part] = Device::cuda(gpus - 1 - (part * ranks() + rank()) % gpus);
  return list;
}

int seeds(int usual) { return std::max(1, static_cast<int>(usual * effort)); }

int count_or(int usual) { return given_count.value_or(seeds(usual)); }
int first_seed() { return given_seed; }

std::vector<MpiRoute> usable_routes() {
  if (uses_gpu && find_mpi_abilities().is_cuda_aware != true) return {MpiRoute::staged};
  return {MpiRoute::direct, MpiRoute::gateway, MpiRoute::staged};
}

bool can_use_nccl(int parts) {
  return uses_gpu && forces_paths && ranks() > 1 &&
         !failure_of([&] { require_nccl(Communicator(MPI_COMM_WORLD), devices(parts)); });
}

void choose_route(Options& options, int seed) {
  if (!forces_paths) {
    options.peer = Peer::automatic;
    options.mpi_route = MpiRoute::automatic;
    options.exchange = Exchange::automatic;
    options.ipc_ranks = seed % 3 == 0 ? std::optional(1) : std::nullopt;
    return;
  }
  static const std::vector<MpiRoute> routes = usable_routes();
  options.mpi_route = routes[seed % routes.size()];
  options.ipc_ranks = std::array{1, 0, 2, 1}[seed % 4];
  // Only pinned memory is sure to suit an all-to-all. NCCL would refuse the parts that share a GPU.
  const bool may_be_collective = !uses_gpu || options.mpi_route == MpiRoute::staged;
  options.exchange = may_be_collective && seed % 5 < 2 ? Exchange::alltoall : Exchange::p2p;
  const bool uses_peer_links = options.mpi_route == MpiRoute::gateway || !may_be_collective;
  if (uses_peer_links && options.peer == Peer::off) options.peer = Peer::copy;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

::testing::AssertionResult says(const std::string& text, const std::string& words) {
  if (text.find(words) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << text << "' does not say '" << words << "'";
}

::testing::AssertionResult fails_alike_everywhere(const std::function<void()>& work,
                                                  const std::string& words) {
  const std::string mine = error_of(work);
  for (const std::string& theirs : Communicator(MPI_COMM_WORLD).gather(mine)) {
    if (theirs != mine)
      return ::testing::AssertionFailure() << "'" << mine << "' here, but '" << theirs << "' elsewhere";
  }
  return says(mine, words);
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "hyfft test XXXXXX";
  EXPECT_NE(mkdtemp(name.data()), nullptr);
  path_ = name;
}

Folder::~Folder() { std::filesystem::remove_all(path_); }

std::vector<std::filesystem::path> Folder::files() const {
  return {std::filesystem::directory_iterator(path_), {}};
}

Variable::Variable(std::string name, const std::string& value) : name_(std::move(name)) {
  if (const char* outer = std::getenv(name_.c_str())) outer_ = outer;
  setenv(name_.c_str(), value.c_str(), 1);
}

Variable::~Variable() { outer_ ? setenv(name_.c_str(), outer_->c_str(), 1) : unsetenv(name_.c_str()); }

}  // namespace hyfft::test

int main(int argc, char** argv) {
  int level = 0;
  const bool is_multiple = std::count(argv, argv + argc, hyfft::test::thread_multiple) > 0;
  MPI_Init_thread(&argc, &argv, is_multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &level);
  ::testing::InitGoogleTest(&argc, argv);
  const int status = hyfft::test::run_tests({argv + 1, argv + argc});
  MPI_Finalize();
  return status;
}
