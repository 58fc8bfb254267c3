// Finding a GPU, and its memory.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "kernels/base/error.hpp"
#include "kernels/device/launch.cuh"

namespace tessera {
namespace {

std::atomic<std::size_t> bytes_in_use = 0, peak_bytes = 0;

__global__ void do_nothing() {}

std::string megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }
std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int current_gpu() {
  int gpu = 0;
  cudaGetDevice(&gpu);
  return gpu;
}

/// Null if there is no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return reinterpret_cast<Function*>(driver != nullptr ? dlsym(driver, name) : nullptr);
}

/// Every thread starts on GPU 0, and going back there must not open it in each rank of a node.
bool has_context(int gpu) {
  using GetState = int(int gpu, unsigned* flags, int* active);
  static auto* const get_state = driver_function<GetState>("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int active = 0;
  return get_state != nullptr && get_state(gpu, &flags, &active) == 0 && active != 0;
}

/// Asks the driver itself, which says no if nobody has started it. The runtime would open a context to find out.
bool is_gpu_memory(const void* pointer) {
  using GetAttribute = int(void* value, int attribute, const void* pointer);
  static auto* const get_attribute = driver_function<GetAttribute>("cuPointerGetAttribute");
  constexpr int memory_type_attribute = 2;
  constexpr unsigned device_memory = 2;
  unsigned type = 0;
  return get_attribute != nullptr && get_attribute(&type, memory_type_attribute, pointer) == 0 && type == device_memory;
}

/// Our own, so that the caller's pool keeps its settings. It holds on to a little memory, to be quick. Null on a GPU
/// that has no pools.
cudaMemPool_t scratch_pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = pools.try_emplace(current_gpu(), nullptr);
  if (!is_new) return entry->second;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = entry->first;
  std::uint64_t kept_bytes = std::uint64_t{512} << 20;
  if (cudaMemPoolCreate(&entry->second, &properties) == cudaSuccess) {
    cudaMemPoolSetAttribute(entry->second, cudaMemPoolAttrReleaseThreshold, &kept_bytes);
  } else {
    entry->second = nullptr;
    cudaGetLastError();
  }
  return entry->second;
}

}  // namespace

GpuCensus count_gpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {0, "no NVIDIA driver is installed"};
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && count > 0) return {count, ""};
  cudaGetLastError();
  if (result == cudaErrorInsufficientDriver) {
    return {0, "the NVIDIA driver supports CUDA " + version_text(driver) + ", and this build needs " + cuda_version()};
  }
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    return {0, "CUDA_VISIBLE_DEVICES=\"" + std::string(visible) + "\" leaves no GPU visible"};
  }
  return {0, std::string("CUDA reports: ") + cudaGetErrorString(result)};
}

GpuDescription describe_gpu(int ordinal) {
  cudaDeviceProp properties{};
  cuda::check(cudaGetDeviceProperties(&properties, ordinal), "querying the GPU");
  return {properties.name, properties.major, properties.minor, properties.totalGlobalMem};
}

void use_gpu(int ordinal) {
  cudaError_t result = cudaSetDevice(ordinal);
  if (result == cudaSuccess) {
    cudaFuncAttributes attributes{};
    result = cudaFuncGetAttributes(&attributes, do_nothing);
  }
  if (result == cudaSuccess) return;
  cudaGetLastError();
  const GpuDescription gpu = describe_gpu(ordinal);
  const std::string which = "GPU " + std::to_string(ordinal) + " (" + gpu.name + ")";
  if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction ||
      result == cudaErrorUnsupportedPtxVersion) {
    throw Error(Status::out_of_resource, which + " has compute capability " + std::to_string(gpu.major) + "." +
                                             std::to_string(gpu.minor) +
                                             ", for which this build has no code; rebuild with "
                                             "-DCMAKE_CUDA_ARCHITECTURES=" +
                                             std::to_string(10 * gpu.major + gpu.minor) +
                                             (10 * gpu.major + gpu.minor < 75 ? " and CUDA 12" : ""));
  }
  throw Error(Status::out_of_resource, which + " cannot be used: " + cudaGetErrorString(result));
}

void copy_anywhere(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (!is_gpu_memory(to) && !is_gpu_memory(from)) return Device().copy(to, from, bytes);
  cuda::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
  cuda::check(cudaStreamSynchronize(nullptr), "copying");
}

