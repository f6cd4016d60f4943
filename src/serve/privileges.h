#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace readlat::serve {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
};

/// The account of that name. With no name: nobody for root, and nothing for anyone else.
std::optional<Account> choose_account(const std::optional<std::string>& name);

/// What the server still has to do once it listens.
struct Duties {
  /// Pass signals on to a command of the former user.
  bool signals_child = false;
  /// Read the files of container runtimes, which only their owners may.
  bool names_containers = false;
};

/// Becomes `account`, and gives up for good every capability that reading the maps and `duties` can
/// do without. Capabilities belong to a thread, so no other thread may be running.
/// It returns words for what is left: "as nobody, with no capabilities".
std::string drop_privileges(const std::optional<Account>& account, const Duties& duties);

}  // namespace readlat::serve
