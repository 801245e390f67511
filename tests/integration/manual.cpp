#include <fmt/ranges.h>

#include <regex>
#include <set>

#include "jobsum/config/settings.hpp"
#include "jobsum/core/text.hpp"
#include "support/checks.hpp"
#include "support/exporter.hpp"
#include "support/scene.hpp"

namespace jobsum::test {
namespace manual {

namespace fs = std::filesystem;

std::vector<fs::path> pages() {
  std::vector<fs::path> found{source_path("README.md"), source_path("CONTRIBUTING.md"),
                              source_path("CHANGELOG.md")};
  for (const auto& entry : fs::directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") found.push_back(entry.path());
  }
  return found;
}

std::string whole_manual() {
  std::string text;
  for (const fs::path& page : pages()) text += read_file(page);
  return text;
}

/// The first group of each match, line by line.
Words matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  Words found;
  for (const std::string_view part : split(text, "\n")) {
    const std::string line(part);
    found.insert(found.end(), std::sregex_token_iterator(line.begin(), line.end(), expression, 1), {});
  }
  BOOST_TEST_REQUIRE(!found.empty(), "nothing matches " << pattern);
  return found;
}

Words examples(const std::string& language) {
  const std::string text = whole_manual();
  const std::string fence = "```" + language + "\n";
  Words found;
  for (auto at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    found.push_back(text.substr(at, text.find("```", at) - at));
  }
  BOOST_TEST_REQUIRE(!found.empty());
  return found;
}

std::string complaint_about(const std::string& settings) {
  const TemporaryFolder folder;
  write_file(folder / "jobsum.toml", settings);
  return error_of([&] { std::ignore = load_optional_settings({folder / "jobsum.toml", {}}); });
}

/// The names that jobsum offers in place of one that it does not know.
Words known_keys(const std::string& before) {
  const std::string complaint = complaint_about(before + "\nnonsense = 1");
  return matches(complaint.substr(complaint.find("known here are ") + 15), "([a-z_]+)");
}

std::string anchor_of(std::string_view heading) {
  return std::regex_replace(std::regex_replace(lower_case(heading), std::regex("[^a-z0-9 _-]"), ""),
                            std::regex(" "), "-");
}

}  // namespace manual

BOOST_AUTO_TEST_SUITE(manual)

BOOST_AUTO_TEST_CASE(every_setting_is_in_the_manual_and_in_the_example) {
  const std::string text = whole_manual();
  const std::string example = read_file(source_path("scripts/examples/jobsum.toml"));
  const auto check_documented = [&](const std::string& key) {
    BOOST_TEST(std::regex_search(text, std::regex(fmt::format("`{0}[`.]|\n{0} = ", key))), key);
  };
  for (const std::string& table : known_keys("")) {
    if (table == "dialect") continue;
    for (const std::string& key :
         known_keys(fmt::format("[{}]", table) + (table == "prometheus" ? "\nurl = 'http://h'" : ""))) {
      check_documented(key);
      BOOST_TEST(contains(example, key + " = "));
    }
  }
  for (const char* like : {"princeton-cgroup", "dcgm"})
    std::ranges::for_each(known_keys(fmt::format("[[dialect]]\nname = 'x'\nlike = '{}'", like)),
                          check_documented);
}

BOOST_AUTO_TEST_CASE(every_option_is_in_the_manual_and_in_its_man_page) {
  const std::string text = whole_manual();
  const auto check = [&](const Words& command, const std::string& page) {
    const std::string man = read_file(source_path("docs/man/" + page + ".scd"));
    for (const std::string& option :
         matches(run(command + Words{"--help"}).checked(), "(--[a-z0-9.-]*[a-z0-9])")) {
      BOOST_TEST(text.find('`' + option) != std::string::npos, option << " is not in the manual");
      BOOST_TEST(man.find('*' + option + '*') != std::string::npos, option << " is not in " << page);
    }
  };
  check({jobsum_program()}, "jobsum.1");
  for (const char* command : {"usage", "backfill", "doctor", "decode", "worker", "mail"})
    check({jobsum_program(), command}, "jobsum.1");
  for (const char* kind : {"node", "cluster"})
    check({exporter_program(kind)}, fmt::format("jobsum-{}-exporter.8", kind));
}

