#include "solvers/linear/conjugate_gradients.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/algebra/vector_kernels.hpp"

namespace tessera {
namespace {

/// It has stalled if the residual, in the preconditioner's norm, has not been halved in this many iterations.
constexpr int most_iterations_to_halve = 100;

}  // namespace

ConjugateGradients::ConjugateGradients(ConstrainedMatrix& matrix, const Buffer<double>& b)
    : matrix_(&matrix), device_(matrix.system().device) {
  const Communicator& comm = matrix.system().layout.comm();
  const double size = comm.sum(sum_over(device_, b.size(), MagnitudeTerm{b.data()}));
  if (!std::isfinite(size)) throw Error(Status::no_solution, "the residual or the tangent is not finite");
  if (size > 0) scale_ = std::scalbn(1.0, -std::clamp(std::ilogb(size), -1000, 1000));
  comm.together([&] {
    for (Buffer<double>* vector : {&x_, &r_, &p_, &work_}) *vector = {device_, b.size(), Memory::scratch};
  });
  x_.zero();
  for_each(device_, b.size(), Combine{r_.data(), scale_, b.data()});
  b_norm_ = std::sqrt(dot(r_, r_));
  residual_ = size > 0 ? 1 : 0;
}

bool ConjugateGradients::solve(Operator& preconditioner, double rtol, int most_iterations, const Outlook& outlook) {
  IterationForecast forecast(outlook);
  double to_beat = std::numeric_limits<double>::infinity();
  for (int step = 0, last_gain = 0; !(residual_ <= rtol); ++step) {
    if (step == most_iterations || step - last_gain > most_iterations_to_halve) return false;
    turn(preconditioner, step == 0);
    if (std::abs(rz_) < to_beat) {
      to_beat = std::abs(rz_) / 4;
      last_gain = step;
    }
    if (!advance()) return false;
    residual_ = std::sqrt(dot(r_, r_)) / b_norm_;
    if (forecast.should_give_up(residual_ / rtol)) return false;
  }
  return true;
}

void ConjugateGradients::seek_negative_curvature(Operator& preconditioner, double rtol, int most_iterations) {
  double enough = 0;
  for (int step = 0; step < most_iterations && !is_indefinite_; ++step) {
    turn(preconditioner, step == 0);
    if (step == 0) enough = rtol * rtol * std::abs(rz_);
    if (std::abs(rz_) <= enough || !advance()) return;
  }
}

void ConjugateGradients::turn(Operator& preconditioner, bool first) {
  preconditioner.apply(r_.data(), work_.data());
  const double rz = dot(r_, work_);
  for_each(device_, p_.size(), Combine{p_.data(), 1, work_.data(), first ? 0 : rz / rz_, p_.data()});
  rz_ = rz;
}

bool ConjugateGradients::advance() {
  if (rz_ == 0) return false;
  matrix_->apply(p_.data(), work_.data());
  const double curvature = dot(p_, work_), length = rz_ / curvature;
  is_indefinite_ = is_indefinite_ || curvature <= 0;
  if (!std::isfinite(length) || !std::isfinite(curvature)) return false;
  for_each(device_, x_.size(), Combine{x_.data(), 1, x_.data(), length, p_.data()});
  for_each(device_, r_.size(), Combine{r_.data(), 1, r_.data(), -length, work_.data()});
  ++iterations_;
  return true;
}

void ConjugateGradients::add_solution(Buffer<double>& u) {
  matrix_->expand(x_.data(), work_.data());
  for_each(device_, u.size(), Combine{u.data(), 1, u.data(), 1 / scale_, work_.data()});
}

double ConjugateGradients::dot(const Buffer<double>& x, const Buffer<double>& y) const {
  return matrix_->system().layout.comm().sum(sum_over(device_, x.size(), DotTerm{x.data(), y.data()}));
}

}  // namespace tessera
