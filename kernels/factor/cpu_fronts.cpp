// Each front takes in the updates of the earlier ones just before its own turn, while its panel is in the cache. No two
// threads then write one entry, and the order of the sums is fixed.
#include "kernels/factor/cpu_fronts.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/device/cpu_vectors.hpp"
#include "kernels/device/threads.hpp"

namespace tessera::cpu {
namespace {

/// A task takes at most so many rows of a panel.
constexpr int task_rows = 480;

/// target[columns[j]][rows[i]] -= Σ left[l][i] signs[l] right[l][j], over the first `depth` columns of one panel.
struct PanelProduct {
  const double *left, *right;
  Count leading;
  const std::int8_t* signs;
  int depth;
  std::span<const int> rows, columns;  ///< ascending
  double* target;
  Count target_leading;
  bool is_lower;  ///< entries above the target's diagonal are left alone
};

/// Below the diagonal, L S; on it, S over the diagonal of L. [row][column]
using PivotBlock = Matrix<pivot_block, pivot_block>;

/// Turns some rows a of a block of columns into l, where l S Lᵀ = a.
struct RowSolve {
  const PivotBlock* block;
  double* values;
  Count leading;
  int rows, columns;
};

template <int Bytes>
class Lanes {
 public:
  static void run(const PanelProduct& product) {
    static thread_local std::vector<double> packed;
    const auto rows = static_cast<int>(product.rows.size()), columns = static_cast<int>(product.columns.size());
    packed.resize(std::max<std::size_t>(packed.size(), Count{columns + tile_columns} * product.depth));
    for (int j = 0; j < columns; j += tile_columns) {
      for (int l = 0; l < product.depth; ++l) {
        double* to = packed.data() + Count{j} * product.depth + Count{l} * tile_columns;
        copy_run<tile_columns>(product.right + l * product.leading + j, columns - j, to);
        for (int c = 0; c < tile_columns; ++c) to[c] *= product.signs[l];
      }
    }
    std::array<Strip, most_own> strip;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled as far as it is read
    for (int i = 0; i < rows; i += tile_rows) {
      for (int l = 0; l < product.depth; ++l) strip[l] = load(product.left + l * product.leading + i, rows - i);
      const int last_row = product.rows[std::min(i + tile_rows, rows) - 1];
      for (int j = 0; j < columns && (!product.is_lower || product.columns[j] <= last_row); j += tile_columns)
        subtract(product, i, j, multiply(strip.data(), packed.data() + Count{j} * product.depth, product.depth));
    }
  }

  static void run(const RowSolve& solve) {
    std::array<Strip, pivot_block> solved;  // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
    for (int i = 0; i < solve.rows; i += tile_rows) {
      for (int j = 0; j < solve.columns; ++j) {
        double* values = solve.values + j * solve.leading + i;
        const Vector<pivot_block>& factors = (*solve.block)[j];
        Strip strip = load(values, solve.rows - i);
        for (int l = 0; l < j; ++l) {
          for (int v = 0; v < vectors; ++v) strip[v] -= solved[l][v] * factors[l];
        }
        for (int v = 0; v < vectors; ++v) solved[j][v] = strip[v] * factors[j];
        if (solve.rows - i >= tile_rows) {
          std::memcpy(values, &solved[j], sizeof(Strip));
        } else {
          std::memcpy(values, &solved[j], (solve.rows - i) * sizeof(double));
        }
      }
    }
  }

 private:
  using T = typename VectorOf<double, Bytes>::Type;
  /// A tile's sums fill three quarters of the registers.
  static constexpr int lanes = Bytes / 8, vectors = 3, tile_rows = vectors * lanes, tile_columns = Bytes == 64 ? 8 : 4;
  using Strip = std::array<T, vectors>;
  using Tile = std::array<Strip, tile_columns>;

  /// With zeros past the `present` ones.
  template <int Length>
  static void copy_run(const double* from, int present, void* to) {
    if (present >= Length) {
      std::memcpy(to, from, Length * sizeof(double));
    } else {
      Vector<Length> padded;  // NOLINT(cppcoreguidelines-pro-type-member-init): the loop sets all
      for (int k = 0; k < Length; ++k) padded[k] = k < present ? from[k] : 0;
      std::memcpy(to, &padded, sizeof padded);
    }
  }

