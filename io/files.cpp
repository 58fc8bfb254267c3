#include "io/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "kernels/threads.hpp"

namespace tessera {

namespace fs = std::filesystem;

UnfilledVector<char> read_bytes(const fs::path& path) {
  const auto unreadable = [&](const std::string& reason) {
    return Error(Status::bad_input, fmt::format("{}: cannot read it: {}. Check the path", path.string(), reason));
  };
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) throw unreadable(error.message());
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) throw unreadable(std::strerror(errno));
  UnfilledVector<char> bytes(size);
  const auto read_run = [&](Count first, Count last) {
    while (first < last) {
      const ssize_t count = pread(fileno(file.get()), &bytes[first], last - first, first);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) throw unreadable(count < 0 ? std::strerror(errno) : "it ends before its stated size");
      first += count;
    }
  };
  parallel_runs(std::ssize(bytes), read_run, Count{4} << 20);
  return bytes;
}

std::string read_file(const fs::path& path) {
  const UnfilledVector<char> bytes = read_bytes(path);
  return {bytes.begin(), bytes.end()};
}

OutputFile::OutputFile(const Communicator& comm, fs::path path, const std::vector<fs::path>& inputs)
    : comm_(comm), path_(std::move(path)), draft_(path_) {
  draft_ += fmt::format(".{}.partial", comm.max<Count>(getpid()));
  comm.together([&] {
    if (!comm.is_root()) return;
    const auto refuse = [&](const std::string& reason) {
      return Error(Status::bad_input,
                   fmt::format("{}: cannot write it: {}. Choose another place", path_.string(), reason));
    };
    std::error_code error;
    for (const fs::path& input : inputs) {
      if (fs::equivalent(input, path_, error)) throw refuse("it is an input");
    }
    if (fs::is_directory(path_, error)) throw refuse("it is a folder");
    if (path_.has_parent_path()) {
      fs::create_directories(path_.parent_path(), error);
      if (error) throw refuse(error.message());
    }
    if (!std::ofstream(draft_)) throw errno == ENOSPC ? failure() : refuse(std::strerror(errno));
    fs::remove(draft_, error);
  });
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (comm_.is_root()) fs::remove(draft_, ignored);
}

Error OutputFile::failure(const std::string& reason) const {
  return {Status::out_of_resource, fmt::format("{}: writing it failed{}. Check the disk's free space and quota",
                                               path_.string(), reason.empty() ? "" : " (" + reason + ")")};
}

void OutputFile::write(const std::string& text) const {
  comm_.together([&] {
    if (!comm_.is_root()) return;
    std::ofstream file(draft_, std::ios::binary);
    file << text;
    file.close();
    if (!file) throw failure(std::strerror(errno));
  });
}

void OutputFile::commit() const {
  comm_.together([&] {
    std::error_code error;
    if (comm_.is_root()) fs::rename(draft_, path_, error);
    if (error) throw failure(error.message());
  });
}

}  // namespace tessera
