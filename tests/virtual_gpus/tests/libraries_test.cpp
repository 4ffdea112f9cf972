// The rules of NVRTC's modules, cuFFT, MPI and NCCL.
#include <cufft.h>
#include <cufftXt.h>
#include <mpi.h>

#include <array>

#include "tests/virtual_gpus/nccl.hpp"
#include "tests/virtual_gpus/tests/planting.hpp"

// MPI's rules are checked before this is called, so the scenarios need not start MPI.
int PMPI_Isend(const void* /*buffer*/, int /*count*/, MPI_Datatype /*type*/, int /*rank*/, int /*tag*/,
               MPI_Comm /*communicator*/, MPI_Request* /*request*/) {
  return MPI_SUCCESS;
}

namespace virtual_gpus::test::libraries_tests {
namespace {

CUfunction load_function(int ordinal, const char* code) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(cudaSetDevice(ordinal));
  check(cuModuleLoadData(&module, code));
  check(cuModuleGetFunction(&function, module, "hyfft_pass"));
  return function;
}

constexpr const char* for_hopper = "-arch=sm_90\n.reg\n})ptx";
constexpr const char* for_ampere = "-arch=sm_80\n.reg\n})ptx";

/// It is only captured, since the modules here have no instructions.
void capture_launch(int ordinal, CUfunction function, bool starts_early) {
  std::array<char, 4096> parameters{};
  void* argument = parameters.data();
  CUlaunchAttribute early{};
  early.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  const CUlaunchConfig launch{1, 1, 1, 1, 1, 1, 0, make_stream(ordinal), &early, starts_early ? 1U : 0U};
  check(cudaStreamBeginCapture(launch.hStream, cudaStreamCaptureModeGlobal));
  check(cuLaunchKernelEx(&launch, function, &argument, nullptr));
}

TEST(Module, IsForOneArchitecture) {
  expect_caught("another architecture", [](bool is_faulty) { load_function(is_faulty ? 1 : 2, for_hopper); });
}

TEST(Module, ServesOneContext) {
  expect_caught(cudaErrorInvalidResourceHandle, [](bool is_faulty) {
    capture_launch(is_faulty ? 2 : 0, load_function(0, for_hopper), true);
  });
}

TEST(Module, StartsEarlyOnlyFromHopperOn) {
  expect_caught("needs Hopper",
                [](bool is_faulty) { capture_launch(1, load_function(1, for_ampere), is_faulty); });
}

TEST(Module, HasItsGpusSharedMemory) {
  expect_caught("more shared memory", [](bool is_faulty) {
    check(cuFuncSetAttribute(is_faulty ? load_function(1, for_ampere) : load_function(0, for_hopper),
                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 200 << 10));
  });
}

cufftHandle plan_real_line(cufftType type) {
  cufftHandle plan = 0;
  long long length = 8;
  std::size_t work_bytes = 0;
  check(cufftCreate(&plan));
  check(cufftMakePlanMany64(plan, 1, &length, nullptr, 1, 0, nullptr, 1, 0, type, 1, &work_bytes));
  return plan;
}

TEST(Cufft, APlanServesOneContext) {
  expect_caught("status 1\\.", [](bool is_faulty) {
    check(cudaSetDevice(is_faulty ? 1 : 0));
    const cufftHandle plan = plan_real_line(CUFFT_R2C);
    check(cufftXtExec(plan, allocate(0), allocate(0), CUFFT_FORWARD));
  });
}

TEST(Cufft, RealsAreAlignedLikeComplexNumbers) {
  expect_caught("status 4\\.", [](bool is_faulty) {
    check(cufftXtExec(plan_real_line(CUFFT_R2C), allocate(0) + (is_faulty ? 1 : 2), allocate(0),
                      CUFFT_FORWARD));
  });
}

TEST(Cufft, TakesNoPageableMemory) {
  expect_caught("neither a GPU's nor pinned", [](bool is_faulty) {
    std::vector<int> array(array_bytes);
    if (!is_faulty) check(cudaHostRegister(array.data(), array_bytes, cudaHostRegisterMapped));
    check(cufftXtExec(plan_real_line(CUFFT_R2C), array.data(), allocate(0), CUFFT_FORWARD));
    check(cudaDeviceSynchronize());
  });
}

TEST(Cufft, ComplexToRealOverwritesItsInput) {
  expect_caught("a wrong result", [](bool is_faulty) {
    int* input = allocate(0);
    fill(input, 0, nullptr);
    check(cufftXtExec(plan_real_line(is_faulty ? CUFFT_C2R : CUFFT_R2C), input, allocate(0), CUFFT_INVERSE));
    check_result(holds(input, 0, nullptr));
  });
}

TEST(Cufft, TwoStreamsCannotShareAWorkArea) {
  expect_caught("work area", [](bool is_faulty) {
    const cufftHandle plan = plan_real_line(CUFFT_R2C);
    const std::array streams{make_stream(0), make_stream(0)};
    for (int round = 0; round < rounds; ++round) {
      check(cufftSetStream(plan, streams[is_faulty ? round % 2 : 0]));
      check(cufftXtExec(plan, allocate(0), allocate(0), CUFFT_FORWARD));
    }
    check(cudaDeviceSynchronize());
  });
}

void send_by_mpi(const void* array) { check(MPI_Isend(array, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, nullptr)); }

TEST(Mpi, TakesAGpusMemoryOnlyIfItIsCudaAware) {
  expect_caught("not CUDA-aware", [](bool is_faulty) {
    if (!is_faulty) setenv("VIRTUAL_MPI", "one_gpu", 1);
    send_by_mpi(allocate(0));
  });
}

TEST(Mpi, MayTakeOnlyOneGpuInAProcess) {
  expect_caught("is given a second", [](bool is_faulty) {
    setenv("VIRTUAL_MPI", is_faulty ? "one_gpu" : "all_gpus", 1);
    for (const int ordinal : {0, 1}) send_by_mpi(allocate(ordinal));
  });
}

TEST(Mpi, TakesTheMemoryOfTheCurrentGpu) {
  expect_caught("not current",
                [](bool is_faulty) {
                  const int* array = allocate(0);
                  if (is_faulty) check(cudaSetDevice(1));
                  send_by_mpi(array);
                },
                {{"VIRTUAL_MPI", "all_gpus"}});
}

TEST(Mpi, TakesNoMemoryOfAPool) {
  expect_caught("not from this process's cudaMalloc",
                [](bool is_faulty) {
                  void* array = allocate(0);
                  if (is_faulty) check(cudaMallocAsync(&array, array_bytes, nullptr));
                  send_by_mpi(array);
                },
                {{"VIRTUAL_MPI", "all_gpus"}});
}

/// Two ranks of NCCL's in this process, each with a stream and two arrays.
struct TwoRanks {
  explicit TwoRanks(int second_ordinal = 1) {
    NcclId id{};
    check(ncclGetUniqueId(&id));
    check(ncclGroupStart());
    for (const int rank : {0, 1}) {
      streams[rank] = make_stream(rank * second_ordinal);
      for (int*& array : arrays[rank]) array = allocate(rank * second_ordinal);
      check(ncclCommInitRank(&handles[rank], 2, id, rank));
    }
    check(ncclGroupEnd());
  }

