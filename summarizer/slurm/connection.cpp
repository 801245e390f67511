#include "connection.hpp"

#include <fmt/format.h>
#include <slurm/slurm_errno.h>

#include <mutex>

#include "jobsum/core/text.hpp"
#include "jobsum/core/user.hpp"

namespace jobsum::slurm {

void* Connection::handle() {
  if (handle_ == nullptr) {
    static std::mutex opening;  // libslurm loads its plugins on the first connection.
    const std::lock_guard lock(opening);
    uint16_t flags = 0;
    errno = 0;
    handle_ = slurmdb_connection_get(&flags);
    // It returns a handle even when slurmdbd is down.
    if (errno != 0 || handle_ == nullptr) fail("connect to");
  }
  errno = 0;
  return handle_;
}

void Connection::close() {
  if (handle_ != nullptr) slurmdb_connection_close(&handle_);
  handle_ = nullptr;
  conflicts_are_fatal_.reset();
}

void Connection::fail(std::string_view action) {
  const int number = errno;
  if (kLeaksClosedConnections && number == ESLURM_ACCESS_DENIED) {
    errno = 0;
    roll_back();  // slurmdbd hangs up after a refusal, and this makes libslurm connect again.
  }
  close();
  const std::string cause = fmt::format("cannot {} slurmdbd: {}", action,
                                        number == 0 ? "it gave no answer" : slurm_strerror(number));
  if (number == ESLURM_ACCESS_DENIED) {
    throw AccessDenied(cause, Hint{"run this as root, as SlurmUser, or as a user with AdminLevel=Operator"});
  }
  throw Outage(cause, Hint{number == ESLURM_DB_QUERY_TOO_WIDE
                               ? "ask for a shorter time than slurmdbd's MaxQueryTimeRange"
                               : "check that slurmdbd and its database run, for instance with `sacct -X`"});
}

OwnedList<SettingPair> Connection::settings() {
  return get<SettingPair>([](void* handle, void*) { return slurmdbd_settings(handle); },
                          static_cast<void*>(nullptr));
}

bool Connection::conflicts_are_fatal() {
  if (!conflicts_are_fatal_) {
    std::string version;
    settings().for_each([&](const SettingPair& pair) {
      if (text_of(pair.name) == "SLURMDBD_VERSION") version = text_of(pair.value);
    });
    conflicts_are_fatal_ = version.empty() || version >= "26.05";
  }
  return *conflicts_are_fatal_;
}

int Connection::modify(slurmdb_job_cond_t* condition, slurmdb_job_rec_t* change) {
  const OwnedList<char> changed(slurmdb_job_modify(handle(), condition, change));
  // For no match, 22.05 returns an empty list and later releases this error.
  if (changed.get() == nullptr && errno != SLURM_NO_CHANGE_IN_DATA) fail("write to");
  return changed.size();
}

void Connection::commit() {
  if (slurmdb_connection_commit(handle(), true) != SLURM_SUCCESS) fail("commit to");
}

void Connection::roll_back() {
  // Closing the connection is as good as a rollback.
  if (handle_ != nullptr && slurmdb_connection_commit(handle_, false) != SLURM_SUCCESS) close();
}

const TresNames& Connection::tres_names(std::string_view tres) {
  std::vector<unsigned> unknown;
  for (const std::string_view item : split(tres, ",")) {
    const auto id = parse_number<unsigned>(item.substr(0, item.find('=')));
    if (id && !tres_names_.contains(*id)) unknown.push_back(*id);
  }
  if (unknown.empty()) return tres_names_;
  slurmdb_tres_cond_t all{};
  slurmdb_init_tres_cond(&all, false);
  all.with_deleted = 1;
  get<slurmdb_tres_rec_t>(slurmdb_tres_get, &all).for_each([&](const slurmdb_tres_rec_t& record) {
    const bool named = record.name != nullptr && *record.name != '\0';
    tres_names_[record.id] = named ? fmt::format("{}/{}", record.type, record.name) : record.type;
  });
  for (const unsigned id : unknown) tres_names_.try_emplace(id);
  return tres_names_;
}

const std::string& Connection::user_name(unsigned uid) {
  std::string& name = user_names_[uid];
  if (name.empty()) name = jobsum::user_name(uid);
  return name;
}

const std::string& Connection::qos_name(unsigned id) {
  if (id != 0 && !qos_names_.contains(id)) {
    slurmdb_qos_cond_t all = every_qos();
    get<slurmdb_qos_rec_t>(slurmdb_qos_get, &all).for_each([&](const slurmdb_qos_rec_t& record) {
      if (record.name != nullptr) qos_names_[record.id] = record.name;
    });
  }
  return qos_names_[id];
}

}  // namespace jobsum::slurm
