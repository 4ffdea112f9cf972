#include "tests/virtual_gpus/contexts.hpp"

#include <cstdint>
#include <map>

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/immortal.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {
namespace {

auto& contexts = make_immortal<std::map<int, Context>>();  // by ordinal
thread_local Context* current = nullptr;
thread_local Context* displaced = nullptr;  // by the context that this thread has created

Context& primary_context(int ordinal) {
  Context& context = contexts.try_emplace(ordinal, Context{ordinal, gpu_at(ordinal)}).first->second;
  enforce(std::ssize(contexts) <= machine().most_open, "GPU {} is opened, which is one too many", ordinal);
  return context;
}

Context& non_null(Context* context) {
  require(context != nullptr, cudaErrorDeviceUninitialized);
  return *context;
}

Context* context_of(CUcontext handle) { return reinterpret_cast<Context*>(handle); }

void enable_peer_access(Context& context, const Context& peer) {
  constexpr std::size_t most_peers = 8;
  require(context.gpu != peer.gpu && machine().are_linked(context.gpu, peer.gpu),
          cudaErrorPeerAccessUnsupported);
  require(!context.peers.contains(&peer), cudaErrorPeerAccessAlreadyEnabled);
  require(context.peers.size() < most_peers, cudaErrorTooManyPeers);
  if (machine().ignored != Ignored::peer_access) context.peers.insert(&peer);
}

}  // namespace

Context* current_context_or_null() { return current; }

Context& current_context() {
  if (current == nullptr) current = &primary_context(0);
  return *current;
}

}  // namespace virtual_gpus

using namespace virtual_gpus;

cudaError_t cudaSetDevice(int ordinal) {
  return runtime_call([&] { current = &primary_context(ordinal); });
}

cudaError_t cudaGetDevice(int* ordinal) {
  return runtime_call([&] { *ordinal = current == nullptr ? 0 : current->ordinal; });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([] {
    refuse_during_captures_of(current_context());
    synchronize(current_context());
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return runtime_call([&] { enable_peer_access(current_context(), primary_context(peer)); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return driver_call([&] { enable_peer_access(non_null(current), non_null(context_of(peer))); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return driver_call([&] { *handle = handle_of(primary_context(device)); });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return driver_call([&] { *handle = current == nullptr ? nullptr : handle_of(*current); });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return driver_call([&] { current = context_of(handle); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver_call([&] { *device = non_null(current).ordinal; });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return driver_call([&] {
    *id = reinterpret_cast<std::uintptr_t>(&non_null(handle == nullptr ? current : context_of(handle)));
  });
}

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuCtxCreate_v2(CUcontext* handle, unsigned /*flags*/, CUdevice device) {
  return driver_call([&] {
    displaced = std::exchange(current, new Context{device, gpu_at(device)});
    *handle = handle_of(*current);
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return driver_call([&] {
    if (current == context_of(handle)) current = displaced;
  });
}
