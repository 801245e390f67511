#pragma once
#include <filesystem>
#include <string>
#include <string_view>

/// Messages go to standard error. Each is made printable, so it may quote anyone's text.
namespace jobsum::log {

void debug(std::string_view message);
void info(std::string_view message);
void warning(std::string_view message);
void error(std::string_view message);

[[nodiscard]] bool debug_enabled();
/// Drops what is less grave than "debug", "info", "warn" or "error".
void set_level(const std::string& name);
void also_to_syslog();
/// Keeps the newest megabyte, and the one before it in a second file.
void also_to_file(const std::filesystem::path& path);

}  // namespace jobsum::log
