#pragma once
#include "commands.hpp"
#include "jobsum/config/settings.hpp"
#include "jobsum/pipeline/verdict.hpp"
#include "jobsum/prometheus/source.hpp"
#include "jobsum/slurm/accounting.hpp"

namespace jobsum::cli {

[[nodiscard]] inline ConfigLocation config_location(const CommonOptions& common) {
  return {common.config, slurm::local_cluster().conf_file, slurm::local_cluster().slurm_user};
}

/// All that summarizing needs from the configuration. Throws Error if that is broken.
struct Services {
  Services(const CommonOptions& common, const std::string& cluster)
      : settings(load_settings(config_location(common))), site(cluster), source(settings, site) {}

  [[nodiscard]] Policy policy() const {
    return {settings.series.scrape_interval, settings.store.wait_for_samples,
            settings.store.replace_foreign_comments};
  }

  Settings settings;
  slurm::SlurmSite site;
  prometheus::Source source;
};

}  // namespace jobsum::cli
