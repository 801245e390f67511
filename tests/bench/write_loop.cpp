// slurmdbd's write ceiling: stores each run's own comment again, with exact addressing, two connections and
// 100 runs to a commit, and nothing else. Prints the runs and the seconds that the writing took.
#include <algorithm>
#include <iostream>
#include <thread>

#include "jobsum/slurm/accounting.hpp"
#include "slurm/comment_writer.hpp"

int main() try {
  using namespace jobsum;
  constexpr std::size_t kConnections = 2;
  constexpr std::size_t kPerCommit = 100;
  slurm::Accounting store("");
  std::vector<Run> runs = store.ended_in({Time{}, current_time()});
  std::erase_if(runs, [](const Run& run) { return run.comment.empty(); });
  // MariaDB skips an update that changes nothing.
  for (Run& run : runs) run.comment.back() = '#';

  const Instant began = current_time();
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < kConnections; ++i) {
      threads.emplace_back([&, i] {
        slurm::Connection connection;
        for (std::size_t first = i * kPerCommit; first < runs.size(); first += kConnections * kPerCommit) {
          for (const Run& run : std::span(runs).subspan(first, std::min(kPerCommit, runs.size() - first))) {
            if (slurm::modify_comment(connection, run, run.comment) != 1) std::abort();
          }
          connection.commit();
        }
      });
    }
  }
  std::cout << runs.size() << ' ' << to_seconds(current_time() - began) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
