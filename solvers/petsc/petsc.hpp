// Starting PETSc, owning its objects, and carrying errors in and out of it.
#pragma once

#include <petscksp.h>

#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/base/error.hpp"

namespace tessera {

static_assert(std::is_same_v<PetscScalar, double>, "Tessera needs a PETSc with real, double-precision scalars");

/// Starts PETSc with these options, after MPI, and stops it again. Every PETSc object must go before it does.
class PetscSession {
 public:
  explicit PetscSession(std::vector<std::string> options, MPI_Comm comm = MPI_COMM_WORLD);
  PetscSession(const PetscSession&) = delete;
  PetscSession& operator=(const PetscSession&) = delete;
  ~PetscSession();

  /// The options given here that nothing has read: misspelt, or for a solver that did not run.
  [[nodiscard]] std::vector<std::string> unused_options() const;

 private:
  std::vector<std::string> arguments_;
  std::vector<char*> pointers_;  // PETSc keeps these
  MPI_Comm world_before_ = MPI_COMM_NULL;
};

/// Throws if a PETSc call failed: what a callback of ours threw, or an Error with PETSc's message and this status.
void check(PetscErrorCode code, Status status = Status::internal);

/// Keeps the exception being handled for check() to throw again.
PetscErrorCode hold_exception() noexcept;

/// Runs the body of a callback, since no exception may pass through PETSc.
template <class Work>
PetscErrorCode callback(const Work& work) noexcept {
  try {
    work();
    return PetscErrorCode{};
  } catch (...) {
    return hold_exception();
  }
}

/// Owns a PETSc object. Destroying it is collective.
template <class Handle, PetscErrorCode (*destroy)(Handle*)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(other.release()) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { static_cast<void>(destroy(&handle_)); }

  operator Handle() const { return handle_; }  // NOLINT(google-explicit-constructor): PETSc's calls take the handle
  /// For the call that creates the object.
  Handle* put() { return &handle_; }
  Handle release() { return std::exchange(handle_, nullptr); }

 private:
  Handle handle_ = nullptr;
};

using OwnedVec = Owned<Vec, VecDestroy>;
using OwnedMat = Owned<Mat, MatDestroy>;
using OwnedPc = Owned<PC, PCDestroy>;
using OwnedKsp = Owned<KSP, KSPDestroy>;

/// For as long as it lives, PETSc's errors come to check() and are not printed, and our solvers' options take a prefix.
/// So they can run beside another program's.
class PetscGuest {
 public:
  explicit PetscGuest(std::string prefix);
  PetscGuest(const PetscGuest&) = delete;
  PetscGuest& operator=(const PetscGuest&) = delete;
  ~PetscGuest();

 private:
  std::string prefix_before_;
};

const std::string& petsc_prefix();

/// The value of an option of our solvers, or nothing if it is not set.
std::string petsc_option(const char* name);
/// Whether any option of our solvers starts so, as with "-mat_".
bool has_petsc_options(std::string_view start);

/// Throws if PETSc's integers cannot count this far.
PetscInt petsc_int(std::int64_t value);

/// "3.18.5"
std::string petsc_version();

}  // namespace tessera
