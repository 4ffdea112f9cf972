// NVRTC. The "machine code" that it makes is the architecture's option followed by the source, which
// modules.cpp gives to the emulator.
#include <nvrtc.h>

#include <span>
#include <string>
#include <string_view>

namespace {

std::string& text_of(nvrtcProgram program) { return *reinterpret_cast<std::string*>(program); }

}  // namespace

// No NVRTC has this version, so the disk cache keeps this code apart from real code.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult /*status*/) { return "an error of the virtual NVRTC"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/, int /*count*/,
                               const char* const* /*headers*/, const char* const* /*paths*/) {
  *program = reinterpret_cast<nvrtcProgram>(new std::string(source));
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete &text_of(*program);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  for (const std::string_view option : std::span(options, count)) {
    if (option.starts_with("-arch=")) text_of(program).insert(0, std::string(option) + '\n');
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* bytes) {
  *bytes = text_of(program).size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) {
  text_of(program).copy(code, std::string::npos);
  return NVRTC_SUCCESS;
}
