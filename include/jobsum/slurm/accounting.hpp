#pragma once
#include <memory>
#include <string>

#include "jobsum/core/ports.hpp"
#include "jobsum/slurm/local_cluster.hpp"

namespace jobsum::slurm {

/// An empty list lets all pass.
struct RunFilter {
  std::vector<std::string> users;
  std::vector<std::string> accounts;
  std::vector<std::string> partitions;
};

/// Those who may write the same record at the same time.
enum class Writer : std::uint8_t { jobcomp, spank, service, backfill };

class Connection;

/// One cluster's records in slurmdbd. Each thread needs its own.
///
/// It is connected only during a call. slurmdbd serves 100 connections and drops no idle one, so a hundred
/// nodes' workers or mails that waited on theirs would lock out sacct and slurmctld.
class Accounting final : public JobStore {
 public:
  /// An empty name stands for the local cluster.
  explicit Accounting(const std::string& cluster);
  ~Accounting() override;

  /// For a program that runs once or twice in a cluster, and makes many calls.
  void stay_connected() { stays_connected_ = true; }

  [[nodiscard]] const std::string& cluster() const { return cluster_; }
  [[nodiscard]] std::vector<std::string> clusters();
  /// Throws Error, naming the clusters that there are, if slurmdbd does not know this one.
  void check_cluster();

  [[nodiscard]] std::vector<Run> ended_in(const Window& window) override;
  [[nodiscard]] std::vector<Run> find(std::span<const JobId> ids) override;
  void write(std::span<Write> writes) override;
  /// Without `takes_turns`, it takes them if this slurmdbd could be harmed otherwise.
  void write_as(Writer writer, std::optional<bool> takes_turns);

  /// Leaves `follows_resize` unset, which saves a query. Throws UsageError for a name that Slurm cannot have.
  [[nodiscard]] std::vector<Run> ended_in(const Window& window, const RunFilter& filter);
  [[nodiscard]] StepTotals steps_of(const Run& run);
  /// Empty if Slurm kept none, or shows it only to others.
  [[nodiscard]] std::string script_of(const Run& run);

 private:
  /// The connection, for as long as the result lives.
  [[nodiscard]] std::unique_ptr<Connection, void (*)(Connection*)> visit();

  std::string cluster_;
  std::unique_ptr<Connection> connection_;
  bool stays_connected_ = false;
  Writer writer_ = Writer::backfill;
  std::optional<bool> takes_turns_;
};

/// Answers from slurmdbd and slurmctld, and remembers the answers for a while.
class SlurmSite final : public Site {
 public:
  explicit SlurmSite(const std::string& cluster) : accounting_(cluster) {}

  [[nodiscard]] const std::vector<std::string>& clusters() override;
  [[nodiscard]] const std::vector<std::string>& aliases(const std::string& node) override;
  [[nodiscard]] bool has_node(const std::string& name) override;

 private:
  struct KnownNode {
    std::vector<std::string> aliases;
    bool resolved = false;
  };

  std::map<std::string, KnownNode>& nodes();
  void load_nodes();

  Accounting accounting_;
  std::vector<std::string> clusters_;
  Instant clusters_expire_;
  std::map<std::string, KnownNode> nodes_;
  std::optional<Error> nodes_failure_;
  Instant nodes_expire_;
};

}  // namespace jobsum::slurm
