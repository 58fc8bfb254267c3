#include "solvers/petsc/petsc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

namespace tessera {
namespace {

std::string first_message;  // PETSc is one per process
std::exception_ptr held_exception;
std::string current_prefix;

/// Takes the place of PETSc's stack trace.
PetscErrorCode keep_message(MPI_Comm /*comm*/, int /*line*/, const char* /*function*/, const char* /*file*/,
                            PetscErrorCode code, PetscErrorType type, const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL) first_message = message != nullptr ? message : "";
  return code;
}

}  // namespace

PetscSession::PetscSession(std::vector<std::string> options, MPI_Comm comm) : arguments_(std::move(options)) {
  arguments_.insert(arguments_.begin(), {"tessera", "-no_signal_handler"});
  for (std::string& argument : arguments_) pointers_.push_back(argument.data());
  pointers_.push_back(nullptr);
  int count = static_cast<int>(arguments_.size());
  char** values = pointers_.data();
  world_before_ = std::exchange(PETSC_COMM_WORLD, comm);
  check(PetscPushErrorHandler(keep_message, nullptr));
  check(PetscInitialize(&count, &values, nullptr, nullptr), Status::bad_input);
}

PetscSession::~PetscSession() {
  // PetscFinalize is collective, and after a failure the other ranks may never get there.
  if (std::uncaught_exceptions() > 0) return;
  static_cast<void>(PetscPopErrorHandler());
  static_cast<void>(PetscFinalize());
  PETSC_COMM_WORLD = world_before_;
}

PetscGuest::PetscGuest(std::string prefix) : prefix_before_(std::exchange(current_prefix, std::move(prefix))) {
  static_cast<void>(PetscPushErrorHandler(keep_message, nullptr));
}

PetscGuest::~PetscGuest() {
  static_cast<void>(PetscPopErrorHandler());
  current_prefix = std::move(prefix_before_);
}

const std::string& petsc_prefix() { return current_prefix; }

std::vector<std::string> PetscSession::unused_options() const {
  PetscInt count = 0;
  char **names = nullptr, **values = nullptr;
  check(PetscOptionsLeftGet(nullptr, &count, &names, &values));
  std::vector<std::string> unused;
  for (PetscInt i = 0; i < count; ++i) {
    const std::string option = std::string("-") + names[i];
    const bool read_at_exit = option.starts_with("-options_") || option.starts_with("-log_");
    if (!read_at_exit && std::find(arguments_.begin() + 2, arguments_.end(), option) != arguments_.end()) {
      unused.push_back(option);
    }
  }
  check(PetscOptionsLeftRestore(nullptr, &count, &names, &values));
  return unused;
}

void check(PetscErrorCode code, Status status) {
  if (code == PetscErrorCode{}) return;
  if (held_exception) std::rethrow_exception(std::exchange(held_exception, nullptr));
  if (code == PETSC_ERR_MEM) throw std::bad_alloc();
  const char* kind = nullptr;
  static_cast<void>(PetscErrorMessage(code, &kind, nullptr));
  std::string message = std::exchange(first_message, {});
  if (message.find("MUMPS in solve phase: INFOG(1)=-13") != std::string::npos) throw std::bad_alloc();  // an allocation
  if (message.find_first_not_of(' ') == std::string::npos && kind != nullptr) message = kind;
  throw Error(status,
              fmt::format("PETSc: {}{}", message, status == Status::bad_input ? ". Check the PETSc options" : ""));
}

PetscErrorCode hold_exception() noexcept {
  held_exception = std::current_exception();
  return PETSC_ERR_LIB;
}

std::string petsc_option(const char* name) {
  std::array<char, 256> value{};
  check(PetscOptionsGetString(nullptr, current_prefix.empty() ? nullptr : current_prefix.c_str(), name, value.data(),
                              value.size(), nullptr));
  return value.data();
}

bool has_petsc_options(std::string_view start) {
  char* all = nullptr;
  check(PetscOptionsGetAll(nullptr, &all));
  const std::string text = std::string(" ") + all;
  check(PetscFree(all));
  return text.find(fmt::format(" -{}{}", current_prefix, start.substr(1))) != std::string::npos;
}

PetscInt petsc_int(std::int64_t value) {
  if (value > std::numeric_limits<PetscInt>::max()) {
    throw Error(Status::out_of_resource, "the model is too large for this PETSc; use one built with 64-bit indices");
  }
  return static_cast<PetscInt>(value);
}

std::string petsc_version() {
  return fmt::format("{}.{}.{}", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR);
}

}  // namespace tessera
