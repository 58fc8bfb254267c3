// CPU kernels are compiled for each vector width, so that one build serves a mixed cluster.
#pragma once

/// Before a function: the loader picks the widest version that the processor has.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define TESSERA_VECTORISED [[gnu::target_clones("avx512f", "fma", "default"), gnu::flatten]]
#else
#define TESSERA_VECTORISED
#endif

namespace tessera {

template <class Real, int Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = Real;
};

/// 64, 32 or 16: the bytes in this processor's widest vector that there are kernels for.
inline int widest_vector_bytes() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

}  // namespace tessera
