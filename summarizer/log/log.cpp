#include "jobsum/log/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

#include "jobsum/core/text.hpp"

namespace jobsum::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("jobsum", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("jobsum: %l: %v");
    made.flush_on(spdlog::level::debug);
    return made;
  }();
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  if (logger().should_log(level)) logger().log(level, "{}", printable(message));
}

}  // namespace

void debug(std::string_view message) { write(spdlog::level::debug, message); }
void info(std::string_view message) { write(spdlog::level::info, message); }
void warning(std::string_view message) { write(spdlog::level::warn, message); }
void error(std::string_view message) { write(spdlog::level::err, message); }

void set_level(const std::string& name) { logger().set_level(spdlog::level::from_str(name)); }

bool debug_enabled() { return logger().should_log(spdlog::level::debug); }

void also_to_syslog() {
  logger().sinks().push_back(
      std::make_shared<spdlog::sinks::syslog_sink_mt>("jobsum", LOG_PID, LOG_USER, false));
}

void also_to_file(const std::filesystem::path& path) {
  auto sink = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path.string(), 1U << 20U, 1);
  sink->set_pattern("%Y-%m-%dT%H:%M:%S.%e %l: %v");
  logger().sinks().push_back(std::move(sink));
}

}  // namespace jobsum::log
