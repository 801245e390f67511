#include "jobsum/exporter/program.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <csignal>

#include "jobsum/core/error.hpp"
#include "jobsum/log/log.hpp"
#include "server.hpp"

namespace jobsum::exporter {
namespace {

void add_common_flags(CLI::App& app, WebOptions& web, std::string& log_level) {
  app.add_option("--web.listen-address", web.address, "Where to listen; without a host, on every address")
      ->type_name("[HOST]:PORT")
      ->capture_default_str();
  CLI::Option* certificate = app.add_option("--web.tls-cert-file", web.certificate_file,
                                            "Serve HTTPS with this PEM certificate chain")
                                 ->type_name("FILE");
  CLI::Option* key =
      app.add_option("--web.tls-key-file", web.key_file, "The certificate's PEM key")->type_name("FILE");
  certificate->needs(key);
  key->needs(certificate);
  app.add_option("--log.level", log_level, "The least grave messages to print")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}))
      ->type_name("")
      ->capture_default_str();
}

/// Last word first, as CLI11 takes them. Unit files for Go programs may give a long flag with one dash.
std::vector<std::string> words_of(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    const std::string word = argv[i];
    const bool one_dash = word.size() > 2 && word[0] == '-' && word[1] >= 'a' && word[1] <= 'z';
    words.push_back(one_dash ? "-" + word : word);
  }
  return words;
}

[[noreturn]] void serve(const Program& program, const WebOptions& web) {
  std::signal(SIGPIPE, SIG_IGN);
  // Before any thread starts, so that each inherits the mask.
  sigset_t stop;
  sigemptyset(&stop);
  for (const int number : {SIGTERM, SIGINT}) sigaddset(&stop, number);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const Server server(web, program.name, program.start());
  log::info(fmt::format("{} is listening on {}/metrics", program.name, server.url()));
  int received = 0;
  sigwait(&stop, &received);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

int run(const Program& program, int argc, char** argv) {
  constexpr int kWrongUsage = 2;
  try {
    CLI::App app(program.description, program.name);
    app.set_version_flag("--version",
                         fmt::format("{} {}{}{}", program.name, JOBSUM_VERSION,
                                     program.version_note.empty() ? "" : " ", program.version_note));
    WebOptions web;
    web.address = fmt::format(":{}", program.default_port);
    std::string log_level = "info";
    add_common_flags(app, web, log_level);
    program.add_flags(app);
    try {
      std::vector<std::string> words = words_of(argc, argv);
      app.parse(words);
    } catch (const CLI::Success& asked_for_help) {
      return app.exit(asked_for_help);
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what(), Hint{fmt::format("see `{} --help`", program.name)});
    }
    log::set_level(log_level);
    serve(program, web);
  } catch (const UsageError& error) {
    log::error(error.what());
    return kWrongUsage;
  } catch (const std::exception& error) {
    log::error(error.what());
  }
  return EXIT_FAILURE;
}

}  // namespace jobsum::exporter