  static Strip load(const double* from, int present) {
    Strip strip;
    copy_run<tile_rows>(from, present, &strip);
    return strip;
  }

  static Tile multiply(const Strip* left, const double* right, int depth) {
    Tile sums{};
    for (int l = 0; l < depth; ++l, right += tile_columns) {
      TESSERA_UNROLL
      for (int j = 0; j < tile_columns; ++j) {
        TESSERA_UNROLL
        for (int v = 0; v < vectors; ++v) sums[j][v] += left[l][v] * right[j];
      }
    }
    return Tile(sums);  // a copy, so that the sums themselves need no address
  }

  static void subtract(const PanelProduct& product, int first_row, int first_column, const Tile& sums) {
    const int rows = std::min<int>(tile_rows, static_cast<int>(product.rows.size()) - first_row);
    const int columns = std::min<int>(tile_columns, static_cast<int>(product.columns.size()) - first_column);
    const int* places = product.rows.data() + first_row;
    for (int j = 0; j < columns; ++j) {
      const int column = product.columns[first_column + j], least = product.is_lower ? column : 0;
      double* target = product.target + column * product.target_leading;
      for (int v = 0, i = 0; i < rows; ++v, i += lanes) {
        if (i + lanes <= rows && places[i] >= least && places[i + lanes - 1] == places[i] + lanes - 1) {
          T run;
          std::memcpy(&run, target + places[i], Bytes);
          run -= sums[j][v];
          std::memcpy(target + places[i], &run, Bytes);
          continue;
        }
        for (int lane = 0; lane < std::min(lanes, rows - i); ++lane) {
          if (places[i + lane] >= least) target[places[i + lane]] -= sums[j][v][lane];
        }
      }
    }
  }
};

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f"), gnu::flatten]] void on_avx512(const Work& work) {
  Lanes<64>::run(work);
}

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void on_avx2(const Work& work) {
  Lanes<32>::run(work);
}
#endif

class Eliminator {
 public:
  Eliminator(const FactorView& factor, const FactorPlan& plan, int vector_bytes)
      : factor_(factor), plan_(&plan), vector_bytes_(vector_bytes), counting_(task_rows) {
    std::iota(counting_.begin(), counting_.end(), 0);
  }

  /// Its tasks go to the threads, unless it is a task itself.
  void eliminate(Index number) const {
    const Front& front = factor_.fronts[number];
    for_row_runs(front, [&](int first, int last) { gather(number, first, last); });
    for (int column = 0; column < front.own; column += pivot_block) {
      const int count = std::min(pivot_block, front.own - column);
      update_columns(front, column, count, column, column + count);
      const PivotBlock block = take_pivots(front, column, count);
      solve_rows(front, block, column, count, column, column + count);
      for_row_runs(front, [&](int first, int last) {
        for (const auto& [from, to] :
             {std::pair(first, std::min(last, column)), std::pair(std::max(first, column + count), last)}) {
          if (from >= to) continue;
          update_columns(front, column, count, from, to);
          solve_rows(front, block, column, count, from, to);
        }
      });
      // These rows of L have served, and are rows of X from now on.
      for (int before = 0; before < column; ++before) std::fill_n(factor_.column(front, before) + column, count, 0);
    }
  }

 private:
  template <class Work>
  void run(const Work& work) const {
#ifdef __x86_64__
    if (vector_bytes_ == 64) return on_avx512(work);
    if (vector_bytes_ == 32) return on_avx2(work);
#endif
    Lanes<16>::run(work);
  }

  /// The runs hold whole nodes.
  template <class Work>
  void for_row_runs(const Front& front, const Work& work) const {
    const int end = front.outer_row() + front.outer, runs = (end + task_rows - 13) / (task_rows - 12);
    if (runs == 1) return work(0, end);
    const auto start_of = [&](Count run) {
      const auto row = static_cast<int>(end * run / runs), base = row < front.outer_row() ? 0 : front.outer_row();
      return base + (row - base) / factor_.width * factor_.width;
    };
    run_tasks(runs, [&](Count run) { work(start_of(run), start_of(run + 1)); });
  }

