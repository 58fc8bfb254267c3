/* Tessera's kernels: dense and sparse products, scatter-add and histograms, on a GPU or the CPU.
 * Link with -ltessera_kernels. docs/kernels.md is the manual.
 *
 * With a CUDA context each array may be on the host or on that GPU. A call whose arrays are all on the GPU only joins
 * the context's stream; one with a host array returns when its result is there. Managed memory counts as on the GPU. A
 * CPU context takes host arrays. One thread at a time may use a context. Nothing here prints or aborts, except the two
 * BLAS entry points. */
#ifndef TESSERA_KERNELS_H
#define TESSERA_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  TESSERA_OK = 0,
  TESSERA_INTERNAL_FAULT = 1,
  TESSERA_BAD_INPUT = 2,
  TESSERA_NO_SOLUTION = 3,    /* a singular system, or no convergence */
  TESSERA_OUT_OF_RESOURCE = 4 /* no usable GPU, no memory, or no vendor library */
} tessera_status;

/* Why this thread's last failed call failed. */
const char* tessera_last_error(void);

/* ---- Contexts and memory ---- */

typedef struct tessera_context tessera_context;
typedef enum { TESSERA_BACKEND_AUTO, TESSERA_BACKEND_CPU, TESSERA_BACKEND_CUDA } tessera_backend;
typedef enum { TESSERA_PROVIDER_OWN, TESSERA_PROVIDER_VENDOR } tessera_provider;

/* `gpu` counts the visible GPUs from 0; -1 takes one by the launcher's local rank. AUTO falls back to the CPU. */
tessera_status tessera_context_create(tessera_backend backend, int gpu, tessera_context** context);
void tessera_context_destroy(tessera_context* context);
/* CPU or CUDA. */
tessera_backend tessera_context_backend(const tessera_context* context);
/* The GPU's name, or why this is the CPU. */
const char* tessera_context_description(const tessera_context* context);

/* `stream` is a cudaStream_t, and stays the caller's; NULL is the default stream. A CPU context ignores it. */
tessera_status tessera_set_stream(tessera_context* context, void* stream);
/* VENDOR sends dense and sparse products to cuBLAS and cuSPARSE, each loaded when first used. */
tessera_status tessera_set_provider(tessera_context* context, tessera_provider provider);
/* Waits for the stream, and reports any fault that its kernels met, such as an index out of range. */
tessera_status tessera_synchronize(tessera_context* context);

/* Memory where the context computes. */
tessera_status tessera_allocate(tessera_context* context, size_t bytes, void** pointer);
tessera_status tessera_free(tessera_context* context, void* pointer);
/* Between any two of host and GPU. It waits, like tessera_synchronize, unless both are on the GPU. */
tessera_status tessera_copy(tessera_context* context, void* to, const void* from, size_t bytes);

/* ---- Dense products: C = alpha op(A) op(B) + beta C, column-major, as in BLAS. Each trans is 'N', 'T' or 'C'. ---- */

tessera_status tessera_gemm_f64(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                                double alpha, const double* a, int64_t lda, const double* b, int64_t ldb, double beta,
                                double* c, int64_t ldc);
tessera_status tessera_gemm_f32(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                                float alpha, const float* a, int64_t lda, const float* b, int64_t ldb, float beta,
                                float* c, int64_t ldc);

/* `count` products, whose matrices are a stride apart. A stride of 0 shares one A or one B among them all. */
tessera_status tessera_gemm_batched_f64(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n,
                                        int64_t k, double alpha, const double* a, int64_t lda, int64_t stride_a,
                                        const double* b, int64_t ldb, int64_t stride_b, double beta, double* c,
                                        int64_t ldc, int64_t stride_c, int64_t count);
tessera_status tessera_gemm_batched_f32(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n,
                                        int64_t k, float alpha, const float* a, int64_t lda, int64_t stride_a,
                                        const float* b, int64_t ldb, int64_t stride_b, float beta, float* c,
                                        int64_t ldc, int64_t stride_c, int64_t count);

