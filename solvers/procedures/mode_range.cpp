#include "solvers/procedures/mode_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/results/results.hpp"

namespace tessera {
namespace {

constexpr int first_batch = 16;  // where only a range is given
/// So that rounding does not split equal modes that lie on a bound.
constexpr double bound_slack = 1e-9;

/// Each mode's frequency or factor, and its index, ascending.
std::vector<std::pair<double, int>> levels_of(const Step& step, ZeroModes zeros, const Eigenpairs& pairs) {
  const std::vector<double>& values = pairs.values;
  std::vector<std::pair<double, int>> levels;
  levels.reserve(values.size() + zeros.idle);
  for (int k = 0; k < std::ssize(values); ++k) {
    const double frequency = pairs.skipped + k < zeros.rigid ? 0 : Mode{values[k], 0}.frequency();
    levels.emplace_back(step.is<Modal>() ? frequency : values[k], k);
  }
  const auto unstable = std::ranges::count_if(values, [](double value) { return value < 0; });
  for (int k = 0; k < zeros.idle; ++k) levels.emplace(levels.begin() + unstable + k, 0, -1 - k);
  return levels;
}

ChosenModes within_range(const Step& step, const std::vector<std::pair<double, int>>& levels) {
  ChosenModes chosen;
  for (const auto& [level, index] : levels) {
    if (level < step.modes().range.lowest * (1 - bound_slack)) {
      ++chosen.below;
    } else if (level <= step.modes().range.highest * (1 + bound_slack) &&
               (step.modes().count == 0 || std::ssize(chosen.indices) < step.modes().count)) {
      chosen.indices.push_back(index);
    }
  }
  return chosen;
}

/// `below` modes are under the range, and `levels` lacks the `skipped` ones.
std::string empty_range_text(const Step& step, const std::vector<std::pair<double, int>>& levels, int below,
                             int skipped) {
  const auto [lowest, highest] = step.modes().range;
  const double level = levels[std::min<Count>(below - skipped, std::ssize(levels) - 1)].first;
  const char* which = level < lowest ? "last" : (below > 0 ? "next" : "first");
  return fmt::format("no {} lies from {:g} to {:g}; the {} is {:g}. Widen the range",
                     step.is<Modal>() ? "frequency" : "buckling factor", lowest, highest, which, level);
}

/// How many pairs to ask for at first. One past a range shows that it is complete.
int first_count(const Step& step, const std::string& origin, ZeroModes zeros, ModeSource& source) {
  const ModeSearch& search = step.modes();
  const std::optional<int> under_bound = search.count == 0 ? source.count_up_to_bound() : std::nullopt;
  const int rigid = search.range.lowest > 0 ? std::max(zeros.rigid - source.skipped(), 0) : 0;
  if (!under_bound) return (search.count > 0 ? search.count : first_batch) + rigid;
  const int count = std::max(*under_bound - source.skipped(), 0);
  if (count < ModeSearch::most) return count + 1;
  throw Error(Status::no_solution,
              fmt::format("{}: {} modes lie from {:g} to {:g}, and a range may hold at most {}. Narrow it", origin,
                          count, search.range.lowest, search.range.highest, ModeSearch::most - 1));
}

}  // namespace

ChosenModes choose_modes(const Step& step, const std::string& origin, ZeroModes zeros, ModeSource& source) {
  const auto [lowest, highest] = step.modes().range;
  const bool is_modal = step.is<Modal>(), is_bounded = lowest > 0 || std::isfinite(highest);
  const auto refuse = [&](const std::string& text) { return Error(Status::no_solution, origin + ": " + text); };
  int count = first_count(step, origin, zeros, source);
  for (;;) {
    const Eigenpairs& pairs = source.find({count, is_bounded ? 1 : std::max(count - zeros.idle, 1)});
    if (pairs.values.empty())
      throw refuse(fmt::format("all {} modes lie under {:g}. Lower the bounds", pairs.skipped, lowest));
    const auto levels = levels_of(step, zeros, pairs);
    ChosenModes chosen = within_range(step, levels);
    chosen.below += pairs.skipped;
    const auto found = static_cast<int>(chosen.indices.size());
    const bool has_all = std::ssize(pairs.values) < count;
    const double complete_up_to = is_modal ? Mode{pairs.complete_up_to, 0}.frequency() : pairs.complete_up_to;
    const bool has_passed = levels.back().first > highest * (1 + bound_slack) ||
                            (has_all && std::isfinite(highest) && highest <= complete_up_to);
    if (found > 0 && (found == step.modes().count || has_passed)) return chosen;
    if (has_passed) throw refuse(empty_range_text(step, levels, chosen.below, pairs.skipped));
    if (has_all) {
      throw refuse(
          fmt::format("only {} modes are found from {:g} on, and the last of all is at {:g}. Ask for fewer, or "
                      "lower the bounds",
                      found, lowest, levels.back().first));
    }
    if (count >= ModeSearch::most) {
      throw refuse(fmt::format("the lowest {} modes reach only {:g}, and no more can be found. Lower the bounds", count,
                               levels.back().first));
    }
    count = std::min(found > 0 && step.modes().count > 0 ? count + step.modes().count - found : 2 * count + 4,
                     ModeSearch::most);
  }
}

}  // namespace tessera
