// Which of a model's modes a step asks for. An eigensolver that cannot count those under a lower bound finds them too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solvers/eigen/pencil.hpp"
#include "solvers/model/model.hpp"

namespace tessera {

/// Modes that are known without a search.
struct ZeroModes {
  int rigid = 0;  ///< the lowest that the eigensolver finds, whose frequencies are rounding
  int idle = 0;   ///< of point masses, in directions in which nothing acts on them; the eigensolver does not see these
};

struct ChosenModes {
  /// Ascending by eigenvalue. Each is one of the eigensolver's, or with -1 - k, the k-th idle one.
  std::vector<int> indices;
  int below = 0;  ///< how many others lie under the range
};

class ModeSource {
 public:
  ModeSource() = default;
  ModeSource(const ModeSource&) = delete;
  ModeSource& operator=(const ModeSource&) = delete;
  virtual ~ModeSource() = default;

  /// The lowest pairs, but for any that it skips under the step's range.
  virtual const Eigenpairs& find(PairCount count) = 0;
  /// How many eigenvalues lie under the range's upper bound, if it can tell without finding them.
  virtual std::optional<int> count_up_to_bound() = 0;
  [[nodiscard]] virtual int skipped() const = 0;
};

/// Asks for the lowest pairs, and again for more until they hold all that the step asks for. The indices are into the
/// last answer. Throws if the model has no such modes.
ChosenModes choose_modes(const Step& step, const std::string& origin, ZeroModes zeros, ModeSource& source);

}  // namespace tessera
