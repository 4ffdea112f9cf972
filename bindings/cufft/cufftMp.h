/* hyfft's cuFFTMp: transforms of a grid that is distributed over MPI ranks, with one GPU for each rank.
 * Link libcufftMp in place of libcufft. Making, executing and destroying such a plan are collective. */
#pragma once

#include <cufft.h>
#include <cufftXt.h>
#include <stddef.h> /* NOLINT(modernize-deprecated-headers): it is for C too */

#ifdef __cplusplus
extern "C" {
#endif

/* hyfft has only CUFFT_COMM_MPI, whose handle points to an MPI_Comm. */
typedef enum cufftMpCommType_t {
  CUFFT_COMM_MPI = 0,
  CUFFT_COMM_NONE = 1,
  CUFFT_COMM_NCCL = 2
} cufftMpCommType;

/* The next three are called after cufftCreate, and before cufftMakePlan2d or cufftMakePlan3d. */

/* Distributes a plan over the ranks of a communicator, which must live until the plan is made. By default it
 * has slabs: along the first axis in CUFFT_XT_FORMAT_INPLACE, and along the second in its _SHUFFLED. */
cufftResult CUFFTAPI cufftMpAttachComm(cufftHandle plan, cufftMpCommType type, void* communicator);

/* Gives this rank's boxes for CUFFT_XT_FORMAT_DISTRIBUTED_INPUT and _OUTPUT, which replace the slabs. Each
 * list has `rank` numbers, slowest axis first. Boxes are half-open, and strides count elements. In both R2C
 * and C2R, the input's box is the real one. */
cufftResult CUFFTAPI cufftXtSetDistribution(cufftHandle plan, int rank, const long long* input_lower,
                                            const long long* input_upper, const long long* output_lower,
                                            const long long* output_upper, const long long* input_strides,
                                            const long long* output_strides);

/* Lets cufftExec* and cufftXtExec take plain pointers, by saying which format each direction's input has. */
cufftResult CUFFTAPI cufftXtSetSubformatDefault(cufftHandle plan, cufftXtSubFormat forward,
                                                cufftXtSubFormat inverse);

/* These attach a communicator and make the plan in one call. The last also sets the distribution. */
cufftResult CUFFTAPI cufftMpMakePlan2d(cufftHandle plan, int nx, int ny, cufftType type, void* communicator,
                                       cufftMpCommType communicator_type, size_t* work_bytes);
cufftResult CUFFTAPI cufftMpMakePlan3d(cufftHandle plan, int nx, int ny, int nz, cufftType type,
                                       void* communicator, cufftMpCommType communicator_type,
                                       size_t* work_bytes);
cufftResult CUFFTAPI cufftMpMakePlanDecomposition(
    cufftHandle plan, int rank, int* n, const long long* input_lower, const long long* input_upper,
    const long long* input_strides, const long long* output_lower, const long long* output_upper,
    const long long* output_strides, cufftType type, void* communicator, cufftMpCommType communicator_type,
    size_t* work_bytes);

/* Reshapes. These all return CUFFT_NOT_IMPLEMENTED; hyfft::Reshape does their work. */
typedef struct cufftReshapeHandle_st* cufftReshapeHandle;
cufftResult CUFFTAPI cufftMpCreateReshape(cufftReshapeHandle* reshape);
cufftResult CUFFTAPI cufftMpMakeReshape(cufftReshapeHandle reshape, size_t element_bytes, int rank,
                                        const long long* input_lower, const long long* input_upper,
                                        const long long* input_strides, const long long* output_lower,
                                        const long long* output_upper, const long long* output_strides,
                                        void* communicator, cufftMpCommType communicator_type);
cufftResult CUFFTAPI cufftMpGetReshapeSize(cufftReshapeHandle reshape, size_t* work_bytes);
cufftResult CUFFTAPI cufftMpExecReshapeAsync(cufftReshapeHandle reshape, void* output, const void* input,
                                             void* work_area, cudaStream_t stream);
cufftResult CUFFTAPI cufftMpDestroyReshape(cufftReshapeHandle reshape);

#ifdef __cplusplus
}
#endif
