// The host's threads, for work on the mesh and on results. Only the thread that started the process calls MPI.
#pragma once

#include <algorithm>
#include <functional>

#include "kernels/types.hpp"

namespace tessera {

/// How many threads share parallel work, the caller included. It is 1 until set.
int host_threads();

/// Not to be called during parallel work.
void set_host_threads(int count);

/// Calls task(i) for 0 <= i < count, on any of the threads. If tasks throw, it throws what the lowest of them did.
/// Inside another task, it runs them in order.
void run_tasks(Count count, const std::function<void(Count)>& task);

/// Calls work(first, last) on runs that cover [0, count). The runs do not depend on the number of threads.
template <class Work>
void parallel_runs(Count count, const Work& work, Count run_length = 8192) {
  run_tasks((count + run_length - 1) / run_length,
            [&](Count run) { work(run * run_length, std::min(count, (run + 1) * run_length)); });
}

/// Calls work(i) for 0 <= i < count.
template <class Work>
void parallel_for(Count count, const Work& work) {
  parallel_runs(count, [&](Count first, Count last) {
    for (Count i = first; i < last; ++i) work(i);
  });
}

}  // namespace tessera
