// Where kernels run and where their arrays live: this process's CPU threads, or its GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace tessera {

enum class Backend : std::uint8_t { cpu, cuda };

constexpr const char* name_of(Backend backend) { return backend == Backend::cuda ? "cuda" : "cpu"; }

enum class Memory : std::uint8_t {
  device,   ///< for kernels
  pinned,   ///< on the host, page-locked so that the GPU copies to and from it at full speed
  scratch,  ///< for kernels, but taken and returned in stream order, so that neither waits
};

/// What a kernel leaves for the host to find.
enum class Fault : std::uint8_t { none, index_out_of_range, bad_offsets, launch_failed };

/// A handle, cheap to copy. Work given to it runs in order; transfer() and synchronize() wait for it.
class Device {
 public:
  Device() = default;
  /// Backend::cuda means the GPU that use_gpu() chose. `stream` is a cudaStream_t.
  explicit Device(Backend backend, void* stream = nullptr);

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] bool is_cuda() const { return backend_ == Backend::cuda; }

  [[nodiscard]] void* stream() const { return stream_; }

  [[nodiscard]] void* allocate(std::size_t bytes, Memory memory) const;
  void release(void* pointer, std::size_t bytes, Memory memory) const noexcept;
  /// Between any two of host and device, in stream order.
  void copy(void* to, const void* from, std::size_t bytes) const;
  /// The same, and then waits.
  void transfer(void* to, const void* from, std::size_t bytes) const;
  void zero(void* pointer, std::size_t bytes) const;
  void synchronize() const;

 private:
  Backend backend_ = Backend::cpu;
  void* stream_ = nullptr;
};

/// A point in a device's work, which the host can wait for while later work goes on.
class Milestone {
 public:
  explicit Milestone(Device device) : device_(device) {}

  /// After all the work given so far.
  void place();
  void wait() const;

 private:
  Device device_;
  [[maybe_unused]] std::shared_ptr<void> event_;
};

struct GpuCensus {
  int count = 0;         ///< the GPUs that CUDA_VISIBLE_DEVICES leaves visible
  std::string why_none;  ///< set when count is 0
};

struct GpuDescription {
  std::string name;
  int major = 0, minor = 0;  ///< compute capability
  std::size_t bytes = 0;
};

/// Safe with no GPU, no driver, or a build without CUDA.
GpuCensus count_gpus();
GpuDescription describe_gpu(int ordinal);
/// Makes it this process's GPU, and throws unless it can run this build's kernels.
void use_gpu(int ordinal);
/// Copies between a caller's arrays, each of which may be on the host or on any GPU, and waits. If both are on the
/// host, it does not start CUDA.
void copy_anywhere(void* to, const void* from, std::size_t bytes);

/// The most that this process's arrays have taken on the GPU at one time.
std::size_t peak_gpu_bytes();
/// What this process's GPU has left.
std::size_t free_gpu_bytes();
/// "13.0", or empty in a build without CUDA.
std::string cuda_version();

}  // namespace tessera
