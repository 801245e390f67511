#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobsum/core/descriptor.hpp"

namespace jobsum::exporter::node {

using Reading = std::optional<double>;

/// A folder of the kernel's small files. It may vanish at any time, and then all in it reads as absent.
class Folder {
 public:
  Folder() = default;
  explicit Folder(const std::string& path);
  Folder(const Folder& parent, const std::string& path);

  [[nodiscard]] bool exists() const { return descriptor_.get() >= 0; }
  [[nodiscard]] bool has(const char* name) const;
  [[nodiscard]] std::optional<uid_t> owner() const;
  /// Sorted, and without links.
  [[nodiscard]] std::vector<std::string> subfolders(std::string_view prefix = "") const;
  /// Empty if it cannot be read. It follows no link and waits for no pipe.
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] Reading number(const std::string& name) const;

 private:
  Folder(int parent, const std::string& path);

  Descriptor descriptor_;
};

/// The first number on the line that starts with that word.
[[nodiscard]] Reading field(std::string_view lines, std::string_view word);

}  // namespace jobsum::exporter::node
