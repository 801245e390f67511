#pragma once
#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace jobsum::test {

using Words = std::vector<std::string>;

[[nodiscard]] std::filesystem::path source_path(const std::string& relative);
[[nodiscard]] std::string build_folder();
[[nodiscard]] std::string plugin_folder();
[[nodiscard]] std::string jobsum_program();

[[nodiscard]] std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view text);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Finished {
  /// 128 plus the signal, if one ended it.
  int status = 0;
  std::string out;
  std::string err;
  long peak_kib = 0;

  /// Its output. Throws unless it succeeded.
  std::string checked() const;  // NOLINT(modernize-use-nodiscard)
};

/// A child process, which is killed if nobody waits for it.
class Process {
 public:
  explicit Process(Words words, std::string_view input = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::string errors_so_far() const { return read_file(files_ / "err"); }
  Finished wait();

 private:
  TemporaryFolder files_;
  pid_t pid_ = 0;
};

inline Finished run(Words words, std::string_view input = {}) {
  return Process(std::move(words), input).wait();
}

[[nodiscard]] inline Words operator+(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace jobsum::test
