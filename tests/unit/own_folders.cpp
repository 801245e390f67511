#include "jobsum/core/state_folder.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace own_folders {

struct Case {
  [[nodiscard]] std::string refusal() const {
    return error_of([&] { std::ignore = open_own_folder(path, 0700); });
  }
  [[nodiscard]] int mode() const { return static_cast<int>(std::filesystem::status(path).permissions()); }

  TemporaryFolder parent;
  std::filesystem::path path = parent / "state";
};

}  // namespace own_folders

BOOST_FIXTURE_TEST_SUITE(own_folders, Case)

BOOST_AUTO_TEST_CASE(a_new_one_gets_its_mode_whatever_the_umask_and_an_old_one_keeps_its_own) {
  const mode_t usual = umask(0077);
  std::ignore = open_own_folder(path, 0755);
  umask(usual);
  BOOST_TEST(mode() == 0755);
  BOOST_TEST(refusal() == "no error");
  BOOST_TEST(mode() == 0755);
}

BOOST_AUTO_TEST_CASE(one_that_its_group_or_everyone_can_write_to_is_refused) {
  std::filesystem::create_directory(path);
  for (const mode_t loose : {0720, 0702, 01777}) {
    chmod(path.c_str(), loose);
    BOOST_TEST(contains(refusal(), "others can write to " + path.string()));
    BOOST_TEST(contains(error_of([&] { const StateFolder folder(path); }), "with mode 700"));
    BOOST_TEST(std::filesystem::is_empty(path));
  }
}

BOOST_AUTO_TEST_CASE(another_users_is_refused_even_to_root, *boost::unit_test::precondition(is_root)) {
  BOOST_TEST(refusal() == "no error");
  BOOST_TEST_REQUIRE(chown(path.c_str(), 65'534, 0) == 0);
  BOOST_TEST(contains(refusal(), "others can write to " + path.string()));
}

BOOST_AUTO_TEST_CASE(a_link_is_not_followed_to_a_folder_or_from_the_lock) {
  std::ignore = open_own_folder(parent / "real", 0700);
  std::filesystem::create_symlink(parent / "real", path);
  BOOST_TEST(contains(refusal(), "cannot open the folder " + path.string()));

  std::filesystem::create_symlink(parent / "elsewhere", parent / "real/lock");
  BOOST_TEST(contains(error_of([&] { const StateFolder folder(parent / "real"); }), "cannot write to "));
  BOOST_TEST(!exists(parent / "elsewhere"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
