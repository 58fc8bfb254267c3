// The pieces of a sparse factor A = L S Lᵀ, where S is a diagonal of signs, as the kernels of both back ends see them.
#pragma once

#include "kernels/base/types.hpp"

namespace tessera {

/// A front eliminates at most `most_own` unknowns, `pivot_block` at a time. A GPU takes its rows in strips.
inline constexpr int most_own = 512, pivot_block = 32, strip_rows = 64;

/// Unknowns that are eliminated together, and their columns of L as a dense, column-major panel. Its first rows are
/// their own, and end up holding the upper triangle of X = L₁₁⁻ᵀ S, so that a solve has only products. The outer rows
/// are those of the later nodes that they are coupled to, its boundary.
struct Front {
  Count panel = 0;        ///< where its values start
  Count boundary = 0;     ///< where its boundary's nodes are listed
  Count first_strip = 0;  ///< of its panel's rows, counting those of the fronts before it
  Count first_tile = 0;   ///< likewise, of the lower triangle of its update
  Index first_node = 0;   ///< a place in the order of elimination
  int own = 0, outer = 0;

  /// Columns, and the outer rows in them, start on 32 bytes.
  [[nodiscard]] TESSERA_HOST_DEVICE int outer_row() const { return (own + 3) / 4 * 4; }
  [[nodiscard]] TESSERA_HOST_DEVICE int leading() const { return outer_row() + (outer + 3) / 4 * 4; }
};

/// The columns of one front's update, -L₂₁ S L₂₁ᵀ, that belong to one later front.
struct Contribution {
  Index source, target;
  int first, last;  ///< the nodes of the source's boundary that the target eliminates
  Count rows;       ///< target_rows[rows + k] is where node k of that boundary is in the target's panel, for k >= first
};

/// Fronts that do not depend on each other, with the widest first.
struct FrontBatch {
  Index first, last;
};

/// What becomes of a pivot that is negative, or zero to within the rounding of its diagonal entry.
enum class PivotRule : std::uint8_t {
  definite,      ///< it is made positive, and counted as zero: the factor is then only a preconditioner
  semidefinite,  ///< its unknown is left out
  indefinite,    ///< a negative one stays, and the unknown of a zero one is left out
};

/// A pivot as it is used.
struct Pivot {
  int sign = 0;     ///< 0 if its unknown is left out
  double size = 0;  ///< positive, unless it is left out
  bool is_zero = true;
};

struct FactorView {
  int width;
  const Front* fronts;
  const Index* boundary;         ///< the places of each front's, ascending
  const Index* contribution_of;  ///< for each entry of `boundary`
  const Contribution* contributions;
  const int* target_rows;
  double* panels;
  /// For each unknown, in the order of elimination: its entry of S, or 0 if it is left out.
  std::int8_t* signs;
  /// Likewise: the size of its diagonal entry, and after its elimination, that of its pivot as a share of that.
  double* pivot_shares;
  PivotRule rule;

  [[nodiscard]] TESSERA_HOST_DEVICE Count first_unknown(const Front& front) const {
    return Count{front.first_node} * width;
  }
  [[nodiscard]] TESSERA_HOST_DEVICE double* column(const Front& front, int number) const {
    return panels + front.panel + Count{number} * front.leading();
  }
  [[nodiscard]] TESSERA_HOST_DEVICE Pivot pivot_for(double value, double diagonal) const {
    const double least = (rule == PivotRule::semidefinite ? 1e-13 : 1e-14) * diagonal;
    if (value > least) return {1, value, false};
    if (rule == PivotRule::indefinite && value < -least) return {-1, -value, false};
    if (rule == PivotRule::definite && least > 0) return {1, -value > least ? -value : least, true};
    return {};
  }
  TESSERA_HOST_DEVICE void record(Count unknown, const Pivot& pivot) const {
    signs[unknown] = static_cast<std::int8_t>(pivot.sign);
    pivot_shares[unknown] = pivot.is_zero ? 0 : pivot.size / pivot_shares[unknown];
  }
};

}  // namespace tessera
