#include "jobsum/prometheus/api.hpp"
#include "support/checks.hpp"
#include "support/mock_server.hpp"
#include "support/scene.hpp"

namespace jobsum::test {
namespace whose_series {

Words names_of(const Summary& summary) {
  Words names;
  for (const auto& [name, node] : summary.nodes) names.push_back(name);
  return names;
}

}  // namespace whose_series

BOOST_FIXTURE_TEST_SUITE(whose_series, Scene)

BOOST_AUTO_TEST_CASE(without_a_cluster_label_the_runs_own_nodes_count) {
  add_cgroup({{"instance", "n1:9306"}, {"jobid", id}});
  add_cgroup({{"instance", "elsewhere:9306"}, {"jobid", id}}, 3);
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(a_cluster_label_that_holds_partitions_needs_no_setting) {
  run.nodes = {"n1", "n2"};
  add_cgroup(on("n1") + Labels{{"cluster", "a100"}});
  add_cgroup(on("n2") + Labels{{"cluster", "ica100"}});
  BOOST_TEST(names_of(summary()) == run.nodes);
}

BOOST_AUTO_TEST_CASE(another_clusters_series_never_count_even_on_a_node_of_the_same_name) {
  record(R"("cluster": "annex")");
  add_cgroup(on("n1:9306") + Labels{{"cluster", "annex"}}, 3);
  BOOST_TEST(!reduce().summary.has_value());
  add_cgroup(on("n1:9306") + Labels{{"cluster", "unknown"}}, 4);
  add_cgroup(on("n1:9306"));
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

// The sandbox's Prometheus has the external label replica="a".
BOOST_AUTO_TEST_CASE(the_servers_external_label_makes_no_series_another_clusters) {
  add_cgroup({{"instance", "n1"}, {"jobid", id}});
  settings = "cluster_label = 'replica'\ncluster_values = { lab = 'b' }";
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

// And hostname="monitor".
BOOST_AUTO_TEST_CASE(the_servers_external_label_moves_no_series_to_the_servers_node) {
  run.nodes = {"monitor", "n1"};
  for (const std::string& name : run.nodes) add_cgroup(on(name));
  settings =
      "dialects = 'ours'\n[[dialect]]\nname = 'ours'\nlike = 'princeton-cgroup'\nhost_labels = 'hostname'";
  BOOST_TEST(names_of(summary()) == run.nodes);
}

BOOST_AUTO_TEST_CASE(a_remote_read_that_fails_between_two_others_changes_no_figure) {
  add_cgroup({{"instance", "n1"}, {"jobid", id}}, 2, kGiB, {10, 310});
  add("up", {{"instance", "n1"}}, 1);
  load();
  for (int failing = 1; failing <= 3; ++failing) {
    int reads = 0;
    const MockServer proxy([&](std::string request, const MockServer::Send& send) {
      if (request.starts_with("POST /api/v1/read") && ++reads == failing) {
        send(MockServer::reply(503, ""));
        return;
      }
      const std::string port = sandbox.url().substr(sandbox.url().rfind(':') + 1);
      send(test::run({"bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$0; cat >&3; cat <&3", port},
                     request.insert(request.find('\n') + 1, "Connection: close\r\n"))
               .out);
    });
    write_file(sandbox.path("jobsum.toml"), "[prometheus]\nurl = '" + proxy.url() + "'\n");
    settings = "cluster_label = 'replica'\ncluster_values = { lab = 'a' }";
    BOOST_TEST(node().cpu_seconds.value() == 680);
    BOOST_TEST(reads == failing);
  }
}

BOOST_AUTO_TEST_CASE(remote_read_stays_in_use_for_series_that_have_an_external_labels_name_and_value) {
  add_cgroup(on("n1.example.org:9306") + Labels{{"replica", "a"}});
  load();
  prometheus::Api api({.url = sandbox.url()});
  for (int i = 0; i < 2; ++i) {
    BOOST_TEST(api.samples({{"jobid", id}, {"replica", "a"}}, run.window()).size() > 3U);
    BOOST_TEST(api.has_remote_read());
  }
}

BOOST_AUTO_TEST_CASE(a_dialect_can_match_a_label_that_is_also_external) {
  add_cgroup(on("n1:9306") + Labels{{"replica", "a"}});
  settings =
      "dialects = 'ours'\n[[dialect]]\nname = 'ours'\nlike = 'princeton-cgroup'\nmatch = { replica = 'a' }";
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(two_possible_clusters_are_refused_until_one_is_configured) {
  add_cgroup({{"instance", "n1"}, {"jobid", id}, {"site", "east"}, {"cluster", "east"}});
  add_cgroup({{"instance", "n1"}, {"jobid", id}, {"site", "west"}, {"cluster", "west"}}, 3);
  BOOST_TEST(contains(reduce().failure.value().what(),
                      R"(cluster="east" or "west", and none has "lab"; say which)"));
  settings = R"(cluster_values = { lab = ["west"] })";
  BOOST_TEST(node().cpu_seconds.value() == 1800);
  settings = "cluster_label = \"site\"\ncluster_values = { lab = \"east\" }";
  BOOST_TEST(node().cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(long_and_short_names_and_slurms_addresses_lead_to_one_node) {
  run.nodes = {"far1", "far2", "n1", "n2.example.org"};
  run.allocation.gpus = 2;
  for (const char* instance : {"127.0.1.1:9306", "rack1-2.example.org:9306", "N1.example.org:9306", "n2"}) {
    add_cgroup({{"instance", instance}, {"jobid", id}});
  }
  add_gpu(on("n1:9445"), 60);
  add_gpu(on("far1:9445"), 60);
  BOOST_TEST(names_of(summary()) == run.nodes);
  BOOST_TEST(summary().coverage.value() == 1);
}

BOOST_AUTO_TEST_CASE(an_unknown_host_is_the_node_of_a_one_node_job) {
  add_cgroup(on("127.5.5.5:9306"));
  add_cgroup(on("spare:9306"), 3);  // What a node of the cluster that the job gave up still reports.
  BOOST_TEST(node("n1").cpu_seconds.value() == 1200);
}

BOOST_AUTO_TEST_CASE(unknown_hosts_of_a_wider_job_keep_their_names_and_never_merge) {
  run.nodes = {"n1", "n2", "n3", "n4"};
  for (const char* instance : {"[2001:db8::1]:9306", "[2001:db8::2]:9306", "tunnel:1", "tunnel:2"})
    add_cgroup(on(instance));
  BOOST_TEST(names_of(summary()) == (Words{"2001:db8::1", "2001:db8::2", "tunnel:1", "tunnel:2"}));
  BOOST_TEST(summary().missing_nodes.empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace jobsum::test
