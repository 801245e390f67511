#include "jobsum/config/settings.hpp"
#include "support/checks.hpp"
#include "support/process.hpp"
#include "support/real_jobs.hpp"

namespace jobsum::test {
namespace configuration {

constexpr std::string_view kMinimal = "[prometheus]\nurl = \"http://p:9090\"\n";

Settings parse(const std::string& text) { return parse_settings(text, "/etc/x/jobsum.toml"); }
Settings with(const std::string& more) { return parse(std::string(kMinimal) + more); }

}  // namespace configuration

BOOST_AUTO_TEST_SUITE(configuration)

BOOST_AUTO_TEST_CASE(a_file_as_people_save_it_reads_like_a_clean_one) {
  for (const char* text :
       {"[prometheus]\r\nurl = \"http://p:9090\"\r\n", "\xef\xbb\xbf[prometheus]\nurl = \"http://p:9090\"",
        "  [ prometheus ]  \n\n\turl=\" http://p:9090/ \"  # ours\n",
        "prometheus.url = 'http://p:9090/api/v1/'"}) {
    BOOST_TEST(parse(text).server.url == "http://p:9090");
  }
}

BOOST_AUTO_TEST_CASE(a_mistake_names_its_line_and_the_remedy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"scrape_intervall = \"30s\"",
       "jobsum.toml:3: prometheus.scrape_intervall is not a setting; the names known here are"},
      {"\n[stor]", "jobsum.toml:4: stor is not a setting"},
      {"scrape_interval = 30",
       "jobsum.toml:3: prometheus.scrape_interval must be a length of time above 0; write it like \"30s\""},
      {"timeout = \"0s\"", "jobsum.toml:3: prometheus.timeout must be"},
      {"proxy = \xe2\x80\x9cx\xe2\x80\x9d", "jobsum.toml:3: "},
      {"cluster_label = \"a}\"", "jobsum.toml:3: prometheus.cluster_label has \"a}\""},
      {R"(headers = { X = "a\r\nY: b" })",
       "jobsum.toml:3: prometheus.headers holds something that is not an HTTP header"},
      {"password_file = \"p\"", "needs a user"},
      {"key_file = \"k\"", "needs a certificate"},
      {"proxy = 'http://ana:s3/cret@proxy'",
       "jobsum.toml:3: prometheus.proxy has an @ after a /; in a password write / as %2F"},
      {"dialects = [\"nope\"]", "names \"nope\", which is no dialect"},
      {"[store]\nreplace_foreign_comments = \"yes\"",
       "jobsum.toml:4: store.replace_foreign_comments must be true or false"},
      {"[[dialect]]\nname = \"a\"\njob_label = \"j\"\nmemory_used = \"m\"",
       "jobsum.toml:3: dialect.cpu_seconds is missing"},
      {"[[dialect]]\nname = \"a\"\njob_lable = \"j\"", "jobsum.toml:5: dialect.job_lable is not a setting"},
      {"[[dialect]]\nlike = \"dcgm\"\npower = \"a * 2\"", "jobsum.toml:5: dialect.power has the formula"}};
  for (const auto& bad : cases) BOOST_TEST(contains(error_of([&] { with(bad.first); }), bad.second));
  BOOST_TEST(contains(error_of([] { parse("url = \"http://p\""); }), "jobsum.toml:1: url is not a setting"));
  BOOST_TEST(contains(error_of([] { parse(""); }), "prometheus.url is missing"));
  BOOST_TEST(contains(error_of([] { parse(std::string("\xff\xfe[\0p\0", 6)); }), "save it as UTF-8"));
}

BOOST_AUTO_TEST_CASE(a_password_in_a_url_is_never_shown) {
  BOOST_TEST(without_password("https://ana:s3@cr/et@p:9090/x") == "https://***@p:9090/x");
  BOOST_TEST(lacks(error_of([] { parse("[prometheus]\nurl = \"ana:s3cret@p:9090\""); }), "s3cret"));
  const std::string slash = error_of([] { parse("[prometheus]\nurl = 'https://ana:s3@cr/et@p:9090'"); });
  BOOST_TEST(contains(slash, "prometheus.url has an @ after a /"));
  BOOST_TEST(lacks(slash, "cr/"));
}

