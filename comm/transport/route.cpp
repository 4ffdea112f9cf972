#include "comm/transport/route.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <string_view>
#include <utility>

#include "base/fail.hpp"

namespace hyfft {
namespace {

std::optional<bool> read_switch(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return std::string_view(value) == "1";
}

std::optional<bool> ask_about_cuda(std::string_view version) {
  // Unless this variable is set, Cray MPICH crashes on GPU memory, whatever it was built with.
  if (version.find("CRAY MPICH") != std::string_view::npos)
    return read_switch("MPICH_GPU_SUPPORT_ENABLED").value_or(false);
  // MPICH's own query comes first, since some builds of MPICH 3.4 abort in MPIX_Query_cuda_support.
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support")) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int is_supported = 0;
    return reinterpret_cast<int (*)(int, int*)>(query)(cuda, &is_supported) == MPI_SUCCESS &&
           is_supported != 0;
  }
  if (void* query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"))
    return reinterpret_cast<int (*)()>(query)() != 0;
  return read_switch("MV2_USE_CUDA");  // MVAPICH2's
}

// UCX supports several GPUs in one process from 1.19 on. Open MPI loads UCX even when it uses another
// messaging layer, and cannot say which it chose, so UCX counts only if the user has selected it.
bool has_multi_gpu_ucx() {
  const char* layer = std::getenv("OMPI_MCA_pml");
  if (layer == nullptr || std::string_view(layer) != "ucx") return false;
  void* ucx = dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (ucx == nullptr) return false;
  std::pair<unsigned, unsigned> version{0, 0};
  unsigned patch = 0;
  if (void* query = dlsym(ucx, "ucp_get_version")) {
    reinterpret_cast<void (*)(unsigned*, unsigned*, unsigned*)>(query)(&version.first, &version.second,
                                                                       &patch);
  }
  dlclose(ucx);
  return version >= std::pair(1U, 19U);
}

bool is_loaded(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

bool may_use_ucx() {
  const char* layer = std::getenv("OMPI_MCA_pml");
  if (layer != nullptr && std::string_view(layer).starts_with('^') == (std::strstr(layer, "ucx") != nullptr))
    return false;
  return is_loaded("libucp.so.0");
}

UcxSelection read_ucx_selection() {
  UcxSelection selection;
  if (const char* transports = std::getenv("UCX_TLS")) selection.transports = transports;
  if (const char* devices = std::getenv("UCX_NET_DEVICES")) selection.devices = devices;
  return selection;
}

constexpr auto shared_memory_transports = std::to_array<std::string_view>(
    {"sm", "shm", "mm", "posix", "sysv", "xpmem", "cma", "knem", "cuda", "cuda_ipc"});
constexpr auto other_transports = std::to_array<std::string_view>({"self", "tcp", "cuda_copy", "gdr_copy"});

// A list of UCX names either what is allowed or, after a '^', what is not.
struct UcxList {
  bool excludes;
  std::vector<std::string> names;

  explicit UcxList(std::string_view list) : excludes(list.starts_with('^')) {
    std::istringstream items{std::string(list.substr(excludes ? 1 : 0))};
    for (std::string name; std::getline(items, name, ',');) names.push_back(name);
  }

  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> wanted) const {
    return std::ranges::find_first_of(names, wanted) != names.end();
  }
};

// Open MPI reports its own CUDA support, even if it hands its messages to a UCX that would treat GPU memory
// as host memory.
bool may_use_ucx_without_cuda() {
  return may_use_ucx() &&
         (!is_loaded("libuct_cuda.so.0") || !ucx_transports_include_cuda(read_ucx_selection().transports));
}

// Linux lists InfiniBand, RoCE, EFA and Omni-Path cards as "infiniband". The others are Slingshot, Aries and
// BXI.
bool has_rdma_card() {
  return std::ranges::any_of(std::array{"infiniband", "cxi", "gni", "bxi"}, [](const char* kind) {
    std::error_code absent;
    return std::filesystem::directory_iterator(std::filesystem::path("/sys/class") / kind, absent) !=
           std::filesystem::directory_iterator();
  });
}

void require_usable(MpiRoute route, const BarredLinks& barred, const MpiAbilities& mpi,
                    Exchange transport_kind) {
  const char* name = route == MpiRoute::direct ? "direct" : "gateway";
  if (mpi.is_cuda_aware == false) {
    fail(
        "the MPI route '{}' hands GPU memory to MPI, but {} says that it is not CUDA-aware; set "
        "HYFFT_MPI_ROUTE to auto or staged, or use a CUDA-aware MPI",
        name, mpi.library);
  }
  if (transport_kind == Exchange::alltoall && mpi.library.starts_with("Open MPI")) {
    fail(
        "HYFFT_EXCHANGE is alltoall, but Open MPI's non-blocking all-to-all takes no GPU memory; set "
        "HYFFT_MPI_ROUTE to auto or staged, or HYFFT_EXCHANGE to p2p");
  }
  if (route == MpiRoute::gateway && !barred.within_rank.empty()) {
    fail("the MPI route 'gateway' copies between GPUs, but {}; set HYFFT_MPI_ROUTE to auto or staged",
         barred.within_rank);
  }
  if (!barred.between_ranks.empty()) {
    fail(
        "the MPI route '{}' lets MPI copy between the GPUs of a node, but {}; set HYFFT_MPI_ROUTE to auto or "
        "staged",
        name, barred.between_ranks);
  }
}

RouteChoice choose_automatically(const BarredLinks& barred, const MpiAbilities& mpi, std::size_t gpus,
                                 Exchange transport_kind, bool spans_nodes) {
  if (transport_kind == Exchange::alltoall)
    return {MpiRoute::staged, "MPI's non-blocking all-to-all is not known to take GPU memory"};
  if (!mpi.is_cuda_aware) return {MpiRoute::staged, "MPI is not known to be CUDA-aware"};
  if (!*mpi.is_cuda_aware) return {MpiRoute::staged, "MPI is not CUDA-aware"};
  if (gpus > 1 && !mpi.takes_several_gpus)
    return {MpiRoute::staged, "MPI is CUDA-aware, but not known to take several GPUs in a rank"};
  if (!barred.between_ranks.empty()) return {MpiRoute::staged, barred.between_ranks};
  if (!barred.untested.empty()) return {MpiRoute::staged, barred.untested};
  // TCP sends from the host's memory, so MPI would stage the data itself, in small pieces and with less
  // overlap.
  if (mpi.uses_tcp(spans_nodes)) return {MpiRoute::staged, "MPI sends over TCP"};
  return {MpiRoute::direct, gpus == 1 ? "MPI is CUDA-aware and the rank has one GPU"
                                      : "MPI is CUDA-aware and takes several GPUs in a rank"};
}

}  // namespace

bool ucx_transports_include_cuda(std::string_view list) {
  const UcxList transports(list);
  return transports.has_any({"all", "cuda", "cuda_copy"}) != transports.excludes;
}

// RDMA transports have many names, so any that is not known to be something else counts as one. A card that
// is used for RDMA is named with its port, as in mlx5_0:1.
bool UcxSelection::allows_rdma() const {
  const UcxList by_transport(transports);
  const auto is_rdma = [](std::string_view name) {
    return std::ranges::count(shared_memory_transports, name) + std::ranges::count(other_transports, name) ==
           0;
  };
  const bool has_transport = by_transport.excludes ? !by_transport.has_any({"ib"})
                                                   : std::ranges::any_of(by_transport.names, is_rdma);
  const UcxList by_device(devices);
  return has_transport &&
         (by_device.excludes || by_device.has_any({"all"}) || devices.find(':') != std::string_view::npos);
}

bool UcxSelection::allows_shared_memory() const {
  const UcxList list(transports);
  return list.excludes || list.has_any({"all"}) ||
         std::ranges::find_first_of(list.names, shared_memory_transports) != list.names.end();
}

MpiAbilities find_mpi_abilities() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view version = text.data();
  MpiAbilities mpi{std::string(version.substr(0, version.find_first_of(",\n"))), ask_about_cuda(version)};
  const UcxSelection ucx = may_use_ucx() ? read_ucx_selection() : UcxSelection{};
  mpi.uses_tcp_between_nodes = !ucx.allows_rdma() || !has_rdma_card();
  mpi.uses_tcp_within_node = mpi.uses_tcp_between_nodes && !ucx.allows_shared_memory();
  if (mpi.is_cuda_aware != true || !version.starts_with("Open MPI")) return mpi;
  if (may_use_ucx_without_cuda()) {
    mpi.is_cuda_aware.reset();
  } else {
    mpi.takes_several_gpus = has_multi_gpu_ucx();
  }
  return mpi;
}

