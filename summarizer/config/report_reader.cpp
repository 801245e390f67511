#include "report_reader.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "jobsum/core/text.hpp"

namespace jobsum {
namespace {

void check_link(const Section& section, const std::string& key, const std::string& url) {
  const bool web = url.starts_with("https://") || url.starts_with("http://");
  if (!web || printable(url) != url || url.find(' ') != std::string::npos) {
    throw section.error(key, "is not a web address", Hint{R"(write it like "https://hpc.example.org/help")"});
  }
}

void read_link(Section& section, const std::string& key, std::string& url) {
  section.read(key, url);
  if (!url.empty()) check_link(section, key, url);
}

void check_kind(const Section& section, const std::string& key, const std::string& kind) {
  if (std::ranges::count(kAdviceKinds, kind) > 0) return;
  throw section.error(key, fmt::format("names \"{}\", which is no kind of advice", excerpt(kind)),
                      Hint{fmt::format("the kinds are {}", fmt::join(kAdviceKinds, ", "))});
}

void read_up_to(Section& section, const std::string& key, double& value, double most) {
  section.read(key, value);
  if (value > most) throw section.error(key, "is too large", Hint{fmt::format("give 0 to {}", most)});
}

void read_advice(Section& section, AdviceSettings& advice) {
  section.read("min_run_time", advice.min_run_time);
  read_up_to(section, "cpu_low_percent", advice.cpu_low_percent, 100);
  read_up_to(section, "cpu_very_low_percent", advice.cpu_very_low_percent, 100);
  read_up_to(section, "gpu_low_percent", advice.gpu_low_percent, 100);
  read_up_to(section, "gpu_very_low_percent", advice.gpu_very_low_percent, 100);
  read_up_to(section, "memory_low_percent", advice.memory_low_percent, 100);
  read_up_to(section, "time_low_percent", advice.time_low_percent, 100);
  read_up_to(section, "headroom_percent", advice.headroom_percent, 1000);
  section.read("min_unused_memory_gb", advice.min_unused_memory_gb);
  section.read("min_unused_time", advice.min_unused_time);
  section.read("gpu_idle_time", advice.gpu_idle_time);
  section.read("interactive_time", advice.interactive_time);
  section.read("interactive_names", advice.interactive_names);
  section.read("whole_node_partitions", advice.whole_node_partitions);
  section.read("disabled", advice.disabled);
  for (const std::string& kind : advice.disabled) check_kind(section, "disabled", kind);
  section.read("links", advice.links);
  for (const auto& [kind, url] : advice.links) {
    check_kind(section, "links", kind);
    check_link(section, "links", url);
  }
  read_link(section, "help_url", advice.help_url);
  section.read("rules_file", advice.rules_file);
}

void read_mail(Section& section, MailSettings& mail) {
  section.read("sendmail", mail.sendmail);
  section.read("from", mail.from);
  if (std::ranges::any_of(mail.from, [](unsigned char byte) { return byte < ' ' || byte > '~'; })) {
    throw section.error("from", "is not one line of ASCII", Hint{R"(write it like "HPC <hpc@example.org>")"});
  }
  section.read("wait", mail.wait);
  read_up_to(section, "max_waiting", mail.max_waiting, 1000);
}

}  // namespace

ReportSettings read_report_settings(Section& top) {
  ReportSettings settings;
  top.table("report", [&](Section& section) { read_link(section, "grafana_url", settings.grafana_url); });
  top.table("advice", [&](Section& section) { read_advice(section, settings.advice); });
  top.table("mail", [&](Section& section) { read_mail(section, settings.mail); });
  top.table("usage", [&](Section& section) {
    read_up_to(section, "gpu_weight", settings.weights.gpu, 1e6);
    read_up_to(section, "memory_gb_weight", settings.weights.memory_gb, 1e6);
  });
  return settings;
}

}  // namespace jobsum
