#pragma once
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>

#include "jobsum/core/descriptor.hpp"

namespace jobsum {

/// Anyone may read the file, and sees the old text or the new, never a part. A link in its place is not
/// followed. Writers that can meet need a `draft_ending` each. It needs nothing linked. Throws Error.
inline void replace_file(const std::filesystem::path& file, std::string_view text,
                         const std::string& draft_ending = ".new") {
  constexpr mode_t kReadable = 0644;
  const std::filesystem::path draft =
      file.parent_path() / std::string(1, '.').append(file.filename()).append(draft_ending);
  unlink(draft.c_str());
  const int number = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
  const Descriptor owner = number < 0 ? Descriptor() : Descriptor(number, "");
  if (number < 0 || write(number, text.data(), text.size()) != std::ssize(text) ||
      fchmod(number, kReadable) != 0 || std::rename(draft.c_str(), file.c_str()) != 0) {
    const std::string cause = errno_text();
    unlink(draft.c_str());
    throw Error("cannot write " + file.string() + ": " + cause,
                Hint{"check the folder's permissions and space"});
  }
}

}  // namespace jobsum