std::size_t peak_gpu_bytes() { return peak_bytes; }
std::size_t free_gpu_bytes() {
  std::size_t free = 0, total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "querying the GPU");
  return free;
}
std::string cuda_version() { return version_text(CUDART_VERSION); }

namespace cuda {

void check(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();
  throw Error(result == cudaErrorMemoryAllocation ? Status::out_of_resource : Status::internal,
              std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(result));
}

GpuLimits gpu_limits() {
  const int gpu = current_gpu();
  GpuLimits limits{};
  check(cudaDeviceGetAttribute(&limits.multiprocessors, cudaDevAttrMultiProcessorCount, gpu), "querying the GPU");
  check(cudaDeviceGetAttribute(&limits.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu), "querying the GPU");
  return limits;
}

int switch_gpu(int ordinal) noexcept {
  int before = -1;
  cudaGetDevice(&before);
  if (before == ordinal) return -1;
  cudaSetDevice(ordinal);
  return has_context(before) ? before : -1;
}

// The runtime would say 0 for a thread that has chosen none, so this asks the driver.
int gpu_in_use() {
  using GetDevice = int(int* gpu);
  static auto* const get_device = driver_function<GetDevice>("cuCtxGetDevice");
  int gpu = 0;
  return get_device != nullptr && get_device(&gpu) == 0 ? gpu : -1;
}

bool is_on_gpu(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "asking where an array is");
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != current_gpu()) {
    throw Error(Status::bad_input,
                "an array is on GPU " + std::to_string(attributes.device) + ", which is not the context's");
  }
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

void* allocate(Device device, std::size_t bytes, Memory memory) {
  void* pointer = nullptr;
  if (memory == Memory::pinned) {
    check(cudaMallocHost(&pointer, bytes), "pinning host memory");
    return pointer;
  }
  const cudaMemPool_t pool = memory == Memory::scratch ? scratch_pool() : nullptr;
  const cudaError_t result =
      pool != nullptr ? cudaMallocFromPoolAsync(&pointer, bytes, pool, stream_of(device)) : cudaMalloc(&pointer, bytes);
  if (result == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Error(Status::out_of_resource, "out of GPU memory: " + megabytes(bytes) + " more did not fit beside " +
                                             megabytes(bytes_in_use) + "; use more GPUs, or the CPU back end");
  }
  check(result, "allocating memory");
  peak_bytes = std::max(peak_bytes.load(), bytes_in_use += bytes);
  return pointer;
}

void release(Device device, void* pointer, std::size_t bytes, Memory memory) noexcept {
  if (memory == Memory::pinned) {
    cudaFreeHost(pointer);
    return;
  }
  if (memory == Memory::scratch && scratch_pool() != nullptr) {
    cudaFreeAsync(pointer, stream_of(device));
  } else {
    cudaFree(pointer);
  }
  bytes_in_use -= bytes;
}

void copy(Device device, void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(device)), "copying");
}

void copy_runs(Device device, void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t bytes, std::size_t runs) {
  if (runs == 1 || (to_pitch == bytes && from_pitch == bytes)) return copy(device, to, from, runs * bytes);
  if (std::max(to_pitch, from_pitch) < std::size_t{1} << 31) {  // the longest pitch that CUDA takes
    return check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, runs, cudaMemcpyDefault, stream_of(device)),
                 "copying");
  }
  for (std::size_t run = 0; run < runs; ++run) {
    copy(device, static_cast<char*>(to) + run * to_pitch, static_cast<const char*>(from) + run * from_pitch, bytes);
  }
}

void zero(Device device, void* pointer, std::size_t bytes) {
  check(cudaMemsetAsync(pointer, 0, bytes, stream_of(device)), "clearing memory");
}
void record(Device device, std::shared_ptr<void>& event) {
  if (!event) {
    cudaEvent_t made{};
    check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "making an event");
    event.reset(made, cudaEventDestroy);
  }
  check(cudaEventRecord(static_cast<cudaEvent_t>(event.get()), stream_of(device)), "recording an event");
}

void wait_for(void* event) { check(cudaEventSynchronize(static_cast<cudaEvent_t>(event)), "running kernels"); }

void synchronize(Device device) { check(cudaStreamSynchronize(stream_of(device)), "running kernels"); }

}  // namespace cuda
}  // namespace tessera
