#include <fmt/format.h>

#include <map>

#include "jobsum/core/text.hpp"
#include "jobsum/slurm/survey.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace jobsum::test {
namespace packages {

struct Packed {
  /// Runs cpack, and returns each package's file by its name.
  [[nodiscard]] std::map<std::string, std::string> pack(const std::string& kind,
                                                        const Words& name_query) const {
    run({"cpack", "-G", kind, "--config", build_folder() + "/CPackConfig.cmake", "-B", folder / ""})
        .checked();
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "")) {
      if (entry.is_regular_file()) files[run(name_query + Words{entry.path()}).checked()] = entry.path();
    }
    BOOST_TEST(files.size() == 4U);
    return files;
  }

  TemporaryFolder folder;
  std::string version = slurm::built_for_release();
};

}  // namespace packages

BOOST_FIXTURE_TEST_SUITE(packages, Packed)

BOOST_AUTO_TEST_CASE(the_debs_fit_this_slurm_alone_and_start_and_configure_nothing) {
  const auto debs = pack("DEB", {"dpkg-deb", "--show", "--showformat=${Package}"});
  const std::filesystem::path root = folder / "root";
  for (const auto& [name, file] : debs) {
    run({"dpkg-deb", "--extract", file, root}).checked();
    BOOST_TEST(lacks(run({"dpkg-deb", "--info", file}).checked(), "#!"));
    const std::string depends = run({"dpkg-deb", "--field", file, "Depends"}).checked();
    if (name == "jobsum-node-exporter") {
      BOOST_TEST((lacks(depends, "slurm") && lacks(depends, "curl")), depends);
    } else {
      BOOST_TEST(contains(
          depends, fmt::format("slurm-wlm-basic-plugins (>= {}), slurm-wlm-basic-plugins (<< ", version)));
    }
    if (name == "jobsum") BOOST_TEST(contains(depends, "libcurl4"));
  }
  BOOST_TEST(!exists(root / "etc"));
  const std::string slurms_own = run({"dpkg-query", "--search", "auth_munge.so"}).checked();
  const auto plugins =
      root / std::filesystem::path(split(slurms_own, " \n").at(1)).parent_path().relative_path();
  for (const char* plugin : {"jobcomp_jobsum.so", "spank_jobsum.so", "spank_jobsum_gpus.so"})
    BOOST_TEST(slurm::plugin_release(plugins / plugin) == version);
  BOOST_TEST(contains(run({root / "usr/bin/jobsum-mail", "--version"}).checked(), "for Slurm " + version));
  for (const char* unit : {"worker", "node-exporter", "cluster-exporter"})
    BOOST_TEST(contains(read_file(root / fmt::format("usr/lib/systemd/system/jobsum-{}.service", unit)),
                        "ExecStart=/usr/bin/jobsum"));
  for (const char* file :
       {"man/man1/jobsum.1.gz", "man/man5/jobsum.toml.5.gz", "man/man8/jobsum-node-exporter.8.gz",
        "bash-completion/completions/jobsum", "jobsum/jobsum.toml", "doc/jobsum/docs/install.md"})
    BOOST_TEST(exists(root / "usr/share" / file), file);
}

BOOST_AUTO_TEST_CASE(the_rpms_fit_this_slurm_alone_and_have_no_scripts) {
  const Words query{"rpm", "--dbpath", folder / "db", "--query", "--package"};
  const auto rpms = pack("RPM", query + Words{"--queryformat=%{NAME}"});
  for (const auto& [name, file] : rpms) {
    BOOST_TEST(lacks(run(query + Words{"--scripts", file}).checked(), "scriptlet"));
    if (name != "jobsum-node-exporter")
      BOOST_TEST(contains(run(query + Words{"--requires", file}).checked(), "slurm = " + version));
  }
  BOOST_TEST(split(run(query + Words{"--list", rpms.at("jobsum-plugins")}).checked(), "\n").size() == 2U);
}

BOOST_AUTO_TEST_CASE(an_install_keeps_to_its_prefix_and_its_units_name_it) {
  run({"env", "DESTDIR=" + (folder / "stage").string(), "cmake", "--install", build_folder(), "--prefix",
       "/opt/js"})
      .checked();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "stage"))
    BOOST_TEST((entry.is_directory() || contains(entry.path().string(), "/stage/opt/js/")), entry.path());
  BOOST_TEST(contains(read_file(folder / "stage/opt/js/lib/systemd/system/jobsum-worker.service"),
                      "ExecStart=/opt/js/bin/jobsum worker"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
