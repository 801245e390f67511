#include <fmt/format.h>

#include <iostream>

#include "commands.hpp"
#include "jobsum/core/error.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/core/text.hpp"
#include "jobsum/log/log.hpp"

namespace jobsum::cli {
namespace {

/// Far above any comment, even as sacct pads it.
constexpr std::size_t kLongestLine = 1U << 20U;

/// Takes a token with or without its prefix, since -b prints none.
void print_decoded(std::string_view text) {
  const bool bare = text.starts_with("H4sI") || text == "Short" || text == "None";
  const std::string token = (bare ? std::string(js1::kPrefix) : "") + std::string(text);
  if (token == js1::kShort || token == js1::kNone) {
    log::info(token == js1::kShort ? "the run was too short to be sampled"
                                   : "Prometheus had no samples of the run");
    fmt::print("\"{}\"\n", token.substr(js1::kPrefix.size()));
  } else {
    fmt::print("{}\n", js1::to_json(token));
  }
}

/// `sacct -p` ends a line with a bar, and editors may start a file with a byte-order mark.
std::string_view token_in(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  line = trim(line);
  return line.ends_with('|') ? line.substr(0, line.size() - 1) : line;
}

}  // namespace

int run_decode(const DecodeOptions& options) {
  if (options.token != "-") {
    print_decoded(token_in(options.token));
    return kDone;
  }
  int status = kDone;
  long tokens = 0;
  std::string line(kLongestLine, '\0');
  for (long number = 1; std::cin.getline(line.data(), std::ssize(line)); ++number) {
    const std::string_view token = token_in(line.c_str());
    if (token.empty() || token == "AdminComment") continue;
    ++tokens;
    try {
      print_decoded(token);
    } catch (const Error& error) {
      log::error(fmt::format("line {}: {}", number, error.what()));
      status = kFailed;
    }
  }
  if (!std::cin.eof())
    throw Error("a line is over the limit of 1 MiB", Hint{"give one summary on each line"});
  if (tokens == 0)
    throw Error("there is no summary on standard input",
                Hint{"try `sacct -XnP -o AdminComment -j ID | jobsum decode`"});
  return status;
}

}  // namespace jobsum::cli
