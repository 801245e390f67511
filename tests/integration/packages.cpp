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
  BOOST_TEST(split(run(query + Words{"--list", rpms.at("jobsum-plugins")}).checked(), "\n").size() == 3U);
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

BOOST_AUTO_TEST_CASE(the_workers_unit_runs_as_slurm_with_no_privilege_and_one_folder_to_write_to) {
  run({"env", "DESTDIR=" + (folder / "stage").string(), "cmake", "--install", build_folder(), "--prefix",
       "/usr"})
      .checked();
  const std::string unit = read_file(folder / "stage/usr/lib/systemd/system/jobsum-worker.service");
  const std::string service = unit.substr(0, unit.find("[Install]")).substr(unit.find("[Service]"));
  for (const std::string line :
       {"User=slurm", "StateDirectory=jobsum", "StateDirectoryMode=0700", "Restart=always",
        "CapabilityBoundingSet=", "NoNewPrivileges=yes", "RestrictSUIDSGID=yes", "RestrictNamespaces=yes",
        "MemoryDenyWriteExecute=yes", "PrivateDevices=yes", "PrivateTmp=yes", "ProtectSystem=strict",
        "ProtectHome=yes", "ProtectControlGroups=yes", "ProtectKernelModules=yes",
        "ProtectKernelTunables=yes", "SystemCallArchitectures=native", "SystemCallFilter=@system-service"}) {
    BOOST_TEST(contains(service, "\n" + line + "\n"));
    // A second line for a setting would undo or widen the first.
    const std::string key = "\n" + line.substr(0, line.find('=') + 1);
    BOOST_TEST(service.find(key) == service.rfind(key), line);
  }
  for (const char* widening : {"AmbientCapabilities=", "ReadWritePaths=", "=+", "=!"})
    BOOST_TEST(lacks(service, widening));
}

BOOST_AUTO_TEST_CASE(the_plugins_bring_nothing_into_slurms_daemons_but_the_cpp_runtime) {
  for (const char* plugin : {"/jobcomp_jobsum.so", "/spank_jobsum.so", "/spank_jobsum_gpus.so"}) {
    const std::string dynamic = run({"readelf", "--dynamic", plugin_folder() + plugin}).checked();
    BOOST_TEST(contains(dynamic, "[libc.so"));
    for (const std::string_view line : split(dynamic, "\n")) {
      const auto names = [&](const char* library) { return line.find(library) != std::string_view::npos; };
      constexpr std::array kRuntime{"[libc.so",     "[libm.so",  "[libstdc++.so",
                                    "[libgcc_s.so", "[ld-linux", "[ld64.so"};
      BOOST_TEST((!names("(NEEDED)") || std::ranges::any_of(kRuntime, names)), plugin << line);
    }
    // Nor do they carry a copy, or borrow the daemon's.
    const std::string symbols = run({"readelf", "--syms", "--wide", plugin_folder() + plugin}).checked();
    for (const char* prefix : {" curl_", " deflate", " inflate", " slurmdb_"})
      BOOST_TEST(symbols.find(prefix) == std::string::npos, plugin << " has" << prefix);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
