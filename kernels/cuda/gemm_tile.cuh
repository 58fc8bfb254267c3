// The tiled product. A block streams slices of A and B through a ring of shared-memory stages, and each warp keeps its
// part of C in registers, as 16 by 8 atoms in the layout of the FP64 tensor cores.
#pragma once

#include "kernels/algebra/gemm.hpp"
#include "kernels/device/launch.cuh"

namespace tessera::cuda {
namespace {  // the file of device launches compiles its own, relocatable copy

/// A block's tile of C is M by N, a warp's is WarpM by WarpN, a stage is K deep, and a tensor-core step StepK.
template <int M, int N, int K, int WarpM, int WarpN, int StepK, int Stages, int BlocksPerSm>
struct Tiling {
  static constexpr int m = M, n = N, k = K, warp_m = WarpM, warp_n = WarpN, step_k = StepK, stages = Stages;
  static constexpr int threads = warp_size * (M / WarpM) * (N / WarpN), blocks_per_sm = BlocksPerSm;
};

/// Copies `present` bytes and fills up to Bytes with zeros, without waiting where the chip can.
template <int Bytes, class T>
__device__ void copy_async(T* shared, const T* global, int present) {
#if __CUDA_ARCH__ >= 800
  const auto target = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(target), "l"(global), "r"(present));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(target), "l"(global), "n"(Bytes),
                 "r"(present));
  }
#else
  for (int i = 0; i < Bytes / int{sizeof(T)}; ++i) shared[i] = i * int{sizeof(T)} < present ? global[i] : 0;
#endif
}

__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

template <int StillInFlight>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(StillInFlight) : "memory");
#endif
}

/// A slice of one operand in shared memory: `Lines` rows of op(A) or columns of op(B), `Depth` long.
/// It keeps the order that it has in global memory, and its padding spreads a fragment over all banks.
template <class T, int Lines, int Depth, bool AlongK>
struct Slice {
  static constexpr int inner = AlongK ? Depth : Lines, outer = AlongK ? Lines : Depth;
  static constexpr int pitch = inner + 4, size = outer * pitch;

  __device__ static int offset(int line, int l) { return AlongK ? line * pitch + l : l * pitch + line; }

  /// Each thread takes `Run` entries of every few runs of memory. Whatever is past `lines` or `depth` becomes zeros.
  template <int Threads, int Run>
  __device__ static void load(T* slice, const T* source, Count leading, int lines, int depth) {
    constexpr int per_run = inner / Run, step = Threads / per_run;
    const int i = threadIdx.x % per_run * Run, first = threadIdx.x / per_run;
    if (Threads % per_run != 0 && first == step) return;
    source += first * leading + i;
    slice += first * pitch + i;
    const auto copy_all = [&](const auto& bytes_at) {
#pragma unroll
      for (int o = 0; o < outer; o += step) {
        if (o + step <= outer || first + o < outer)
          copy_async<Run * sizeof(T)>(slice + o * pitch, source + o * leading, bytes_at(o));
      }
    };
    if (lines >= Lines && depth >= Depth) return copy_all([](int) { return Run * int{sizeof(T)}; });
    const int present = min(max((AlongK ? depth : lines) - i, 0), Run) * int{sizeof(T)};
    const int outer_left = (AlongK ? lines : depth) - first;
    copy_all([&](int o) { return o < outer_left ? present : 0; });
  }
};

/// c += a b for one atom, 4 Quads deep. Lane 4 g + t has a at rows g and g + 8 of columns t, t + 4 ..., b at those rows
/// of column g, and c at rows g and g + 8 of columns 2 t and 2 t + 1.
template <int Quads>
__device__ void tensor_multiply(double (&c)[4], const double (&a)[2 * Quads], const double (&b)[Quads]) {
#if __CUDA_ARCH__ >= 900
  if constexpr (Quads == 1) {
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
                 : "d"(a[0]), "d"(a[1]), "d"(b[0]));
  } else {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
  }
#elif __CUDA_ARCH__ >= 800
  for (int i = 0; i < 2 * Quads; ++i) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(c[i % 2 * 2]), "+d"(c[i % 2 * 2 + 1])
                 : "d"(a[i]), "d"(b[i / 2]));
  }
#else
  for (int k = 0; k < 16 * Quads; ++k) {
    const int lane = threadIdx.x % warp_size, i = k / 8, l = k / 2 % 4, j = k % 2;
    c[i % 2 * 2 + j] +=
        __shfl_sync(whole_warp, a[i], lane / 4 * 4 + l) * __shfl_sync(whole_warp, b[i / 2], (lane % 4 * 2 + j) * 4 + l);
  }
#endif
}

