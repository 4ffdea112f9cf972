// Who may touch which memory, within a process and between two.
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "tests/virtual_gpus/tests/planting.hpp"

namespace virtual_gpus::test::memory_tests {
namespace {

void copy_and_wait(int ordinal, int* to, const int* from) {
  check(cudaSetDevice(ordinal));
  launch_copy(to, from, nullptr);
  check(cudaDeviceSynchronize());
}

void enable_access(int ordinal, int peer) {
  check(cudaSetDevice(ordinal));
  check(cudaDeviceEnablePeerAccess(peer, 0));
}

TEST(Memory, TheHostCannotTouchAGpus) {
  expect_caught("the host touches", [](bool is_faulty) {
    int* array = allocate(0);
    copy_and_wait(0, array, allocate(0));
    if (is_faulty) *static_cast<volatile int*>(array) = 1;
  });
}

TEST(Memory, AKernelStaysWithinItsAllocation) {
  expect_caught("not allocated", [](bool is_faulty) {
    int* array = allocate(0);
    copy_and_wait(0, array + (is_faulty ? 4 : 0), allocate(0));
  });
}

TEST(Memory, TheSidesOfACopyDoNotOverlap) {
  expect_caught("overlap", [](bool is_faulty) {
    int* array = allocate(0);
    check(cudaMemcpy(array, array + (is_faulty ? 3 : 4), 4 * sizeof(int), cudaMemcpyDefault));
  });
}

TEST(Memory, ACopyStaysWithinItsAllocation) {
  expect_caught(cudaErrorInvalidValue,
                [](bool is_faulty) { holds(allocate(0) + (is_faulty ? 1 : 0), 0, nullptr); });
}

TEST(Memory, ACopysRowsFitItsPitch) {
  expect_caught(cudaErrorInvalidPitchValue, [](bool is_faulty) {
    check(cudaMemcpy2DAsync(allocate(0), is_faulty ? 8 : 32, allocate(0), 16, 16, 4, cudaMemcpyDefault,
                            nullptr));
  });
}

TEST(Memory, FreeingItWaitsForNoPeer) {
  expect_caught("not allocated", [](bool is_faulty) {
    enable_access(1, 0);
    for (int round = 0; round < rounds; ++round) {
      int* array = allocate(0);
      launch_copy(allocate(1), array, nullptr);
      if (!is_faulty) check(cudaDeviceSynchronize());
      check(cudaFree(array));
      check(cudaDeviceSynchronize());
    }
  });
}

TEST(PeerAccess, IsOneWay) {
  expect_caught("a peer's memory without access", [](bool is_faulty) {
    is_faulty ? enable_access(1, 0) : enable_access(0, 1);
    copy_and_wait(0, allocate(1), allocate(0));
  });
}

TEST(PeerAccess, NeedsALink) {
  expect_caught(cudaErrorPeerAccessUnsupported, [](bool is_faulty) { enable_access(0, is_faulty ? 1 : 2); },
                {{"VIRTUAL_LINKS", "pairs"}, {"CUDA_VISIBLE_DEVICES", "2,0,3,1"}});
}

TEST(PeerAccess, IsEnabledOnce) {
  expect_caught(cudaErrorPeerAccessAlreadyEnabled, [](bool is_faulty) {
    enable_access(0, 1);
    enable_access(0, is_faulty ? 1 : 2);
  });
}

TEST(PeerAccess, IsToAtMostEight) {
  expect_caught(cudaErrorTooManyPeers,
                [](bool is_faulty) {
                  for (int peer = 1; peer <= (is_faulty ? 9 : 8); ++peer) enable_access(0, peer);
                },
                {{"VIRTUAL_GPUS", "10"}});
}

TEST(PeerAccess, LeavesOutPools) {
  expect_caught("another GPU's pool", [](bool is_faulty) {
    enable_access(0, 1);
    void* array = allocate(1);
    if (is_faulty) check(cudaMallocAsync(&array, array_bytes, nullptr));
    copy_and_wait(0, static_cast<int*>(array), allocate(0));
  });
}

TEST(GarblingLink, LosesStoresAndDamagesCopiesOneWay) {
  for (const bool by_kernel : {true, false}) {
    expect_caught("a wrong result",
                  [&](bool is_faulty) {
                    const int sender = is_faulty ? 0 : 1;
                    enable_access(sender, 1 - sender);
                    int* to = allocate(1 - sender);
                    int* from = allocate(sender);
                    fill(from, 7, nullptr);
                    by_kernel ? launch_copy(to, from, nullptr)
                              : check(cudaMemcpy(to, from, array_bytes, cudaMemcpyDefault));
                    check_result(holds(to, 7, nullptr));
                  },
                  {{"VIRTUAL_LINKS", "garbling"}});
  }
}

/// A second process, which owns an array on GPU 0. It is forked before either of the two uses CUDA.
class Exporter {
 public:
  Exporter() {
    check(pipe(handles_.data()));
    check(pipe(requests_.data()));
    process_ = fork();
    if (process_ == 0) serve();
    close(requests_[0]);
    check_result(read(handles_[0], &handle_, sizeof handle_) > 0);
  }

