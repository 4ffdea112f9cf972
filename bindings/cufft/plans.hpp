// What the entry points tell hyfft about the plans of one cuFFT library.
#pragma once

#include <cstddef>
#include <hyfft/types.hpp>
#include <optional>

#include "bindings/cufft/shape.hpp"

namespace hyfft::cufft {

/// Every handle is cuFFT's own. cuFFT hears of each call before hyfft does, and hyfft only of those that
/// succeed, so cuFFT can take a plan back at any time. Distributed plans are the exception: cuFFT only lends
/// them a handle.
///
/// The preloaded library may depend on nothing but libc, so it reaches hyfft through this interface.
class Plans {
 public:
  virtual cufftResult add(cufftHandle handle) = 0;
  virtual void remove(cufftHandle handle) = 0;
  virtual bool is_distributed(cufftHandle handle) = 0;

  /// `work_bytes` may be null. A distributed plan writes it, and any other reads it.
  virtual cufftResult make(cufftHandle handle, const Shape& shape, std::size_t* work_bytes) = 0;
  virtual cufftResult set_stream(cufftHandle handle, cudaStream_t stream) = 0;
  virtual cufftResult set_auto_allocation(cufftHandle handle, bool allocates) = 0;
  virtual cufftResult set_work_area(cufftHandle handle, void* work_area) = 0;

  /// The plan has been given to a function that hyfft has no counterpart of.
  virtual cufftResult leave_to_cufft(cufftHandle handle, const char* function) = 0;

  /// Nothing if cuFFT is to execute the call.
  virtual std::optional<cufftResult> execute(cufftHandle handle, const Call& call) = 0;

 protected:
  ~Plans() = default;

 private:
  friend class NestedCalls;

  virtual void change_nesting(int levels) = 0;
};

/// While it lives, this thread's calls of cuFFT are cuFFT's alone to answer. They are not the program's:
/// hyfft calls cuFFT, some versions of cuFFT call their own public functions, and both come back to the
/// preload.
class NestedCalls {
 public:
  explicit NestedCalls(Plans& plans) : plans_(plans) { plans_.change_nesting(1); }
  NestedCalls(const NestedCalls&) = delete;
  NestedCalls& operator=(const NestedCalls&) = delete;
  ~NestedCalls() { plans_.change_nesting(-1); }

 private:
  Plans& plans_;
};

}  // namespace hyfft::cufft

/// The plans of libcufft.so.`major`. They live until the process ends.
extern "C" HYFFT_API hyfft::cufft::Plans* hyfft_cufft_plans(int major);