  void send(int rank, int array, std::size_t bytes = array_bytes) const {
    check(ncclSend(arrays[rank][array], bytes, 0, 1 - rank, handles[rank], streams[rank]));
  }
  void receive(int rank, int array) const {
    check(ncclRecv(arrays[rank][array], array_bytes, 0, 1 - rank, handles[rank], streams[rank]));
  }

  std::array<NcclHandle, 2> handles{};
  std::array<cudaStream_t, 2> streams{};
  std::array<std::array<int*, 2>, 2> arrays{};
};

TEST(Nccl, RanksCannotShareAGpu) {
  expect_caught("status 5\\.", [](bool is_faulty) { const TwoRanks ranks(is_faulty ? 0 : 1); });
}

TEST(Nccl, ARankTakesOnlyItsOwnGpusMemory) {
  expect_caught("not that GPU's", [](bool is_faulty) {
    TwoRanks ranks;
    ranks.arrays[0][0] = allocate(is_faulty ? 1 : 0);
    ranks.send(0, 0);
  });
}

TEST(Nccl, CountsAreEqual) {
  expect_caught("sends 8 bytes", [](bool is_faulty) {
    const TwoRanks ranks;
    ranks.send(0, 0, is_faulty ? 8 : array_bytes);
    ranks.receive(1, 0);
    check(cudaStreamSynchronize(ranks.streams[1]));
  });
}

TEST(Nccl, MessagesMatchInOrder) {
  expect_caught("a wrong result", [](bool is_faulty) {
    const TwoRanks ranks;
    fill(ranks.arrays[0][0], 7, ranks.streams[0]);
    check(ncclGroupStart());
    for (const int array : {0, 1}) {
      ranks.send(0, array);
      ranks.receive(1, is_faulty ? 1 - array : array);
    }
    check(ncclGroupEnd());
    check_result(holds(ranks.arrays[1][0], 7, ranks.streams[1]));
  });
}

TEST(Nccl, AnAllreduceHearsOfAllRanks) {
  expect_caught("a wrong result", [](bool is_faulty) {
    const TwoRanks ranks;
    if (!is_faulty) fill(ranks.arrays[1][0], 7, ranks.streams[1]);
    for (const int rank : {0, 1}) {
      int* array = ranks.arrays[rank][0];
      check(ncclAllReduce(array, array, 1, 2, 2, ranks.handles[rank], ranks.streams[rank]));
    }
    unsigned char found = 0;
    check(cudaMemcpyAsync(&found, ranks.arrays[0][0], 1, cudaMemcpyDefault, ranks.streams[0]));
    check_result(found == 7);
  });
}

TEST(Nccl, ACommunicatorOutlivesTheGraphsThatCaptureIt) {
  expect_caught("waits for ever for a graph", [](bool is_faulty) {
    const TwoRanks ranks;
    check(cudaStreamBeginCapture(ranks.streams[0], cudaStreamCaptureModeGlobal));
    ranks.send(0, 0);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(ranks.streams[0], &graph));
    if (!is_faulty) check(cudaGraphDestroy(graph));
    for (NcclHandle handle : ranks.handles) check(ncclCommDestroy(handle));
  });
}

TEST(Nccl, AnAbortFreesTheCommunicator) {
  expect_caught("that it has freed", [](bool is_faulty) {
    const TwoRanks ranks;
    check(ncclCommAbort(ranks.handles[0]));
    ranks.send(is_faulty ? 0 : 1, 0);
  });
}

TEST(Nccl, AnExchangeNeedsAGroup) {
  expect_caught("a deadlock", [](bool is_faulty) {
    setenv("VIRTUAL_TIMEOUT", is_faulty ? "1" : "60", 1);
    const TwoRanks ranks;
    if (!is_faulty) check(ncclGroupStart());
    for (const int rank : {0, 1}) {
      ranks.send(rank, 0);
      ranks.receive(rank, 1);
    }
    if (!is_faulty) check(ncclGroupEnd());
    check(cudaStreamSynchronize(ranks.streams[0]));
  });
}

}  // namespace
}  // namespace virtual_gpus::test::libraries_tests
