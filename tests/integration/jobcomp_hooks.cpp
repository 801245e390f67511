// The jobcomp plugin in this process, for what a real slurmctld cannot be made to do on demand.
#include <dlfcn.h>
#include <fcntl.h>

#include <cerrno>
#include <csignal>

#include "jobsum/core/descriptor.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"

namespace jobsum::test {
namespace jobcomp_hooks {

namespace fs = std::filesystem;

long entries(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

/// A copy of the plugin, beside a jobsum that notes each start and never reads its doorbell.
struct Host {
  Host() {
    fs::create_directories(file.parent_path());
    fs::create_directories(program.parent_path());
    fs::copy_file(plugin_folder() + "/jobcomp_jobsum.so", file);
    write_file(program, "#!/bin/sh\necho $$ >>" + (tree / "starts").string() + "\nexec /bin/sleep 60\n");
    fs::permissions(program, fs::perms::owner_all);
    plugin = dlopen(file.c_str(), RTLD_LAZY);
    BOOST_TEST_REQUIRE(plugin != nullptr, dlerror());
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { unload(); }

  template <typename Function>
  [[nodiscard]] Function* hook(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(plugin, name));
  }

  /// As at the start of that program, or at a reconfigure.
  void configure_as(std::string name) const {
    char* const own_name = std::exchange(program_invocation_short_name, name.data());
    hook<int(char*)>("jobcomp_p_set_location")(nullptr);
    program_invocation_short_name = own_name;
  }

  void unload() {
    if (plugin == nullptr) return;
    hook<int()>("fini")();
    dlclose(std::exchange(plugin, nullptr));
  }

  [[nodiscard]] long starts() const { return std::ranges::count(read_file(tree / "starts"), '\n'); }
  [[nodiscard]] long more_threads() const { return entries("/proc/self/task") - threads; }

  TemporaryFolder tree;
  fs::path file = tree / fs::relative(plugin_folder(), build_folder()) / "jobcomp_jobsum.so";
  fs::path program = tree / fs::relative(jobsum_program(), build_folder());
  long threads = entries("/proc/self/task");
  void* plugin = nullptr;
};

}  // namespace jobcomp_hooks

BOOST_FIXTURE_TEST_SUITE(jobcomp_hooks, Host)

BOOST_AUTO_TEST_CASE(only_in_slurmctld_does_it_start_anything) {
  configure_as("sacct");
  BOOST_TEST(more_threads() == 0);
  configure_as("slurmctld");
  BOOST_TEST(more_threads() == 1);
  BOOST_TEST(eventually([&] { return starts() == 1; }, 10s));
}

BOOST_AUTO_TEST_CASE(a_full_doorbell_neither_blocks_the_hooks_nor_changes_errno,
                     *boost::unit_test::timeout(20)) {
  configure_as("slurmctld");
  BOOST_TEST_REQUIRE(eventually([&] { return starts() == 1; }, 10s));
  const auto before_25_05 = hook<int(void*)>("jobcomp_p_log_record");
  const auto since_25_05 = hook<int(void*, std::uint32_t)>("jobcomp_p_record_job_end");
  // A pipe holds 16 pages.
  const long rings = 16 * sysconf(_SC_PAGESIZE) + 10'000;
  long failures = 0;
  errno = EDOM;
  for (long i = 0; i < rings; ++i)
    failures += static_cast<long>(before_25_05(nullptr) != 0 || since_25_05(nullptr, 0) != 0);
  const int after = errno;
  BOOST_TEST(failures == 0);
  BOOST_TEST(after == EDOM);
}

BOOST_AUTO_TEST_CASE(a_program_on_a_hung_mount_holds_up_neither_a_reconfigure_nor_the_end) {
  // Whoever opens a leased file, as exec does, sleeps until the lease is given up or 45 s have passed.
  Descriptor lease(open(program.c_str(), O_RDONLY | O_CLOEXEC), "open the program");
  fcntl(lease.get(), F_SETSIG, SIGURG);  // Unlike SIGIO, it is ignored.
  BOOST_TEST_REQUIRE(fcntl(lease.get(), F_SETLEASE, F_WRLCK) == 0);
  const long descriptors = entries("/proc/self/fd");
  configure_as("slurmctld");
  BOOST_TEST_REQUIRE(eventually([&] { return fcntl(lease.get(), F_GETLEASE) != F_WRLCK; }, 10s));

  const Instant began = current_time();
  for (int i = 0; i < 10; ++i) configure_as("slurmctld");
  BOOST_TEST((current_time() - began < 1s));
  BOOST_TEST(more_threads() == 1);
  unload();
  BOOST_TEST((current_time() - began < 5s));

  // The thread that was left behind wakes in a plugin that Slurm has closed, and clears up.
  fcntl(lease.get(), F_SETLEASE, F_UNLCK);
  BOOST_TEST(eventually([&] { return more_threads() == 0; }, 10s));
  BOOST_TEST(entries("/proc/self/fd") == descriptors);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
