#include "releases.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <cerrno>

#include "jobsum/core/sluid.hpp"
#include "jobsum/slurm/survey.hpp"

// libslurm's slurmdbd plugin calls this to word an error, but libslurm does not export it. Without a
// definition here the process dies with "symbol lookup error" when slurmdbd goes away.
extern "C" const char* slurmdbd_msg_type_2_str(int /*type*/, int /*as_enum*/) { return "request"; }

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
// Likewise for its TLS plugin, when it closes a connection and when it logs.
extern "C" int wait_fd_readable(int descriptor, int seconds) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, seconds * 1000) > 0 && (watched.revents & (POLLIN | POLLHUP)) != 0 ? 0 : -1;
}
extern "C" const char* conn_mode_to_str(int /*mode*/) { return "client"; }
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
// Likewise, though slurmdb.h declares this one.
extern "C" void slurm_xfree_ptr(void* memory);
extern "C" void slurmdbd_free_conf(slurmdbd_conf_t* conf) {
  if (conf == nullptr) return;
  for (char* text : {conf->archive_dir, conf->archive_script, conf->dbd_addr, conf->dbd_backup,
                     conf->dbd_host, conf->default_qos, conf->log_file, conf->parameters, conf->pid_file,
                     conf->storage_loc, conf->storage_pass_script, conf->storage_user})
    slurm_xfree_ptr(text);
  slurm_xfree_ptr(conf);
}
#endif

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 5, 0)
// Before 24.05 both sides send a message's length and its body as two writes on a socket with Nagle's
// algorithm, so each call waits 88 ms for two delayed ACKs. libslurm hides its socket, and the kernel
// forgets TCP_QUICKACK, so this takes the place of read() and tunes the socket that a length came from.
extern "C" ssize_t read_and_acknowledge(int descriptor, void* buffer, size_t size) __asm__("read");
extern "C" ssize_t read_and_acknowledge(int descriptor, void* buffer, size_t size) {
  const iovec piece{buffer, size};
  const ssize_t received = readv(descriptor, &piece, 1);
  if (size == sizeof(uint32_t) && received > 0) {
    const int saved = errno;
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(descriptor, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    errno = saved;
  }
  return received;
}

// And libslurm aborts if its connection is both readable and hung up, as when slurmdbd dies while one is
// being opened. This takes the place of poll() and calls it only readable: the read then tells the rest.
extern "C" int poll_without_abort(pollfd* watched, nfds_t count, int milliseconds) __asm__("poll");
extern "C" int poll_without_abort(pollfd* watched, nfds_t count, int milliseconds) {
  const timespec patience{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  const int ready = ppoll(watched, count, milliseconds < 0 ? nullptr : &patience, nullptr);
  if (ready == 1 && count == 1 && watched->revents == (POLLIN | POLLHUP)) watched->revents = POLLIN;
  return ready;
}
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
extern "C" const char* slurm_job_state_reason_string(job_state_reason reason);
#else
extern "C" const char* slurm_job_reason_string(job_state_reason reason);
#endif

namespace jobsum::slurm {

std::string release_text(uint32_t number) {
  return fmt::format("{}.{:02}.{}", SLURM_VERSION_MAJOR(number), SLURM_VERSION_MINOR(number),
                     SLURM_VERSION_MICRO(number));
}

std::string built_for_release() { return release_text(SLURM_VERSION_NUMBER); }

std::string sluid_of([[maybe_unused]] const slurmdb_job_rec_t& record) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
  if (record.sluid != 0) return sluid::to_text(record.sluid);
#endif
  return {};
}

std::string reason_of(const slurm_job_info_t& job) {
  const auto reason = static_cast<job_state_reason>(job.state_reason);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
  return slurm_job_state_reason_string(reason);
#else
  return slurm_job_reason_string(reason);
#endif
}

Allocation allocated_on(const node_info_t& node) {
  Allocation allocated;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
  allocated.cpus = node.alloc_cpus;
  allocated.memory_bytes = static_cast<double>(node.alloc_memory) * 0x1p20;
#else
  const auto get = [&](select_nodedata_type what, void* value) {
    return slurm_get_select_nodeinfo(node.select_nodeinfo, what, NODE_STATE_ALLOCATED, value) ==
           SLURM_SUCCESS;
  };
  if (uint16_t cpus = 0; get(SELECT_NODEDATA_SUBCNT, &cpus)) allocated.cpus = cpus;
  if (uint64_t mib = 0; get(SELECT_NODEDATA_MEM_ALLOC, &mib))
    allocated.memory_bytes = static_cast<double>(mib) * 0x1p20;
#endif
  return allocated;
}

slurmdb_qos_cond_t every_qos() {
  slurmdb_qos_cond_t condition{};
#ifdef QOS_COND_FLAG_WITH_DELETED
  condition.flags = QOS_COND_FLAG_WITH_DELETED;
#else
  condition.with_deleted = 1;
#endif
  return condition;
}

void free_configuration(slurm_conf_t* configuration) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
  slurm_free_conf(configuration);
#else
  slurm_free_ctl_conf(configuration);
#endif
}

OwnedList<SettingPair>::Handle slurmdbd_settings(void* connection) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
  slurmdbd_conf_t* settings = nullptr;
  if (slurmdb_config_get(connection, &settings) != SLURM_SUCCESS) return nullptr;
  const std::unique_ptr<slurmdbd_conf_t, void (*)(slurmdbd_conf_t*)> owner(settings, slurmdbd_free_conf);
  return slurmdb_config_get_keypairs(settings);
#else
  return slurmdb_config_get(connection);
#endif
}

}  // namespace jobsum::slurm
