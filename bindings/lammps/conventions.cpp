#include "bindings/lammps/conventions.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <cerrno>
#include <complex>
#include <fstream>
#include <hyfft/types.hpp>
#include <memory>
#include <optional>
#include <string>

#include "bindings/lammps/shim.h"

namespace hyfft::lammps {
namespace {

/// `defines` is asked for the mangled names of `LAMMPS_NS::FFT3d::compute(FFT_SCALAR*, FFT_SCALAR*, int)`.
template <class Defines>
std::optional<Precision> precision_by_symbols(const Defines& defines) {
  const bool has_floats = defines("_ZN9LAMMPS_NS5FFT3d7computeEPfS1_i");
  const bool has_doubles = defines("_ZN9LAMMPS_NS5FFT3d7computeEPdS1_i");
  if (has_floats == has_doubles) return std::nullopt;
  return has_floats ? Precision::f32 : Precision::f64;
}

/// The file of the shared library that holds an address, or null for the main program.
const char* library_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return object == nullptr || *object->l_name == 0 ? nullptr : object->l_name;
}

/// This also finds the symbols that a file does not export, unless it has been stripped.
bool has_symbol_name(const char* path, const std::string& name) {
  std::ifstream file(path, std::ios::binary);
  for (std::string text; std::getline(file, text, '\0');) {
    if (text.ends_with(name)) return true;
  }
  return false;
}

/// The symbols of the program or library that has called the shim.
class Caller {
 public:
  explicit Caller(const void* address) : library_(library_at(address)) {}

  [[nodiscard]] Precision precision() const {
    for (void* scope : {handle_.get(), RTLD_DEFAULT}) {
      if (const auto found =
              precision_by_symbols([&](const char* name) { return dlsym(scope, name) != nullptr; }))
        return *found;
    }
    const char* path = library_ == nullptr ? "/proc/self/exe" : library_;
    if (const auto found =
            precision_by_symbols([&](const char* name) { return has_symbol_name(path, name); }))
      return *found;
    // A program that has no such functions of its own was written for shim.h.
    if (find_own("fft_3d_create_plan") == nullptr) return Precision::f64;
    throw Error(
        std::string("the shim for LAMMPS cannot tell whether '") +
        (library_ == nullptr ? program_invocation_name : library_) +
        "' transforms floats or doubles, since it has no symbol for FFT3d::compute; build LAMMPS as a "
        "shared library that exports it, or run without the shim");
  }

  /// Has LAMMPS's own functions transform four points, and looks at the sign of the result.
  template <class Real>
  [[nodiscard]] int forward_flag() const {
    // Later releases take one more integer, which the others ignore.
    using Create = fft_plan_3d*(MPI_Comm, int, int, int, int, int, int, int, int, int, int, int, int, int,
                                int, int, int, int, int*, int, int);
    auto* create = reinterpret_cast<Create*>(find_own("fft_3d_create_plan"));
    auto* transform = reinterpret_cast<decltype(fft_3d)*>(find_own("fft_3d"));
    auto* destroy = reinterpret_cast<decltype(fft_3d_destroy_plan)*>(find_own("fft_3d_destroy_plan"));
    const bool is_lammps = find_own("lammps_version") != nullptr;
    if (!is_lammps || create == nullptr || transform == nullptr || destroy == nullptr) return 1;

    std::array<std::complex<Real>, 4> line{0, 1, 0, 0};
    int buffer = 0;
    fft_plan_3d* plan =
        create(MPI_COMM_SELF, 4, 1, 1, 0, 3, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, &buffer, 0, 0);
    if (plan == nullptr) throw Error("LAMMPS could not plan the transform by which the shim learns its sign");
    transform(line.data(), line.data(), 1, plan);
    destroy(plan);
    return line[1].imag() < 0 ? 1 : -1;
  }

 private:
  /// The definition that the caller would use without the shim, or null.
  [[nodiscard]] void* find_own(const char* name) const {
    void* symbol = dlsym(handle_.get(), name);
    const bool is_shims = library_at(symbol) == library_at(reinterpret_cast<void*>(&library_at));
    return symbol == nullptr || is_shims ? dlsym(RTLD_NEXT, name) : symbol;
  }

  const char* library_;
  /// A library that was loaded with RTLD_LOCAL shows its symbols only through its own handle.
  std::unique_ptr<void, int (*)(void*)> handle_{dlopen(library_, RTLD_LAZY | RTLD_NOLOAD), dlclose};
};

}  // namespace

Conventions conventions_of_caller(const void* caller) {
  const Caller symbols(caller);
  const Precision precision = symbols.precision();
  return {precision,
          precision == Precision::f32 ? symbols.forward_flag<float>() : symbols.forward_flag<double>()};
}

}  // namespace hyfft::lammps
