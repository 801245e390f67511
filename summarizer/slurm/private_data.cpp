#include "private_data.hpp"

#include <unistd.h>

#include "controller.hpp"
#include "jobsum/core/user.hpp"
#include "releases.hpp"

namespace jobsum::slurm {
namespace {

/// By slurmctld's own copy of the users, which decides, and which needs no slurmdbd.
bool controller_knows_as_operator(uid_t uid) {
  std::string name = user_name(uid);
  OwnedList<char> names;
  names.append(name.data());
  assoc_mgr_info_request_msg_t request{};
  request.flags = ASSOC_MGR_INFO_FLAG_USERS;
  request.user_list = names.get();
  assoc_mgr_info_msg_t* reply = nullptr;
  // It may refuse a user whom it does not know.
  if (slurm_load_assoc_mgr_info(&request, &reply) != SLURM_SUCCESS || reply == nullptr) return false;
  const std::unique_ptr<assoc_mgr_info_msg_t, void (*)(assoc_mgr_info_msg_t*)> owner(
      reply, slurm_free_assoc_mgr_info_msg);
  bool found = false;
  OwnedList<slurmdb_user_rec_t>::for_each_in(reply->user_list, [&](const slurmdb_user_rec_t& user) {
    found = found || (user.uid == uid && user.admin_level >= SLURMDB_ADMIN_OPERATOR);
  });
  return found;
}

}  // namespace

unsigned hidden_from_caller() {
  const uid_t uid = geteuid();
  if (uid == 0 || uid == slurm_conf.slurm_user_id) return 0;
  // The local slurm.conf was read once, and the setting may have changed since.
  const unsigned hidden =
      load_configuration()->private_data & (PRIVATE_DATA_JOBS | PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS);
  return hidden == 0 || controller_knows_as_operator(uid) ? 0 : hidden;
}

}  // namespace jobsum::slurm
