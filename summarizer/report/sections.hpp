#pragma once
#include "jobsum/report/reports.hpp"

// The parts of reports.
namespace jobsum::report {

/// Who ran it and where.
[[nodiscard]] Facts identity_facts(const Run& run);
/// What it was given.
[[nodiscard]] Facts allocation_facts(const Job& job);
[[nodiscard]] Fact time_limit_fact(const Run& run);
[[nodiscard]] Section advice_section(const Advice& advice, const AdviceSettings& settings);
/// The figures of each node and GPU.
[[nodiscard]] Section detail_section(const Summary& summary, const Efficiency& efficiency, Layout layout);

}  // namespace jobsum::report
