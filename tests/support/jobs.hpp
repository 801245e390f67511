#pragma once
#include <string>

#include "jobsum/report/reports.hpp"

// Jobs for reports to be made of.
namespace jobsum::test {

/// A job that leaves nothing to suggest: on each node it used 3.8 of 4 cores and 7 of 8 GiB, for 8 of 10
/// hours.
[[nodiscard]] report::Job make_job(int nodes = 1);
/// Gives the node one more GPU, which holds 10 GiB of 80.
Gpu& add_gpu(report::Job& job, double utilization, const std::string& node = "n1");
void set_busy_cpus(report::Job& job, double cpus, const std::string& node = "n1");

/// The report as plain text.
[[nodiscard]] std::string text_of(const report::Job& job, const ReportSettings& settings = {},
                                  report::TextStyle style = {});
/// With line breaks and runs of spaces as single spaces.
[[nodiscard]] std::string unwrapped(std::string_view text);
/// Reads a mail with Python's parser, and throws if that finds a defect. Returns its headers and parts,
/// decoded.
[[nodiscard]] std::string read_mail(const std::string& message);

}  // namespace jobsum::test
