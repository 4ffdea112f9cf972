/* A module that links cuFFT, as those of PyTorch, CuPy and OpenMM do. */
#include <cufft.h>
#include <dlfcn.h>

int linked_plan(cufftHandle* plan, int length) {
  return cufftPlan3d(plan, length, length, length, CUFFT_C2C);
}

int linked_execute(cufftHandle plan, cufftComplex* input, cufftComplex* output) {
  return cufftExecC2C(plan, input, output, CUFFT_FORWARD);
}

/* What these two scopes hold depends on who asks. */
void find_by_default(const char* name, void** address) { *address = dlsym(RTLD_DEFAULT, name); }
void find_next(const char* name, void** address) { *address = dlsym(RTLD_NEXT, name); }
