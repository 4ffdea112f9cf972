// Runs the mock LAMMPS in the library that its argument names. It loads that with RTLD_LOCAL, as a driver
// may.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
  if (library == NULL) {
    fputs("cannot load the library\n", stderr);
    return 2;
  }
  void* symbol = dlsym(library, "run_mock_lammps");
  int (*run)(void) = NULL;
  memcpy((void*)&run, (void*)&symbol, sizeof run);
  return run();
}