#if __CUDA_ARCH__ >= 800
template <class T>
constexpr bool has_tensor_cores = sizeof(T) == 8;
#else
template <class T>
constexpr bool has_tensor_cores = false;
#endif

template <class T, class Tile, bool TransposeA, bool TransposeB>
struct TileProduct {
  using SliceA = Slice<T, Tile::m, Tile::k, TransposeA>;
  using SliceB = Slice<T, Tile::n, Tile::k, !TransposeB>;
  static constexpr int stage_size = SliceA::size + SliceB::size;
  static constexpr int shared_bytes = Tile::stages * stage_size * sizeof(T);
  static constexpr int atoms_m = Tile::warp_m / 16, atoms_n = Tile::warp_n / 8;

  const int warp = threadIdx.x / warp_size, g = threadIdx.x % warp_size / 4, t = threadIdx.x % 4;
  const int warp_row = warp % (Tile::m / Tile::warp_m) * Tile::warp_m;
  const int warp_column = warp / (Tile::m / Tile::warp_m) * Tile::warp_n;
  T sum[atoms_m][atoms_n][4] = {};

  /// What a lane needs of A and B for one step along k: on tensor cores, their fragments; else, its rows and columns.
  static constexpr bool tensor = has_tensor_cores<T>;
  static constexpr int step_k = tensor ? Tile::step_k : 1, quads = (step_k + 3) / 4;
  struct Fragments {
    T a[atoms_m][2 * quads], b[atoms_n][tensor ? quads : 2];
  };

  __device__ void read(Fragments& f, const T* stage, int l) const {
    const T* a = stage + SliceA::offset(warp_row + g, tensor ? l + t : l);
    const T* b = stage + SliceA::size + SliceB::offset(warp_column + (tensor ? g : 2 * t), tensor ? l + t : l);
#pragma unroll
    for (int j = 0; j < atoms_n; ++j) {
#pragma unroll
      for (int e = 0; e < (tensor ? quads : 2); ++e)
        f.b[j][e] = b[tensor ? SliceB::offset(8 * j, 4 * e) : SliceB::offset(8 * j + e, 0)];
    }
#pragma unroll
    for (int i = 0; i < atoms_m; ++i) {
#pragma unroll
      for (int e = 0; e < 2 * quads; ++e) f.a[i][e] = a[SliceA::offset(16 * i + e % 2 * 8, e / 2 * 4)];
    }
  }

  __device__ void multiply(const Fragments& f) {
#pragma unroll
    for (int atom = 0; atom < atoms_m * atoms_n; ++atom) {
      const int i = atom / atoms_n, j = i % 2 == 0 ? atom % atoms_n : atoms_n - 1 - atom % atoms_n;
      if constexpr (tensor) {
        tensor_multiply<quads>(sum[i][j], f.a[i], f.b[j]);
      } else {
        for (int e = 0; e < 4; ++e) sum[i][j][e] += f.a[i][e / 2] * f.b[j][e % 2];
      }
    }
  }

  /// visit(entry, row, column), counting from this lane's first entry.
  template <class Visit>
  __device__ void for_each_entry(const Visit& visit) {
#pragma unroll
    for (int j = 0; j < 2 * atoms_n; ++j) {
#pragma unroll
      for (int i = 0; i < 2 * atoms_m; ++i) visit(sum[i / 2][j / 2][i % 2 * 2 + j % 2], 8 * i, j / 2 * 8 + j % 2);
    }
  }

  struct Unweighted {
    __device__ void operator()(Fragments& /*fragments*/, int /*depth*/) const {}
  };

