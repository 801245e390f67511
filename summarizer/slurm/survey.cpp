#include "jobsum/slurm/survey.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <slurm/slurm_errno.h>

#include "comment_writer.hpp"
#include "controller.hpp"
#include "jobsum/core/descriptor.hpp"
#include "jobsum/core/js1.hpp"
#include "jobsum/slurm/accounting.hpp"
#include "releases.hpp"

namespace jobsum::slurm {
namespace {

DaemonSettings to_settings(const OwnedList<SettingPair>& pairs) {
  DaemonSettings settings;
  pairs.for_each([&](const SettingPair& pair) { settings[text_of(pair.name)] = text_of(pair.value); });
  return settings;
}

/// libslurm prints slurmdbd's answer to a write, which reads like an error even when it is the one hoped for.
class Quiet {
 public:
  Quiet() {
    dup2(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC), "open /dev/null").get(), STDERR_FILENO);
  }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() { dup2(saved_.get(), STDERR_FILENO); }

 private:
  Descriptor saved_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "keep standard error"};
};

bool should_work(const node_info_t& node) {
  const uint32_t base = node.node_state & NODE_STATE_BASE;
  const uint32_t off = NODE_STATE_DRAIN | NODE_STATE_NO_RESPOND | NODE_STATE_POWERED_DOWN |
                       NODE_STATE_POWERING_DOWN | NODE_STATE_POWERING_UP;
  return base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE && (node.node_state & off) == 0;
}

}  // namespace

std::string Controller::setting(const std::string& name) const {
  const auto found = settings.find(name);
  return found == settings.end() || found->second == "(null)" ? "" : found->second;
}

Controller survey_controller() {
  std::ignore = local_cluster();
  const auto reply = load_configuration();
  using Pairs = OwnedList<SettingPair>;
  Controller controller{
      text_of(reply->version),
      to_settings(Pairs(static_cast<Pairs::Handle>(slurm_ctl_conf_2_key_pairs(reply.get())))),
      {},
      {},
      {}};
  const NodeTable table;
  for (const node_info_t& node : table.nodes()) {
    if (node.name == nullptr) continue;
    controller.nodes.emplace_back(node.name);
    if (should_work(node)) {
      controller.slurmd_starts[node.name] = Time(Seconds(node.slurmd_start_time));
    } else {
      controller.resting_nodes.emplace(node.name);
    }
  }
  return controller;
}

DaemonSettings survey_slurmdbd() {
  std::ignore = local_cluster();
  DaemonSettings settings = to_settings(Connection().settings());
  if (!kSlurmdbdTellsPrivacy) settings.erase("PrivateData");
  return settings;
}

bool may_write_comments(const std::string& cluster) {
  Run nothing;
  nothing.cluster = cluster;
  nothing.id = 1;
  nothing.state = State::completed;
  nothing.end = Time(1s);
  try {
    const Quiet quiet;
    Connection connection;
    std::ignore = modify_comment(connection, nothing, std::string(js1::kNone));
    return true;
  } catch (const AccessDenied&) {
    return false;
  }
}

bool is_operator(const std::string& user) {
  std::string name = user;
  OwnedList<char> names;
  names.append(name.data());
  slurmdb_assoc_cond_t associations{};
  associations.user_list = names.get();
  slurmdb_user_cond_t condition{};
  condition.assoc_cond = &associations;
  bool found = false;
  Connection()
      .get<slurmdb_user_rec_t>(slurmdb_users_get, &condition)
      .for_each([&](const slurmdb_user_rec_t& record) {
        found = found || record.admin_level >= SLURMDB_ADMIN_OPERATOR;
      });
  return found;
}

std::string plugin_release(const std::filesystem::path& file) {
  const std::unique_ptr<void, int (*)(void*)> plugin(dlopen(file.c_str(), RTLD_LAZY), dlclose);
  const auto* number = plugin ? static_cast<const uint32_t*>(dlsym(plugin.get(), "plugin_version")) : nullptr;
  if (number == nullptr)
    throw Error(fmt::format("cannot load {}", text_of(dlerror())), Hint{"build and install jobsum again"});
  return release_text(*number);
}

}  // namespace jobsum::slurm
