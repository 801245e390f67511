#pragma once
#include "jobsum/config/report_settings.hpp"
#include "section.hpp"

namespace jobsum {

/// Reads [report], [advice], [mail] and [usage].
[[nodiscard]] ReportSettings read_report_settings(Section& top);

}  // namespace jobsum