/* As tessera_gemm, but a kernel splits it into 2 by 2 blocks and launches the eight products and their sums itself. */
tessera_status tessera_gemm_nested_f64(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n,
                                       int64_t k, double alpha, const double* a, int64_t lda, const double* b,
                                       int64_t ldb, double beta, double* c, int64_t ldc);
tessera_status tessera_gemm_nested_f32(tessera_context* context, char trans_a, char trans_b, int64_t m, int64_t n,
                                       int64_t k, float alpha, const float* a, int64_t lda, const float* b, int64_t ldb,
                                       float beta, float* c, int64_t ldc);

/* BLAS's dgemm and sgemm for Fortran 77, on host arrays. They use the GPU where that is faster, and else your BLAS.
 * As in BLAS, an illegal argument prints a message and ends the program. */
void tessera_dgemm_(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
                    const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
                    const double* beta, double* c, const int* ldc);
void tessera_sgemm_(const char* trans_a, const char* trans_b, const int* m, const int* n, const int* k,
                    const float* alpha, const float* a, const int* lda, const float* b, const int* ldb,
                    const float* beta, float* c, const int* ldc);
/* How many of those calls have run on the GPU. */
int64_t tessera_blas_gpu_calls(void);

/* ---- Scatter-add, histograms and sparse products ---- */

/* A complex number is its real part, then its imaginary part. */
typedef enum {
  TESSERA_INT32,
  TESSERA_INT64,
  TESSERA_FLOAT,
  TESSERA_DOUBLE,
  TESSERA_COMPLEX_FLOAT,
  TESSERA_COMPLEX_DOUBLE
} tessera_type;

typedef struct {
  const void* data;
  tessera_type type; /* TESSERA_INT32 or TESSERA_INT64 */
  int base;          /* 0 as in C, or 1 as in Fortran */
} tessera_indices;

/* CSR, or block CSR with square row-major blocks. The three counts are of blocks. */
typedef struct {
  int64_t rows, columns, entries;
  int block_size;          /* 1 for CSR */
  tessera_indices offsets; /* rows + 1 of them */
  tessera_indices indices; /* each entry's column; scatter-add is fastest if they ascend in each row */
} tessera_pattern;

typedef enum {
  TESSERA_SCATTER_AUTO,         /* atomics, through shared memory for the targets that many values share */
  TESSERA_SCATTER_ATOMIC,       /* one global atomic for each value */
  TESSERA_SCATTER_DETERMINISTIC /* the same bits on every run */
} tessera_scatter_method;

/* target[indices[i]] += values[i] for `count` items, where an item and a target are `width` numbers each.
 * An index under the base is skipped, as for a fixed unknown. One past the targets is skipped too, and is a fault. */
tessera_status tessera_scatter_add(tessera_context* context, tessera_type type, tessera_scatter_method method,
                                   int64_t count, int width, const tessera_indices* indices, const void* values,
                                   int64_t targets, void* target);

/* Adds `count` column-major element matrices, of order nodes_each * block_size, into a sparse matrix's values.
 * `nodes` lists each element's block rows. One under the base is skipped; a pair that the pattern lacks is a fault. */
tessera_status tessera_scatter_add_matrices(tessera_context* context, tessera_type type, tessera_scatter_method method,
                                            int64_t count, int nodes_each, const tessera_indices* nodes,
                                            const void* matrices, const tessera_pattern* pattern, void* values);

/* Sets counts[i] to how many float or double values lie in [e(i), e(i + 1)), with e(i) = low + i * ((high - low) /
 * bins) in double precision. The last bin includes `high`. Unless NULL, outside[0..2] count those below, above, and
 * NaN. */
tessera_status tessera_histogram(tessera_context* context, tessera_type type, int64_t count, const void* values,
                                 double low, double high, int bins, int64_t* counts, int64_t* outside);

/* y = alpha A x + beta y, in float or double. With beta = 0, y is not read. */
tessera_status tessera_sparse_multiply(tessera_context* context, tessera_type type, double alpha,
                                       const tessera_pattern* pattern, const void* values, const void* x, double beta,
                                       void* y);

#ifdef __cplusplus
}
#endif

#endif
