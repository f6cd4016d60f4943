#include "trace/names/words.h"

#include <array>
#include <cstring>

#include "abi/files.h"
#include "base/strings.h"

namespace readlat::trace {

std::string errno_name(int code) {
  constexpr int kFirstInternal = 512;
  constexpr std::array kInternal{
      "ERESTARTSYS",           "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
      "ERESTART_RESTARTBLOCK", "EPROBE_DEFER",   "EOPENSTALE",     "ENOPARAM"};
  if (code >= kFirstInternal && code - kFirstInternal < std::ssize(kInternal)) {
    return kInternal.at(code - kFirstInternal);
  }
  if (code == 524) return "ENOTSUPP";
  if (code == 529) return "EIOCBQUEUED";
  const char* name = strerrorname_np(code);
  return name != nullptr ? name : "E" + std::to_string(code);
}

const std::vector<std::string>& file_type_names() {
  static const std::vector<std::string> names{"reg", "dir",  "pipe",  "socket",
                                              "tty", "char", "block", "anon"};
  return names;
}

std::optional<std::string> file_type_name(unsigned type) {
  if (type == TYPE_NONE || type >= TYPE_COUNT) return std::nullopt;
  return file_type_names().at(type - 1);
}

}  // namespace readlat::trace