  void gather(Index number, int first_row, int last_row) const {
    const Front& target = factor_.fronts[number];
    const int width = factor_.width;
    std::vector<int> rows, columns;
    const auto expand = [&](const int* first, const int* last, std::vector<int>& unknowns) {
      unknowns.resize((last - first) * width);
      for (int* to = unknowns.data(); first != last; ++first, to += width) std::iota(to, to + width, *first);
    };
    for (Index k = plan_->first_contributions[number]; k < plan_->first_contributions[number + 1]; ++k) {
      const Contribution& part = factor_.contributions[k];
      const Front& source = factor_.fronts[part.source];
      const int *start = factor_.target_rows + (part.rows + part.first),
                *end = start + (source.outer / width - part.first);
      const int *first = std::lower_bound(start, end, first_row), *last = std::lower_bound(first, end, last_row);
      if (first == last) continue;
      expand(first, last, rows);
      expand(start, std::min(start + (part.last - part.first), last), columns);
      const double* right = factor_.column(source, 0) + source.outer_row() + Count{part.first} * width;
      run(PanelProduct{right + (first - start) * width, right, source.leading(),
                       factor_.signs + factor_.first_unknown(source), source.own, rows, columns,
                       factor_.column(target, 0), target.leading(), true});
    }
  }

  /// Takes the front's earlier columns out of some rows of these.
  void update_columns(const Front& front, int column, int count, int first_row, int last_row) const {
    if (column == 0) return;
    const double* panel = factor_.column(front, 0);
    run(PanelProduct{panel + first_row, panel + column, front.leading(), factor_.signs + factor_.first_unknown(front),
                     column, std::span(counting_).first(last_row - first_row), std::span(counting_).first(count),
                     factor_.column(front, column) + first_row, front.leading(), false});
  }

  /// Factors a diagonal block, and leaves the identity in its place.
  [[nodiscard]] PivotBlock take_pivots(const Front& front, int column, int count) const {
    PivotBlock columns{}, block{};
    for (int j = 0; j < count; ++j) {
      double* values = factor_.column(front, column + j) + column;
      std::copy_n(values + j, count - j, columns[j].begin() + j);
      std::fill_n(values, count, 0);
      values[j] = 1;
    }
    for (int j = 0; j < count; ++j) {
      const Count unknown = factor_.first_unknown(front) + column + j;
      const Pivot pivot = factor_.pivot_for(columns[j][j], factor_.pivot_shares[unknown]);
      factor_.record(unknown, pivot);
      const double sign = pivot.sign, scale = sign == 0 ? 0 : 1 / std::sqrt(pivot.size);
      block[j][j] = sign * scale;
      for (int i = j + 1; i < count; ++i) block[i][j] = columns[j][i] *= scale;
      for (int later = j + 1; later < count; ++later) {
        const double amount = sign * columns[j][later];
        for (int i = later; i < count; ++i) columns[later][i] -= columns[j][i] * amount;
      }
    }
    return block;
  }

  void solve_rows(const Front& front, const PivotBlock& block, int column, int count, int first, int last) const {
    run(RowSolve{&block, factor_.column(front, column) + first, front.leading(), last - first, count});
  }

  FactorView factor_;
  const FactorPlan* plan_;
  int vector_bytes_;
  std::vector<int> counting_;
};

}  // namespace

void eliminate_fronts(const FactorView& factor, const FactorPlan& plan, int vector_bytes) {
  const Eliminator eliminator(factor, plan, vector_bytes);
  for (const auto& [first, last] : plan.batches) {
    // A front with a large share of its batch's values has all the threads to itself.
    const Count most = (plan.fronts[last].panel - plan.fronts[first].panel) / (Count{4} * host_threads());
    std::vector<Index> small;
    for (Index number = first; number < last; ++number) {
      const Front& front = plan.fronts[number];
      if (Count{front.leading()} * front.own > most && front.leading() > task_rows * host_threads()) {
        eliminator.eliminate(number);
      } else {
        small.push_back(number);
      }
    }
    if (std::ssize(small) < host_threads() / 2 + 1) {
      for (const Index number : small) eliminator.eliminate(number);
    } else {
      run_tasks(std::ssize(small), [&](Count k) { eliminator.eliminate(small[k]); });
    }
  }
}

}  // namespace tessera::cpu
