#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace tessera {

/// Hears how many applications of the preconditioner a method has made, and how many more it seems to need. It returns
/// true if the method should give up.
using Outlook = std::function<bool(double done, double left)>;

/// Foretells the iterations of a method from its residuals.
class IterationForecast {
 public:
  /// An empty outlook never gives up.
  explicit IterationForecast(Outlook outlook) : outlook_(std::move(outlook)) {}

  /// Takes the residual over its target after one more iteration, which took so many applications.
  bool should_give_up(double excess, double applications = 1) {
    constexpr std::size_t least_iterations = 6;
    if (!outlook_ || !(excess > 1)) return false;
    done_ += applications;
    digits_.push_back(std::log10(excess));
    if (digits_.size() <= least_iterations) return false;
    // The first iterations gain little, so the later half gives the rate. A plateau may end at any time, so the
    // forecast goes only so far.
    const std::size_t half = digits_.size() / 2;
    const double rate = (digits_[digits_.size() - 1 - half] - digits_.back()) / static_cast<double>(half);
    const double most = 12 * done_;
    return outlook_(done_, rate > 0 ? std::min(applications * digits_.back() / rate, most) : most);
  }

  /// The next residuals are those of another round, with a target of its own.
  void restart() { digits_.clear(); }

 private:
  Outlook outlook_;
  double done_ = 0;
  std::vector<double> digits_;  // that were still to gain
};

}  // namespace tessera
