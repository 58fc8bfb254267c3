#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mesh/communicator.hpp"
#include "mesh/unfilled_vector.hpp"

namespace tessera {

/// The whole file. Throws an input error that says why it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// The same for a file that may be large: threads share the reading.
UnfilledVector<char> read_bytes(const std::filesystem::path& path);

/// An output that is written under a temporary name and then renamed, so that a failure leaves an earlier result whole.
/// All but the accessors are collective.
class OutputFile {
 public:
  /// Makes the folder if need be, and throws at once if the file cannot be written or is one of the inputs.
  OutputFile(const Communicator& comm, std::filesystem::path path, const std::vector<std::filesystem::path>& inputs);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Where to write.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  /// The error for a write that failed.
  [[nodiscard]] Error failure(const std::string& reason = "") const;

  /// The root's text becomes the draft.
  void write(const std::string& text) const;
  void commit() const;

 private:
  Communicator comm_;
  std::filesystem::path path_, draft_;
};

}  // namespace tessera
