#pragma once
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "jobsum/core/descriptor.hpp"

namespace jobsum {

/// Makes it with that mode if it is not there. Throws Error if it is a link, or others could write to it.
[[nodiscard]] inline Descriptor open_own_folder(const std::filesystem::path& path, mode_t mode) {
  const bool made = mkdir(path.c_str(), mode) == 0;
  if (!made && errno != EEXIST) {
    const std::string cause = errno_text();
    throw Error("cannot make the folder " + path.string() + ": " + cause,
                Hint{"check its parent's permissions"});
  }
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                    "open the folder " + path.string());
  struct stat status {};
  if (fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Error("others can write to " + path.string(),
                Hint{std::string("give it to the user that jobsum runs as, with mode ") +
                     (mode == S_IRWXU ? "700" : "755")});
  }
  if (made) fchmod(folder.get(), mode);  // Whatever the umask.
  return folder;
}

/// A folder that only its owner can change, and the lock that admits one worker to it.
/// The plugins use it too, so it needs nothing linked.
class StateFolder {
 public:
  /// Makes the folder if it is not there. Throws Error if anyone else could write to it.
  explicit StateFolder(std::filesystem::path path)
      : path_(std::move(path)), folder_(open_own_folder(path_, S_IRWXU)), lock_(create("lock")) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Opens a file of the folder for writing, and keeps what it holds.
  [[nodiscard]] Descriptor create(const std::string& name) const {
    return {
        openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR),
        "write to " + (path_ / name).string()};
  }

  /// False if another process has it.
  [[nodiscard]] bool try_lock() const {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK) return false;
    const std::string cause = errno_text();
    throw Error("cannot lock " + path_.string() + ": " + cause,
                Hint{"it must be on a file system with locks"});
  }

  void unlock() const { flock(lock_.get(), LOCK_UN); }

 private:
  std::filesystem::path path_;
  Descriptor folder_;
  Descriptor lock_;
};

}  // namespace jobsum
