#include <cstdio>
#include <cstdlib>

#include "src/backend_choice.hpp"
#include "src/log.hpp"
#include "tests/support/testing.hpp"

namespace tessera {
namespace {

std::string logged(Log::Style style) {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::FILE* stream = open_memstream(&bytes, &size);
  Log log(stream, style);
  log.timed(Phase::solve, [&] { log.progress(0.5, "iteration 7"); });
  log.note("done");
  EXPECT_EQ(std::fclose(stream), 0);
  std::string text(bytes, size);
  std::free(bytes);
  return text;
}

TEST(Log, ProgressIsABarOnATerminalAndPlainLinesElsewhere) {
  EXPECT_EQ(logged({false, std::chrono::seconds(0)}), "solve: started\nsolve: 50%, iteration 7\ndone\n");
  EXPECT_THAT(logged({true, std::chrono::seconds(0)}),
              testing::EndsWith("\rsolve: [###############               ] 50%, iteration 7\x1b[K\r\x1b[Kdone\n"));
}

TEST(Log, ShortWorkShowsNoProgressInABatchLog) { EXPECT_EQ(logged({false, std::chrono::hours(1)}), "done\n"); }

TEST(BackendChoice, NeighbouringRanksTakeTheSameGpu) {
  EXPECT_EQ(node_placement(world()).rank, world().rank());  // the tests run on one machine
  std::vector<int> taken(6);
  for (int rank = 0; rank < 6; ++rank) taken[rank] = gpu_for({rank, 6}, 4);
  EXPECT_THAT(taken, testing::ElementsAre(0, 0, 1, 2, 2, 3));
  EXPECT_EQ(gpu_for({1, 2}, 4), 1);
}

}  // namespace
}  // namespace tessera