RouteChoice choose_route(MpiRoute wanted, const BarredLinks& barred, const MpiAbilities& mpi,
                         const std::vector<Device>& devices, Exchange transport_kind, bool spans_nodes) {
  if (transport_kind == Exchange::nccl) {
    // NCCL may also reach the network through any other GPU of the node.
    const std::string& reason = barred.between_ranks.empty() ? barred.within_rank : barred.between_ranks;
    if (!reason.empty()) {
      fail(
          "HYFFT_EXCHANGE is nccl, which copies between the GPUs of a node, but {}; use auto, p2p or "
          "alltoall",
          reason);
    }
    return {MpiRoute::direct, "NCCL works on each GPU's memory"};
  }
  const bool has_gpus = !devices.empty() && devices.front().kind == Device::Kind::cuda;
  if (wanted != MpiRoute::automatic) {
    if (has_gpus && wanted != MpiRoute::staged) require_usable(wanted, barred, mpi, transport_kind);
    return {wanted, "it was asked for"};
  }
  if (!has_gpus) return {MpiRoute::direct, "the parts are on the host"};
  return choose_automatically(barred, mpi, devices.size(), transport_kind, spans_nodes);
}

bool claim_gpu_for_mpi(Device gpu) {
  static std::atomic<int> claimed{-1};
  int first = -1;
  return claimed.compare_exchange_strong(first, gpu.ordinal) || first == gpu.ordinal;
}

}  // namespace hyfft