  /// Sums the tile whose slices start at a and b. `Run` entries at a time must be aligned in A and B. weigh() may
  /// change the fragments of each step along k before they are multiplied.
  template <int Run, class Weigh = Unweighted>
  __device__ void accumulate(const Gemm<T>& product, const T* a, const T* b, int rows, int columns, T* shared,
                             const Weigh& weigh = {}) {
    const Count a_step = TransposeA ? Tile::k : Tile::k * product.a.leading;
    const Count b_step = TransposeB ? Tile::k * product.b.leading : Tile::k;
    int unloaded = static_cast<int>(product.k);
    const auto load_a = [&](int stage) {
      if (unloaded > 0)
        SliceA::template load<Tile::threads, Run>(shared + stage * stage_size, a, product.a.leading, rows, unloaded);
      a += a_step;
    };
    const auto load_b = [&](int stage) {
      if (unloaded > 0) {
        SliceB::template load<Tile::threads, Run>(shared + stage * stage_size + SliceA::size, b, product.b.leading,
                                                  columns, unloaded);
      }
      b += b_step;
      unloaded -= Tile::k;
      commit_copies();
    };
    for (int stage = 0; stage < Tile::stages - 1; ++stage) {
      load_a(stage);
      load_b(stage);
    }
    wait_for_copies<Tile::stages - 2>();
    __syncthreads();
    // Each step reads the next one's fragments, also across the barrier, so that the multiplications never wait.
    constexpr int steps = Tile::k / step_k;
    static_assert(steps % 2 == 0);
    Fragments fragments[2];
    read(fragments[0], shared, 0);
    int current = 0, spent = Tile::stages - 1;
    for (int left = static_cast<int>(product.k); left > 0; left -= Tile::k) {
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (step == steps - 1) {
          wait_for_copies<Tile::stages - 2>();
          __syncthreads();
          spent = current;
          current = current + 1 == Tile::stages ? 0 : current + 1;
        }
        read(fragments[(step + 1) % 2], shared + current * stage_size, (step + 1) % steps * step_k);
        weigh(fragments[step % 2], static_cast<int>(product.k) - left + step * step_k);
        multiply(fragments[step % 2]);
        if (step == 0) load_a(spent);
        if (step == (steps > 2 ? 1 : 0)) load_b(spent);
      }
    }
  }

  __device__ void store(const Gemm<T>& product, T* c, int rows, int columns) {
    c += (warp_column + 2 * t) * product.c_leading + warp_row + g;
    rows -= warp_row + g;
    columns -= warp_column + 2 * t;
    for_each_entry([&](T entry, int row, int column) {
      if (row < rows && column < columns) product.update(c + column * product.c_leading + row, entry);
    });
  }
};

struct TileGrid {
  unsigned rows, columns;  ///< of tiles, in one product
  bool aligned;            ///< whether A and B can be read 16 bytes at a time
};

template <class T, class Tile, bool TransposeA, bool TransposeB>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_sm)
    tiled_kernel(const Gemm<T> product, const TileGrid grid) {
  extern __shared__ __align__(16) unsigned char shared[];
  // Tiles go down bands of rows, so that those running at one time share their slices in the L2 cache.
  constexpr unsigned band = 8;
  const unsigned tiles = grid.rows * grid.columns;
  unsigned p = blockIdx.x, tile_row = 0, tile_column = 0;
  if (tiles > 1) {
    p = blockIdx.x / tiles;
    const unsigned tile = blockIdx.x - p * tiles, first = tile / grid.columns / band * band;
    const unsigned height = min(band, grid.rows - first), within = tile - first * grid.columns;
    tile_column = within / height;
    tile_row = first + within - tile_column * height;
  }
  const Count row = Count{tile_row} * Tile::m, column = Count{tile_column} * Tile::n;
  const int rows = static_cast<int>(min(product.m - row, Count{Tile::m}));
  const int columns = static_cast<int>(min(product.n - column, Count{Tile::n}));

  TileProduct<T, Tile, TransposeA, TransposeB> tile;
  const T *a = product.a.at(p, row, 0), *b = product.b.at(p, 0, column);
  if (grid.aligned) {
    tile.template accumulate<16 / sizeof(T)>(product, a, b, rows, columns, reinterpret_cast<T*>(shared));
  } else {
    tile.template accumulate<1>(product, a, b, rows, columns, reinterpret_cast<T*>(shared));
  }
  tile.store(product, product.c_at(p, row, column), rows, columns);
}

/// Adds up parts of a product that were formed apart, each m by n, and updates C. An item is an entry.
template <class T>
struct SumParts {
  Gemm<T> product;
  const T* parts;
  int count;

  __device__ void operator()(Count item) const {
    T sum = 0;
#pragma unroll 16
    for (int part = 0; part < count; ++part) sum += parts[part * product.m * product.n + item];
    product.update(product.c_at(0, item % product.m, item / product.m), sum);
  }
};

/// A launch of the tiled kernel, for the host or the device to make. The tiles must number under 2^31, and k too.
template <class T, class Tile>
struct TiledLaunch {
  TileGrid grid;
  unsigned blocks;

  __host__ __device__ explicit TiledLaunch(const Gemm<T>& product)
      : grid{static_cast<unsigned>((product.m + Tile::m - 1) / Tile::m),
             static_cast<unsigned>((product.n + Tile::n - 1) / Tile::n),
             is_aligned(product.a) && is_aligned(product.b)},
        blocks(static_cast<unsigned>(product.count) * grid.rows * grid.columns) {}

  __host__ __device__ static bool is_aligned(const GemmOperand<T>& operand) {
    return (reinterpret_cast<std::uintptr_t>(operand.values) | operand.leading * sizeof(T) |
            operand.stride * sizeof(T)) %
               16 ==
           0;
  }
};

}  // namespace
}  // namespace tessera::cuda
