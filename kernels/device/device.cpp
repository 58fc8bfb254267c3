#include "kernels/device/device.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "kernels/base/error.hpp"
#include "kernels/device/cpu_launch.hpp"
#include "kernels/device/cuda_api.hpp"

namespace tessera {
namespace {

constexpr std::align_val_t cache_line{64};

/// Faulting in small pages takes several times as long as filling them.
void advise_huge_pages([[maybe_unused]] void* pointer, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, pointer, bytes) != nullptr)
    madvise(pointer, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

/// Calls work(first, count) on runs of bytes, which the host's threads share. Each so has in its cache the part of an
/// array that it will get in the next kernel, and takes its share of the page faults.
template <class Work>
void share_bytes(std::size_t bytes, const Work& work) {
  constexpr std::size_t item_bytes = 1024, least_shared = std::size_t{32} << 10;
  if (bytes < least_shared) return work(0, bytes);
  cpu::for_each_run(static_cast<Count>((bytes + item_bytes - 1) / item_bytes), [&](Count first, Count last) {
    work(first * item_bytes, std::min(last * item_bytes, bytes) - first * item_bytes);
  });
}

}  // namespace

#if TESSERA_HAVE_CUDA

Device::Device(Backend backend, void* stream) : backend_(backend), stream_(stream) {}

#else

constexpr const char* no_cuda = "this build has no CUDA back end";

Device::Device(Backend backend, void* stream) : backend_(backend), stream_(stream) {
  if (is_cuda()) throw Error(Status::out_of_resource, no_cuda);
}
GpuCensus count_gpus() { return {.count = 0, .why_none = no_cuda}; }
GpuDescription describe_gpu(int /*ordinal*/) { throw Error(Status::out_of_resource, no_cuda); }
void use_gpu(int /*ordinal*/) { throw Error(Status::out_of_resource, no_cuda); }
void copy_anywhere(void* to, const void* from, std::size_t bytes) { Device().copy(to, from, bytes); }
std::size_t peak_gpu_bytes() { return 0; }
std::size_t free_gpu_bytes() { return 0; }
std::string cuda_version() { return {}; }

#endif

void* Device::allocate(std::size_t bytes, [[maybe_unused]] Memory memory) const {
  if (bytes == 0) return nullptr;
  TESSERA_RETURN_IF_CUDA(*this, allocate(*this, bytes, memory));
  void* pointer = ::operator new(bytes, cache_line, std::nothrow);  // a sanitizer's other form aborts
  if (pointer == nullptr) throw std::bad_alloc();
  advise_huge_pages(pointer, bytes);
  return pointer;
}

void Device::release(void* pointer, [[maybe_unused]] std::size_t bytes, [[maybe_unused]] Memory memory) const noexcept {
  if (pointer == nullptr) return;
  TESSERA_RETURN_IF_CUDA(*this, release(*this, pointer, bytes, memory));
  ::operator delete(pointer, cache_line);
}

void Device::transfer(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0) return;
  copy(to, from, bytes);
  synchronize();
}

void Device::copy(void* to, const void* from, std::size_t bytes) const {
  if (bytes == 0 || to == from) return;
  TESSERA_RETURN_IF_CUDA(*this, copy(*this, to, from, bytes));
  share_bytes(bytes, [&](std::size_t first, std::size_t count) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first, count);
  });
}

void Device::zero(void* pointer, std::size_t bytes) const {
  if (bytes == 0) return;
  TESSERA_RETURN_IF_CUDA(*this, zero(*this, pointer, bytes));
  share_bytes(bytes, [&](std::size_t first, std::size_t count) {
    std::memset(static_cast<std::byte*>(pointer) + first, 0, count);
  });
}

void Device::synchronize() const { TESSERA_RETURN_IF_CUDA(*this, synchronize(*this)); }

void Milestone::place() { TESSERA_RETURN_IF_CUDA(device_, record(device_, event_)); }

void Milestone::wait() const { TESSERA_RETURN_IF_CUDA(device_, wait_for(event_.get())); }

}  // namespace tessera