BOOST_AUTO_TEST_CASE(root_takes_no_file_that_someone_could_swap_who_could_not_swap_slurm_conf,
                     *boost::unit_test::precondition(is_root)) {
  const TemporaryFolder top;
  for (const char* folder : {"slurm", "other"}) {
    std::filesystem::create_directory(top / folder);
    write_file(top / folder / "jobsum.toml", kMinimal);
  }
  write_file(top / "slurm/slurm.conf", "");
  const auto after = [&](const std::string& change, const std::string& folder) {
    run({"sh", "-ec", "cd \"$0\"; chown -R 0 .; chmod -R u=rwX,go=rX,-t .; " + change, top / ""}).checked();
    return error_of([&] {
      std::ignore = load_settings({top / folder / "jobsum.toml", top / "slurm/slurm.conf", 2});
    });
  };
  for (const char* change :
       {"chmod g+w other/jobsum.toml", "chmod o+w other/jobsum.toml", "chown 1 other/jobsum.toml",
        "chmod g+w other", "chmod o+w other", "chown 1 other", "chmod o+w ."}) {
    BOOST_TEST(contains(after(change, "other"), "others can write to"), change);
  }
  BOOST_TEST(contains(after("ln -s other link; chown 1 other", "link"), "others can write to"));
  BOOST_TEST(contains(after("mkdir far; ln -s ../slurm/jobsum.toml other/hop; ln -s ../other/hop "
                            "far/jobsum.toml; chown 1 other",
                            "far"),
                      "others can write to"));
  BOOST_TEST(after("", "far") == "no error");
  BOOST_TEST(after("chown -R 2 other", "other") == "no error");
  BOOST_TEST(after("chmod 1777 other", "other") == "no error");
  BOOST_TEST(after("chown -R 1 .", "other") == "no error");
  BOOST_TEST(after("chmod g+w slurm; chown 1 slurm", "slurm") == "no error");
}

BOOST_AUTO_TEST_CASE(files_are_found_beside_the_configuration_and_read_as_one_line) {
  BOOST_TEST(with("ca_file = \"ca.pem\"").server.ca_file == "/etc/x/ca.pem");
  const TemporaryFolder folder;
  write_file(folder / "secret", "\xef\xbb\xbfs3 cret\r\n");
  BOOST_TEST(read_secret(folder / "secret") == "s3 cret");
  write_file(folder / "secret", "s3cret\nX-Other: 1\n");
  BOOST_TEST(lacks(error_of([&] { std::ignore = read_secret(folder / "secret"); }), "s3cret"));
  BOOST_TEST(contains(error_of([&] { std::ignore = read_secret(folder / "none"); }), "none: No such file"));
}

BOOST_AUTO_TEST_CASE(the_named_file_comes_before_the_variable_and_that_before_the_one_beside_slurm_conf) {
  const TemporaryFolder folder;
  write_file(folder / "jobsum.toml", kMinimal);
  unsetenv("JOBSUM_CONFIG");
  BOOST_TEST((ConfigLocation{"", folder / "slurm.conf"}.find() == folder / "jobsum.toml"));
  setenv("JOBSUM_CONFIG", "/b.toml", 1);
  BOOST_TEST((ConfigLocation{"", folder / "slurm.conf"}.find() == "/b.toml"));
  BOOST_TEST((ConfigLocation{"/a.toml", folder / "slurm.conf"}.find() == "/a.toml"));
  unsetenv("JOBSUM_CONFIG");
}

BOOST_AUTO_TEST_CASE(a_sites_dialect_comes_first_unless_it_replaces_a_built_in_one) {
  const auto built_in = with("").series.dialects;
  const auto added =
      with("[[dialect]]\nname = \"ours\"\nlike = \"dcgm\"\njob_label = \"slurm_job\"").series.dialects;
  BOOST_TEST(added.size() == built_in.size() + 1);
  BOOST_TEST(added.front().name == "ours");
  BOOST_TEST(added.front().gpu_labels == std::vector<std::string>{"gpu"});
  const auto changed = with("[[dialect]]\nlike = \"ceems\"\njob_label = \"id\"").series.dialects;
  BOOST_TEST(changed.size() == built_in.size());
  BOOST_TEST(changed.at(1).job_label == "id");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
