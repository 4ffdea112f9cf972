// Calls that the tests' programs import, but that the virtual GPUs cannot do: those for conditional nodes.
namespace {

constexpr int not_supported = 801;  // as in driver_types.h

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): CUDA's names
extern "C" int cudaGraphAddNode() { return not_supported; }
extern "C" int cudaGraphConditionalHandleCreate() { return not_supported; }
extern "C" int cudaStreamBeginCaptureToGraph() { return not_supported; }
// NOLINTEND(readability-identifier-naming)
