#include "jobsum/doctor/doctor.hpp"

#include <fmt/format.h>

#include "services.hpp"

namespace jobsum::cli {

int run_doctor(const CommonOptions& common, const DoctorOptions& options) {
  if (options.job.empty() && !options.cluster.empty()) {
    throw UsageError("-c needs a job",
                     Hint{"to check a whole cluster, run `jobsum doctor` on one of its hosts"});
  }
  const auto job = options.job.empty() ? std::nullopt : std::optional(JobId::parse(options.job));
  std::vector<doctor::Check> checks;
  try {
    checks = job ? doctor::check_job(config_location(common), options.cluster, *job)
                 : doctor::check_cluster(config_location(common));
  } catch (const Error& error) {
    checks = {{"slurm.conf", doctor::Status::failed, std::string(error.cause()), std::string(error.hint())}};
  }
  fmt::print("{}", options.json ? doctor::to_json(checks) : doctor::to_text(checks));
  return doctor::any_failed(checks) ? kFailed : kDone;
}

}  // namespace jobsum::cli
