#pragma once

#include <vector>

#include "jobsum/prometheus/api.hpp"

namespace jobsum::prometheus {

/// Which dialects the server has samples in, so that the others cost nothing for each job.
/// It asks the server's index about whole days, and remembers the answer.
class Presence {
 public:
  Presence(Api& api, const SeriesSettings& settings)
      : api_(api), settings_(settings), notes_(settings.dialects.size()) {}

  /// Makes `has` answer for that window.
  void look_at(const Window& window);
  /// Looks afresh, unless it last looked a moment ago or when the window's samples must have arrived.
  [[nodiscard]] bool look_again(const Window& window);
  [[nodiscard]] bool has(std::size_t dialect);
  /// Some dialects differ only in labels. One that keeps coming back empty gets a closer, dearer look.
  void note_result(std::size_t dialect, bool found);

 private:
  struct Note {
    bool present = true;
    bool confirmed = false;
    int empty_replies = 0;
  };

  void ask_index(const Window& window);

  Api& api_;
  const SeriesSettings& settings_;
  std::vector<Note> notes_;
  Window days_{};
  Instant asked_at_;
};

}  // namespace jobsum::prometheus
