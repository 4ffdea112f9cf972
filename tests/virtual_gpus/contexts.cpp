#include "tests/virtual_gpus/contexts.hpp"

#include <deque>
#include <map>

#include "tests/virtual_gpus/captures.hpp"
#include "tests/virtual_gpus/memory.hpp"
#include "tests/virtual_gpus/rules.hpp"
#include "tests/virtual_gpus/scheduler.hpp"

namespace virtual_gpus {
namespace {

std::deque<Context>& contexts = *new std::deque<Context>;
std::map<int, Context*>& primary_contexts = *new std::map<int, Context*>;  // by ordinal
thread_local Context* current = nullptr;
thread_local Context* displaced = nullptr;  // by the context that this thread has created

Context& create_context(int ordinal) {
  static std::set<int>& opened = *new std::set<int>;
  opened.insert(gpu_at(ordinal).number);
  enforce(std::ssize(opened) <= machine().most_open, "GPU {} is opened, which is one too many", ordinal);
  return contexts.emplace_back(Context{ordinal, gpu_at(ordinal), contexts.size() + 1});
}

bool is_open(int ordinal) {
  return primary_contexts[ordinal] != nullptr && primary_contexts[ordinal]->is_alive;
}

Context& primary_context(int ordinal) {
  if (!is_open(ordinal)) primary_contexts[ordinal] = &create_context(ordinal);
  return *primary_contexts[ordinal];
}

Context& live(Context* context) {
  require(context != nullptr, cudaErrorDeviceUninitialized);
  require(context->is_alive, cudaErrorContextIsDestroyed);
  return *context;
}

Context* context_of(CUcontext handle) { return reinterpret_cast<Context*>(handle); }

void destroy(Context& context) {
  synchronize(context);
  free_memory_of(context);
  context.is_alive = false;
}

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
  if (current == nullptr || !current->is_alive)
    current = &primary_context(current == nullptr ? 0 : current->ordinal);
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

cudaError_t cudaDeviceReset() {
  return runtime_call([] { destroy(primary_context(current_context().ordinal)); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return runtime_call([&] { enable_peer_access(current_context(), primary_context(peer)); });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return driver_call([&] { enable_peer_access(live(current), live(context_of(peer))); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  return driver_call([&] { *handle = handle_of(primary_context(device)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return driver_call([&] {
    *flags = 0;
    *is_active = is_open(device) ? 1 : 0;
  });
}

CUresult cuCtxGetCurrent(CUcontext* handle) {
  return driver_call([&] { *handle = current == nullptr ? nullptr : handle_of(*current); });
}

CUresult cuCtxSetCurrent(CUcontext handle) {
  return driver_call([&] { current = context_of(handle); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver_call([&] { *device = live(current).ordinal; });
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return driver_call([&] { *id = live(handle == nullptr ? current : context_of(handle)).id; });
}

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name
extern "C" CUresult cuCtxCreate_v2(CUcontext* handle, unsigned /*flags*/, CUdevice device) {
  return driver_call([&] {
    displaced = std::exchange(current, &create_context(device));
    *handle = handle_of(*current);
  });
}

CUresult cuCtxDestroy(CUcontext handle) {
  return driver_call([&] {
    destroy(live(context_of(handle)));
    if (current == context_of(handle)) current = displaced;
  });
}
