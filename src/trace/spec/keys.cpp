#include "trace/spec/keys.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <array>
#include <cstring>

#include "base/escape.h"
#include "base/units.h"
#include "kernel/selection.h"

namespace readlat::trace {
namespace {

/// Longer than any task's name, so that none can pass for an interrupt.
constexpr std::array<const char*, CONTEXT_COUNT> kContextNames{
    "", "(software interrupt)", "(hardware interrupt)", "(non-maskable interrupt)",
    "(unknown submitter)"};

template <class T>
model::KeyValue or_nothing(const std::optional<T>& value) {
  return value ? model::KeyValue(*value) : model::KeyValue();
}

/// As bpftrace labels a log2 bucket.
std::optional<std::string> size_name(unsigned field) {
  if (field == 0) return std::nullopt;
  const unsigned bits = field - 1;
  if (bits < 2) return fmt::format("[{}]", bits);
  return fmt::format("[{}, {})", format_power_of_two(1ULL << (bits - 1)),
                     bits < 64 ? format_power_of_two(1ULL << bits) : "...");
}

std::optional<std::string> operation_name(unsigned field) {
  // The numbers of the others differ between kernels.
  constexpr std::array kNames{"read",         "write", "flush", "discard", "",
                              "secure_erase", "",      "",      "",        "write_zeroes"};
  if (field == 0) return std::nullopt;
  const unsigned number = field - 1;
  if (number < kNames.size() && *kNames.at(number) != '\0') return kNames.at(number);
  return fmt::format("op {}", number);
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return escape_controls(names.nodename);
}

}  // namespace

std::string comm_of(const row_key& key) {
  if (key.context != IN_TASK) return kContextNames.at(key.context);
  const auto* bytes = reinterpret_cast<const char*>(key.comm);
  return escape_name({bytes, strnlen(bytes, sizeof key.comm)});
}

const std::vector<std::string>& key_names() {
  static const std::vector<std::string> names{"comm",   "pid",  "tid", "cpu",      "errno",
                                              "cgroup", "file", "fs",  "filetype", "size",
                                              "device", "op",   "host"};
  return names;
}

unsigned key_bits(const std::vector<Key>& keys) {
  unsigned bits = 0;
  for (const Key key : keys) bits |= 1U << static_cast<unsigned>(key);
  static_assert(1U << static_cast<unsigned>(Key::kFs) == BY_FS);
  return bits;
}

uint64_t detail_mask(const std::vector<Key>& keys) {
  uint64_t mask = 0;
  for (const Key key : keys) {
    if (key == Key::kSize) mask |= 0xffULL << DETAIL_SIZE;
    if (key == Key::kFiletype) mask |= 0xfULL << DETAIL_TYPE;
    if (key == Key::kOp) mask |= 0xffULL << DETAIL_OP;
    if (key == Key::kFs || key == Key::kDevice) mask |= ~0ULL << DETAIL_PLACE;
  }
  return mask;
}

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

KeyNames::KeyNames(std::vector<Key> keys)
    : keys_(std::move(keys)), in_pid_namespace_(kernel::own_pid_namespace() != 0) {
  if (std::ranges::find(keys_, Key::kCgroup) != keys_.end()) cgroups_.emplace();
}

std::vector<std::string> KeyNames::titles() const {
  std::vector<std::string> titles;
  titles.reserve(keys_.size());
  for (const Key part : keys_) titles.push_back(key_names().at(static_cast<size_t>(part)));
  return titles;
}

std::vector<model::KeyValue> KeyNames::values(const row_key& key) {
  std::vector<model::KeyValue> values;
  values.reserve(keys_.size());
  for (const Key part : keys_) values.push_back(value(part, key));
  return values;
}

std::optional<int64_t> KeyNames::id(const row_key& key, uint32_t number) const {
  // 0 is the idle task, except in a PID namespace, where it is every task outside.
  if (key.context != IN_TASK || (number == 0 && in_pid_namespace_)) return std::nullopt;
  return number;
}

model::KeyValue KeyNames::value(Key part, const row_key& key) {
  switch (part) {
    case Key::kComm:
      return comm_of(key);
    case Key::kPid:
      return or_nothing(id(key, key.pid));
    case Key::kTid:
      return or_nothing(id(key, key.tid));
    case Key::kCpu:
      return int64_t{key.cpu};
    case Key::kErrno:
      if (key.error == ERROR_UNKNOWN) return {};
      return key.error == 0 ? "OK" : errno_name(key.error);
    case Key::kCgroup:
      if (key.cgroup == 0) return {};
      return escape_name(cgroups_->path(key.cgroup));
    case Key::kFile:
      return or_nothing(files_.file(key.file));
    case Key::kFs:
      return or_nothing(files_.mount(key.detail >> DETAIL_PLACE));
    case Key::kFiletype:
      return or_nothing(file_type_name(key.detail >> DETAIL_TYPE & 0xf));
    case Key::kSize:
      return or_nothing(size_name(key.detail >> DETAIL_SIZE & 0xff));
    case Key::kDevice:
      return or_nothing(files_.device(key.detail >> DETAIL_PLACE));
    case Key::kOp:
      return or_nothing(operation_name(key.detail >> DETAIL_OP & 0xff));
    case Key::kHost:
      return host_name();
  }
  return {};
}

}  // namespace readlat::trace