BOOST_AUTO_TEST_CASE(every_link_leads_somewhere) {
  for (const fs::path& page : pages()) {
    for (const std::string& link :
         matches(read_file(page) + "](" + page.filename().string() + ")", R"(\]\(([^):]+)\))")) {
      const std::string file = link.substr(0, link.find('#'));
      const std::string target = read_file(file.empty() ? page : page.parent_path() / file);
      BOOST_TEST_REQUIRE(!target.empty(), link << " in " << page);
      std::set<std::string> anchors{""};
      for (const std::string& heading : matches(target, "^#+ (.*)")) anchors.insert('#' + anchor_of(heading));
      BOOST_TEST(anchors.contains(link.substr(file.size())), link << " in " << page);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_configurations_are_valid) {
  const std::string example = read_file(source_path("scripts/examples/jobsum.toml"));
  // A token cannot go with a user.
  const auto uncommented = [&](const std::string& except) {
    return std::regex_replace(example, std::regex("\n#(?! |" + except + ")"), "\n");
  };
  for (const std::string& settings :
       examples("toml") + Words{example, uncommented("bearer"), uncommented("user|password")})
    BOOST_TEST(complaint_about(settings) == "no error");
  const TemporaryFolder folder;
  for (const std::string& scraping : examples("yaml")) {
    write_file(folder / "prometheus.yml", scraping);
    BOOST_TEST(run({"promtool", "check", "config", folder / "prometheus.yml"}).status == 0, scraping);
  }
}

BOOST_FIXTURE_TEST_CASE(the_commands_queries_and_rules_run, Scene) {
  run.end = whole_seconds(current_time()) - 1h;
  run.start = *run.end - 10min;
  id = std::to_string(run.id = 123);
  add_cgroup(on("n1:9306"));
  add_record(R"("partition": "long")");
  run.id = 125;
  record(R"("array": [124, 1])");
  const std::string path =
      fmt::format("PATH={}:/usr/bin:/bin", fs::path(jobsum_program()).parent_path().string());
  const auto shell = [&](const std::string& line) {
    return test::run(
        sandbox.inside({"env", "-C", sandbox.path("work"), path, "bash", "-o", "pipefail", "-c", line}));
  };
  shell("jobsum backfill --jobs 123").checked();

  const std::string commands =
      fmt::format("{}", fmt::join(examples("sh"), "")) + read_file(source_path("docs/man/jobsum.1.scd"));
  // doctor would find that this cluster has no nodes.
  for (const std::string& line : matches(commands, "^ *((jobsum (?!doctor|- )|sacct ).*)")) {
    const Finished done = shell(line);
    BOOST_TEST(done.status == 0, line << ": " << done.err);
  }
  for (const std::string& queries : examples("promql")) {
    for (const std::string& query : matches(queries, "^([^#].*)"))
      BOOST_TEST(test::run({"promtool", "query", "instant", sandbox.url(), query}).status == 0, query);
  }
  write_file(sandbox.path("rules.lua"), examples("lua").at(0));
  sandbox.configure("[advice]\nrules_file = 'rules.lua'");
  BOOST_TEST(contains(shell("jobsum 123").checked(), "#SBATCH --partition=short"));
}

BOOST_AUTO_TEST_CASE(bash_completes_commands_options_and_choices) {
  const auto completions = [](const Words& typed) {
    const char* script =
        R"(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _jobsum "$1"; echo "${COMPREPLY[@]}")";
    return run(Words{"bash", "-c", script, source_path("scripts/completion/jobsum"), jobsum_program()} +
               typed)
        .checked();
  };
  BOOST_TEST(completions({"d"}) == "doctor decode\n");
  BOOST_TEST(completions({"backfill", "--dr"}) == "--dry-run\n");
  BOOST_TEST(completions({"123", "--ht"}) == "--html\n");
  BOOST_TEST(completions({"usage", "--by", "a"}) == "account\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
