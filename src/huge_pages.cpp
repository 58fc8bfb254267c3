// The program's operator new. It asks for huge pages under large arrays: faulting in small ones takes several times as
// long as filling them, and a mesh's scattered reads miss the TLB. A sanitizer needs its own operator.
#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

void* operator new(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* block = nullptr;
  if (bytes < huge_page) {
    block = std::malloc(std::max<std::size_t>(bytes, 1));
  } else if (posix_memalign(&block, huge_page, bytes) == 0) {
    madvise(block, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // only advice: it may fail
  }
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

#endif
