#include "serve/privileges.h"

#include <fmt/core.h>
#include <grp.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "base/error.h"
#include "base/process.h"
#include "base/strings.h"

namespace readlat::serve {
namespace {

using Capabilities = uint64_t;

struct Capability {
  int number;
  const char* name;

  Capabilities bit() const { return Capabilities{1} << number; }
};

void set_capabilities(Capabilities permitted, Capabilities effective) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> words{};
  for (size_t i = 0; i < words.size(); ++i) {
    words.at(i).permitted = static_cast<uint32_t>(permitted >> (32 * i));
    words.at(i).effective = static_cast<uint32_t>(effective >> (32 * i));
  }
  if (syscall(SYS_capset, &header, words.data()) != 0) throw os_error("cannot drop capabilities");
}

/// Older kernels apply kernel.unprivileged_bpf_disabled to every command, even on an open map.
bool may_look_up_maps() {
  bpf_attr no_map{};
  no_map.map_fd = UINT32_MAX;
  return syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &no_map, sizeof no_map) == 0 || errno != EPERM;
}

void become(const Account& account) {
  if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) != 0 || setgroups(0, nullptr) != 0 ||
      setresgid(account.gid, account.gid, account.gid) != 0 ||
      setresuid(account.uid, account.uid, account.uid) != 0) {
    const int code = errno;
    throw os_error(
        "cannot become the user " + account.name, code,
        "That takes CAP_SETUID and CAP_SETGID. To stay who you are, name yourself with --user.");
  }
}

std::string own_name() {
  const passwd* entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_name : fmt::format("user {}", geteuid());
}

}  // namespace

std::optional<Account> choose_account(const std::optional<std::string>& name) {
  if (!name && geteuid() != 0) return std::nullopt;
  const std::string wanted = name.value_or("nobody");
  if (const passwd* entry = getpwnam(wanted.c_str())) {
    return Account{wanted, entry->pw_uid, entry->pw_gid};
  }
  throw Error(fmt::format("there is no user '{}' to serve as", wanted), "Name one with --user.");
}

std::string drop_privileges(const std::optional<Account>& account, const Duties& duties) {
  const bool changes_user = account && account->uid != geteuid();
  const Capability for_maps = has_capability(CAP_BPF) ? Capability{CAP_BPF, "CAP_BPF"}
                                                      : Capability{CAP_SYS_ADMIN, "CAP_SYS_ADMIN"};
  std::vector<Capability> kept;
  if (changes_user && duties.signals_child && has_capability(CAP_KILL))
    kept.push_back({CAP_KILL, "CAP_KILL"});
  if (duties.names_containers && has_capability(CAP_DAC_READ_SEARCH))
    kept.push_back({CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH"});
  const auto all_kept = [&kept] {
    Capabilities set = 0;
    for (const auto& capability : kept) set |= capability.bit();
    return set;
  };

  if (changes_user) become(*account);
  set_capabilities(all_kept() | for_maps.bit(), 0);
  if (!may_look_up_maps()) kept.push_back(for_maps);
  set_capabilities(all_kept(), all_kept());
  // Another process of the same user must not get at the maps and the probes through ptrace.
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0) {
    throw os_error("cannot drop privileges");
  }

  std::vector<std::string> names;
  names.reserve(kept.size());
  for (const auto& capability : kept) names.emplace_back(capability.name);
  return fmt::format("as {}, with {}", account ? account->name : own_name(),
                     names.empty() ? "no capabilities" : "only " + join_words(names));
}

}  // namespace readlat::serve
