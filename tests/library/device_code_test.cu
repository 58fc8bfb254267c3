// What needs CUDA on the caller's side: the atomics header, streams, and the GPU's free memory.
#include <cuComplex.h>

#include <algorithm>
#include <atomic>
#include <cuda/std/complex>
#include <tessera/atomics.cuh>

#include "tests/library/library.hpp"

namespace tessera {
namespace {

TESSERA_IN_SETTINGS(DeviceCode, on_gpu);

constexpr int threads = 256, blocks = 40, adds = threads * blocks;

struct Sums {
  int int32;
  long int64;
  float real32;
  double real64, exchanged;
  cuFloatComplex complex32;
  cuDoubleComplex complex64;
  cuda::std::complex<double> standard;
};

__global__ void add_everything(Sums* sums) {
  atomic_add(&sums->int32, -3);
  atomic_add(&sums->int64, -(1L << 33));
  atomic_add(&sums->real32, 0.5);
  atomic_add(&sums->real64, 1 + 0x1p-30);
  atomic_add_by_exchange(&sums->exchanged, 0.25);
  atomic_add(&sums->complex32, make_cuFloatComplex(1, -2));
  atomic_add(&sums->complex64, make_cuDoubleComplex(3, -4));
  atomic_add(&sums->standard, cuda::std::complex<double>(5, -6));
}

TEST_P(DeviceCode, EveryTypeAddsAtomicallyOnOneAddress) {
  Placed<Sums> sums(*this, {Sums{}});
  add_everything<<<blocks, threads>>>(sums.data());
  const Sums s = sums.read()[0];
  EXPECT_EQ(s.int32, -3 * adds);
  EXPECT_EQ(s.int64, -(1L << 33) * adds);
  EXPECT_EQ(s.real64, (1 + 0x1p-30) * adds);
  const std::vector<double> rest{s.real32,      s.exchanged,   s.complex32.x,     s.complex32.y,
                                 s.complex64.x, s.complex64.y, s.standard.real(), s.standard.imag()};
  EXPECT_THAT(rest,
              testing::ElementsAre(adds / 2, adds / 4, adds, -2 * adds, 3 * adds, -4 * adds, 5 * adds, -6 * adds));
}

__global__ void add_by_warp(double* sums, int targets) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i % 7 != 0) warp_atomic_add(sums + i * i % targets, i);
}

TEST_P(DeviceCode, WarpsAggregateInDivergentCode) {
  for (const int targets : {1, 5, 37}) {
    std::vector<double> expected(targets);
    Placed<double> sums(*this, expected);
    for (int i = 0; i < adds; ++i) expected[i * i % targets] += i % 7 != 0 ? i : 0;
    add_by_warp<<<blocks, threads>>>(sums.data(), targets);
    EXPECT_EQ(sums.read(), expected);
  }
}

TEST_P(DeviceCode, CallsJoinTheStreamWithoutWaiting) {
  cudaStream_t stream{};
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  EXPECT_OK(tessera_set_stream(context, stream));
  {
    // Each call takes the last one's result: 2 · 2 = 4, 4 · 4 = 16, 16 + 4 = 20, 20 · 2 = 40, which is in bin 1.
    Placed<double> x(*this, {2, 0, 0, 0});
    Placed<Count> indices(*this, {0, 1}), counts(*this, {0, 0});
    const tessera_indices view = indices.indices();
    const tessera_pattern pattern{1, 1, 1, 1, view, view};
    double* v = x.data();
    const auto chain = [&] {
      EXPECT_OK(tessera_gemm_f64(context, 'N', 'N', 1, 1, 1, 1, v, 1, v, 1, 0, v + 1, 1));
      EXPECT_OK(tessera_gemm_nested_f64(context, 'N', 'N', 1, 1, 1, 1, v + 1, 1, v + 1, 1, 0, v + 2, 1));
      EXPECT_OK(
          tessera_scatter_add(context, TESSERA_DOUBLE, TESSERA_SCATTER_DETERMINISTIC, 1, 1, &view, v + 1, 1, v + 2));
      EXPECT_OK(tessera_sparse_multiply(context, TESSERA_DOUBLE, 1, &pattern, v + 2, v, 0, v + 3));
      EXPECT_OK(tessera_histogram(context, TESSERA_DOUBLE, 1, v + 3, 0, 78, 2, counts.data(), nullptr));
    };
    chain();  // loading a kernel for the first time may wait for the GPU
    ASSERT_EQ(cudaMemsetAsync(v + 1, 0, 3 * sizeof(double), stream), cudaSuccess);
    EXPECT_OK(tessera_synchronize(context));

    // The stream is held shut while the calls are made, so a call that waited would never return.
    std::atomic<bool> open = false;
    cudaLaunchHostFunc(stream, [](void* flag) { static_cast<std::atomic<bool>*>(flag)->wait(false); }, &open);
    chain();
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
    open = true;
    open.notify_one();
    EXPECT_THAT(x.read(), testing::ElementsAre(2, 4, 20, 40));
    EXPECT_THAT(counts.read(), testing::ElementsAre(0, 1));
  }
  EXPECT_OK(tessera_set_stream(context, nullptr));
  cudaStreamDestroy(stream);
}

TEST_P(DeviceCode, TheBlasEntryPointsWaitForManagedArrays) {
  setenv("TESSERA_GEMM_GPU_SIZE", "100", 1);
  const int n = 2000;
  const double one = 1, zero = 0;
  double* a = nullptr;
  ASSERT_EQ(cudaMallocManaged(&a, 2 * sizeof(double) * n * n), cudaSuccess);
  double* c = a + n * n;
  std::fill(a, c + n * n, 2.0);
  tessera_dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n);
  EXPECT_EQ(std::count(c, c + n * n, 4.0 * n), n * n);
  EXPECT_EQ(tessera_blas_gpu_calls(), 1);
  cudaFree(a);
}

TEST_P(DeviceCode, TheNestedGemmLeaksNoWorkspace) {
  constexpr Count n = 2048;
  Placed<double> a(*this, std::vector(n * 8, 1.0)), c(*this, std::vector(n * n, 0.0));
  // Other processes change the free memory. So make more calls than the GPU could hold workspaces for.
  std::size_t free = 0, total = 0;
  ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  const auto calls = static_cast<Count>(total / (2 * n * n * sizeof(double))) + 1;
  for (Count call = 0; call < calls; ++call) {
    ASSERT_EQ(tessera_gemm_nested_f64(context, 'N', 'T', n, n, 8, 1, a.data(), n, a.data(), n, 1, c.data(), n),
              TESSERA_OK)
        << tessera_last_error();
  }
  EXPECT_OK(tessera_synchronize(context));
  EXPECT_EQ(c.read().back(), 8.0 * static_cast<double>(calls));
}

}  // namespace
}  // namespace tessera
