/* Poses as the cuFFT of CUDA 12. It transforms nothing, and records the last call for the test to read. */
#include <stddef.h>

enum { most_arguments = 14 };

const char* mock_function;
long mock_arguments[most_arguments];
int mock_status;
size_t mock_work_bytes;
void (*mock_nested_work)(void); /* what the next call does first */

static void do_nested_work(void) {
  void (*work)(void) = mock_nested_work;
  mock_nested_work = NULL;
  if (work != NULL) work();
}

/* Each argument of cuFFT travels in a whole word, so one signature serves all of its functions. */
#define MOCK(name, action)                                                                                 \
  int name(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, \
           long m, long n) {                                                                               \
    const long arguments[most_arguments] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};                     \
    do_nested_work();                                                                                      \
    for (int place = 0; place < most_arguments; ++place) mock_arguments[place] = arguments[place];         \
    mock_function = #name;                                                                                 \
    (void)(action);                                                                                        \
    return mock_status;                                                                                    \
  }

static int create(int* handle) {
  static int last_handle;
  return *handle = ++last_handle;
}

static size_t ask_for_work_area(size_t* bytes) { return *bytes = mock_work_bytes; }

/* NOLINTBEGIN(performance-no-int-to-ptr,bugprone-reserved-identifier) */
MOCK(cufftCreate, create((int*)a))
MOCK(cufftPlan1d, create((int*)a))
MOCK(cufftPlan2d, create((int*)a))
MOCK(cufftPlan3d, create((int*)a))
MOCK(cufftPlanMany, create((int*)a))
MOCK(cufftMakePlan1d, ask_for_work_area((size_t*)e))
MOCK(cufftMakePlan2d, ask_for_work_area((size_t*)e))
MOCK(cufftMakePlan3d, ask_for_work_area((size_t*)f))
MOCK(cufftMakePlanMany, ask_for_work_area((size_t*)l))
MOCK(cufftMakePlanMany64, ask_for_work_area((size_t*)l))
MOCK(cufftXtMakePlanMany, ask_for_work_area((size_t*)m))
MOCK(cufftDestroy, 0)
MOCK(cufftSetStream, 0)
MOCK(cufftSetAutoAllocation, 0)
MOCK(cufftSetWorkArea, 0)
MOCK(cufftXtSetGPUs, 0)
MOCK(cufftXtSetWorkArea, 0)
MOCK(cufftXtSetWorkAreaPolicy, 0)
MOCK(cufftXtSetCallback, 0)
MOCK(cufftXtSetJITCallback, 0)
MOCK(__cufftXtSetJITCallback_12_7, 0)
MOCK(cufftSetPlanPropertyInt64, 0)
MOCK(cufftExecC2C, 0)
MOCK(cufftExecR2C, 0)
MOCK(cufftExecC2R, 0)
MOCK(cufftExecZ2Z, 0)
MOCK(cufftExecD2Z, 0)
MOCK(cufftExecZ2D, 0)
MOCK(cufftXtExec, 0)
MOCK(cufftGetVersion, 0)
/* NOLINTEND(performance-no-int-to-ptr,bugprone-reserved-identifier) */
