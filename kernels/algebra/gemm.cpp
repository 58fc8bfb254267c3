// The CPU's products: the system's BLAS for large ones, and register tiles for the rest.
#include "kernels/algebra/gemm.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "kernels/algebra/system_blas.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/cpu_launch.hpp"
#include "kernels/device/cpu_vectors.hpp"
#include "kernels/device/cuda_api.hpp"
#include "kernels/device/thread_pool.hpp"
#include "kernels/device/threads.hpp"

namespace tessera {
namespace {

constexpr Count tile_rows = 8, tile_columns = 6;
constexpr Count panel_rows = 128, panel_depth = 256;  // of the piece of A that stays in cache

std::recursive_mutex blas_turn;  // recursive, since the program's dgemm may be a shim that calls ours

/// Rows [row, row + tile_rows) of op(A), a column at a time, with zeros past its end.
template <class T>
void pack_rows(const Gemm<T>& g, Count p, Count row, T* panel) {
  const Count present = std::min(tile_rows, g.m - row), step = g.a.transposed ? 1 : g.a.leading;
  if (present < tile_rows) std::fill_n(panel, tile_rows * g.k, T{});
  for (Count i = 0; i < present; ++i) {
    const T* source = g.a.at(p, row + i, 0);
    for (Count l = 0; l < g.k; ++l) panel[l * tile_rows + i] = source[l * step];
  }
}

template <class T>
void multiply_tile(const Gemm<T>& g, Count p, Count row, Count column, const T* panel) {
  using Column [[gnu::vector_size(tile_rows * sizeof(T))]] = T;
  const Count columns = std::min(tile_columns, g.n - column), step = g.b.transposed ? g.b.leading : 1;
  std::array<const T*, tile_columns> b{};
  for (Count j = 0; j < tile_columns; ++j) b[j] = g.b.at(p, 0, column + std::min(j, columns - 1));
  Column sums[tile_columns] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the vector attribute
  for (Count l = 0; l < g.k; ++l) {
    Column a;
    std::memcpy(&a, panel + l * tile_rows, sizeof a);
    for (Count j = 0; j < tile_columns; ++j) sums[j] += a * b[j][l * step];
  }
  std::array<std::array<T, tile_rows>, tile_columns> values{};
  std::memcpy(&values, &sums, sizeof values);
  for (Count j = 0; j < columns; ++j) {
    T* c = g.c_at(p, row, column + j);
    for (Count i = 0; i < std::min(tile_rows, g.m - row); ++i) g.update(c + i, values[j][i]);
  }
}

/// For a product no larger than a panel in m and k.
template <class T>
void multiply_panel(const Gemm<T>& g, std::vector<T>& packed) {
  packed.resize((g.m + tile_rows) * g.k);
  for (Count p = 0; p < g.count; ++p) {
    for (Count row = 0; row < g.m && (p == 0 || g.a.stride != 0); row += tile_rows)
      pack_rows(g, p, row, packed.data() + row * g.k);
    for (Count column = 0; column < g.n; column += tile_columns) {
      for (Count row = 0; row < g.m; row += tile_rows) multiply_tile(g, p, row, column, packed.data() + row * g.k);
    }
  }
}

/// With one column, each entry of A is used once, so packing it would only double the traffic.
template <class T>
void multiply_vectors(const Gemm<T>& g) {
  std::vector<T> sums(g.m);
  for (Count p = 0; p < g.count; ++p) {
    std::ranges::fill(sums, T{});
    for (Count l = 0; l < g.k; ++l) {
      const T factor = *g.b.at(p, l, 0), *a = g.a.at(p, 0, l);
      for (Count i = 0; i < g.m; ++i) sums[i] += a[i] * factor;
    }
    for (Count i = 0; i < g.m; ++i) g.update(g.c_at(p, i, 0), sums[i]);
  }
}

template <class T>
void multiply_own(const Gemm<T>& g) {
  if (g.n == 1 && !g.a.transposed) return multiply_vectors(g);
  std::vector<T> packed;
  for (Count l = 0; l == 0 || l < g.k; l += panel_depth) {
    for (Count row = 0; row < g.m; row += panel_rows)
      multiply_panel(g.rows(row, panel_rows).depths(l, panel_depth), packed);
  }
}

TESSERA_VECTORISED void multiply_vectorised(const Gemm<float>& g) { multiply_own(g); }
TESSERA_VECTORISED void multiply_vectorised(const Gemm<double>& g) { multiply_own(g); }

/// Threads take products of a batch, or rows of a single one. Neither changes the order of any sum.
template <class T>
void multiply_on_threads(const Gemm<T>& g) {
  constexpr Count least_terms_in_part = 30'000;
  const Count items = g.count > 1 ? g.count : (g.m + tile_rows - 1) / tile_rows;
  const Count worth = std::min(items, g.count * g.m * g.n * g.k / least_terms_in_part);
  const int parts = static_cast<int>(std::clamp<Count>(worth, 1, available_threads()));
  run_parts(parts, [&](int part) {
    const Count first = items * part / parts, count = items * (part + 1) / parts - first;
    multiply_vectorised(g.count > 1 ? g.products(first, count) : g.rows(first * tile_rows, count * tile_rows));
  });
}

template <class T>
void multiply_large(const Gemm<T>& g) {
  if (!system_gemm(g)) multiply_on_threads(g);
}

/// For a BLAS that threads may not share: the pool's threads take turns.
template <class T>
void multiply_whole(const Gemm<T>& g) {
  std::unique_lock turn(blas_turn, std::defer_lock);
  if (available_threads() < host_threads()) turn.lock();
  multiply_large(g);
}

/// A large product is cut into pieces for the BLAS. They depend on its shape alone, so the result does not depend on
/// the number of threads. OpenBLAS has workspace for at least 50 calls at once.
constexpr Count most_pieces = 48;

/// Calls work(piece, first, length) for the pieces of [0, size), on the host's threads.
template <class Work>
void for_each_piece(Count size, Count pieces, const Work& work) {
  run_tasks(pieces, [&](Count piece) {
    const Count first = size * piece / pieces;
    work(piece, first, size * (piece + 1) / pieces - first);
  });
}

/// For the inner products of long vectors: each piece of the sum along k goes to a matrix of its own.
template <class T>
void multiply_by_depths(const Gemm<T>& g, Count pieces) {
  const Count area = g.m * g.n;
  Buffer<T> sums(Device(), pieces * area);
  for_each_piece(g.k, pieces, [&](Count piece, Count first, Count length) {
    const Gemm<T> part = g.depths(first, length);
    multiply_large<T>({1, g.m, g.n, length, part.a, part.b, sums.data() + piece * area, g.m});
  });
  cpu::for_each_run(area, [&](Count first, Count last) {
    for (Count i = first; i < last; ++i) {
      T sum = 0;
      for (Count piece = 0; piece < pieces; ++piece) sum += sums.data()[piece * area + i];
      g.update(g.c_at(0, i % g.m, i / g.m), sum);
    }
  });
}

/// For a single product.
template <class T>
void multiply_in_pieces(const Gemm<T>& g) {
  const Count longer = std::max(g.m, g.n), shorter = std::min(g.m, g.n);
  const Count depths = std::min(g.k / std::max<Count>(8 * longer, 1024), most_pieces);
  if (depths > 1) return multiply_by_depths(g, depths);
  // The BLAS packs the other operand again for each piece, so none is thin.
  const Count pieces = std::clamp<Count>(longer / std::max<Count>(shorter / 4, 192), 1, most_pieces);
  for_each_piece(longer, pieces, [&](Count /*piece*/, Count first, Count length) {
    multiply_large(g.m >= g.n ? g.rows(first, length) : g.columns(first, length));
  });
}

}  // namespace

template <class T>
void gemm(Device device, Gemm<T> product) {
  product = simplified(product);
  if (product.count == 0 || product.m == 0 || product.n == 0) return;
  TESSERA_RETURN_IF_CUDA(device, gemm(device, product));
  const bool large = static_cast<double>(product.m * product.n) * static_cast<double>(product.k) > 2e6;
  if (!large) return multiply_on_threads(product);
  if (!may_threads_share_system_blas()) return multiply_whole(product);
  for (Count p = 0; p < product.count; ++p) multiply_in_pieces(product.products(p, 1));
}

template void gemm(Device, Gemm<float>);
template void gemm(Device, Gemm<double>);

}  // namespace tessera
