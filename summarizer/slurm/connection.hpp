#pragma once
#include <slurm/slurmdb.h>

#include <map>
#include <optional>
#include <string>

#include "jobsum/core/error.hpp"
#include "jobsum/slurm/tres.hpp"
#include "owned_list.hpp"
#include "releases.hpp"

namespace jobsum::slurm {

/// The caller is not one of Slurm's operators.
class AccessDenied : public Outage {
 public:
  using Outage::Outage;
};

/// A connection to slurmdbd. Left alone it is one long transaction, which sees nothing new and holds back the
/// database's upkeep, so each reading ends with a rollback.
/// A failed call closes it and throws Outage; the next call opens another.
class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  /// Asks for a list, as it is now. slurmdbd answers with an empty one if its database fails in the middle of
  /// the query, so that takes a second answer to believe.
  template <typename Item, typename Condition, typename Call>
  [[nodiscard]] OwnedList<Item> get(Call call, Condition* condition) {
    for (bool again = false;; again = true) {
      OwnedList<Item> list(call(handle(), condition));
      if (list.get() == nullptr) fail("read from");
      roll_back();
      if (again || list.size() > 0) return list;
    }
  }

  /// What `sacctmgr show config` lists.
  [[nodiscard]] OwnedList<SettingPair> settings();
  /// Returns how many records it changed. Nothing is kept before a commit.
  [[nodiscard]] int modify(slurmdb_job_cond_t* condition, slurmdb_job_rec_t* change);
  /// Its success proves nothing: slurmdbd also reports success for a transaction that it lost.
  void commit();
  void roll_back();
  void close();

  /// Whether this slurmdbd is of a release that exits when two transactions meet on one record.
  [[nodiscard]] bool conflicts_are_fatal();
  /// Remembered until an id turns up that is not among them.
  [[nodiscard]] const TresNames& tres_names(std::string_view tres);
  [[nodiscard]] const std::string& qos_name(unsigned id);
  /// For a record without an association, where slurmdbd gives no name.
  [[nodiscard]] const std::string& user_name(unsigned uid);

 private:
  void* handle();
  [[noreturn]] void fail(std::string_view action);

  void* handle_ = nullptr;
  /// Forgotten with the connection, since slurmdbd may come back upgraded.
  std::optional<bool> conflicts_are_fatal_;
  TresNames tres_names_;
  std::map<unsigned, std::string> qos_names_;
  std::map<unsigned, std::string> user_names_;
};

}  // namespace jobsum::slurm