  [[nodiscard]] int* open(int ordinal) const {
    void* array = nullptr;
    check(cudaSetDevice(ordinal));
    check(cudaIpcOpenMemHandle(&array, handle_, cudaIpcMemLazyEnablePeerAccess));
    return static_cast<int*>(array);
  }

  /// The other process checks that its array holds `byte`, frees it and ends.
  void finish(char byte) const {
    int status = 1;
    check_result(write(requests_[1], &byte, 1) == 1);
    waitpid(process_, &status, 0);
    check(status);
  }

 private:
  [[noreturn]] void serve() {
    close(requests_[1]);
    int* array = allocate(0);
    check(cudaIpcGetMemHandle(&handle_, array));
    char byte = 0;
    if (write(handles_[1], &handle_, sizeof handle_) > 0 && read(requests_[0], &byte, 1) == 1) {
      check_result(holds(array, byte, nullptr));
      check(cudaFree(array));
    }
    std::_Exit(0);
  }

  std::array<int, 2> handles_{};
  std::array<int, 2> requests_{};
  pid_t process_ = 0;
  cudaIpcMemHandle_t handle_{};
};

TEST(Ipc, MemoryIsSharedAndClosedBeforeItIsFreed) {
  expect_caught("another process has it open", [](bool is_faulty) {
    const Exporter exporter;
    int* theirs = exporter.open(1);
    int* mine = allocate(1);
    fill(mine, 7, nullptr);
    copy_and_wait(1, theirs, mine);
    if (!is_faulty) check(cudaIpcCloseMemHandle(theirs));
    exporter.finish(7);
  });
}

TEST(Ipc, MemoryServesOnlyTheContextThatOpenedIt) {
  expect_caught("another context has opened", [](bool is_faulty) {
    int* theirs = Exporter().open(is_faulty ? 2 : 1);
    enable_access(1, 2);
    copy_and_wait(1, theirs, allocate(1));
  });
}

TEST(Ipc, ThatContextClosesIt) {
  expect_caught("closed in another context", [](bool is_faulty) {
    int* theirs = Exporter().open(1);
    check(cudaSetDevice(is_faulty ? 2 : 1));
    check(cudaIpcCloseMemHandle(theirs));
  });
}

TEST(Ipc, NeedsALink) {
  expect_caught(cudaErrorPeerAccessUnsupported,
                [](bool is_faulty) { std::ignore = Exporter().open(is_faulty ? 1 : 0); },
                {{"VIRTUAL_LINKS", "none"}});
}

TEST(Ipc, LeavesOutPools) {
  expect_caught(cudaErrorInvalidValue, [](bool is_faulty) {
    void* array = allocate(0);
    if (is_faulty) check(cudaMallocAsync(&array, array_bytes, nullptr));
    cudaIpcMemHandle_t handle{};
    check(cudaIpcGetMemHandle(&handle, array));
  });
}

}  // namespace
}  // namespace virtual_gpus::test::memory_tests
