#include "trace/read/key_names.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <array>
#include <cstring>

#include "base/escape.h"
#include "base/units.h"
#include "kernel/selection.h"
#include "trace/names/words.h"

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
std::optional<std::string> size_name(uint64_t field) {
  if (field == 0) return std::nullopt;
  const uint64_t bits = field - 1;
  if (bits < 2) return fmt::format("[{}]", bits);
  return fmt::format("[{}, {})", format_power_of_two(1ULL << (bits - 1)),
                     bits < 64 ? format_power_of_two(1ULL << bits) : "...");
}

std::optional<std::string> operation_name(uint64_t field) {
  // The numbers of the others differ between kernels.
  constexpr std::array kNames{"read",         "write", "flush", "discard", "",
                              "secure_erase", "",      "",      "",        "write_zeroes"};
  if (field == 0) return std::nullopt;
  const uint64_t number = field - 1;
  if (number < kNames.size() && *kNames.at(number) != '\0') return kNames.at(number);
  return fmt::format("op {}", number);
}

std::string host_name() {
  utsname names{};
  uname(&names);
  return escape_controls(names.nodename);
}

}  // namespace

std::string comm_of(const __u64* words, uint64_t context) {
  if (context != IN_TASK) return kContextNames.at(context);
  const auto* bytes = reinterpret_cast<const char*>(words);
  return escape_name({bytes, strnlen(bytes, sizeof(task_keys::comm))});
}

KeyNames::KeyNames(std::vector<Key> keys)
    : keys_(std::move(keys)), in_pid_namespace_(kernel::own_pid_namespace() != 0) {
  for (const Key part : keys_) {
    by_ |= FEATURE(part);
    if (kKeys[part].format == AS_CGROUP) cgroups_.emplace();
  }
}

std::vector<std::string> KeyNames::titles() const {
  std::vector<std::string> titles;
  titles.reserve(keys_.size());
  for (const Key part : keys_) titles.emplace_back(kKeys[part].name);
  return titles;
}

std::vector<model::KeyValue> KeyNames::values(const row_key& key) {
  std::vector<model::KeyValue> values;
  values.reserve(keys_.size());
  for (const Key part : keys_) values.push_back(value(part, key));
  return values;
}

std::map<std::string, model::KeyValue> KeyNames::known_values(const row_key& key) {
  std::map<std::string, model::KeyValue> values;
  for (const Key part : keys_) {
    if ((FEATURE(part) & CALL_KEYS) == 0 || key.words[first_word(part, by_)] != KEY_UNKNOWN)
      values[kKeys[part].name] = value(part, key);
  }
  return values;
}

std::optional<int64_t> KeyNames::id(uint64_t number, uint64_t context) const {
  // 0 is the idle task, except in a PID namespace, where it is every task outside.
  if (context != IN_TASK || (number == 0 && in_pid_namespace_)) return std::nullopt;
  return number;
}

model::KeyValue KeyNames::value(Key part, const row_key& key) {
  const __u64* words = key.words + first_word(part, by_);
  const uint64_t word = kKeys[part].words == 0 ? 0 : *words;
  switch (kKeys[part].format) {
    case AS_NUMBER:
      // An interrupt belongs to no task.
      if ((FEATURE(part) & TASK_KEYS) != 0 && key.context != IN_TASK) return {};
      return static_cast<int64_t>(word);
    case AS_COMM:
      return comm_of(words, key.context);
    case AS_TASK_ID:
      return or_nothing(id(word, key.context));
    case AS_ERRNO:
      if (word == ERROR_UNKNOWN) return {};
      return word == 0 ? "OK" : errno_name(static_cast<int>(word));
    case AS_CGROUP:
      if (word == 0) return {};
      return escape_name(cgroups_->path(word));
    case AS_PATH:
      return or_nothing(files_.file(word));
    case AS_MOUNT:
      return or_nothing(files_.mount(word));
    case AS_FILE_TYPE:
      return or_nothing(file_type_name(static_cast<unsigned>(word)));
    case AS_SIZE_RANGE:
      return or_nothing(size_name(word));
    case AS_DISK:
      return or_nothing(files_.device(word));
    case AS_DISK_OP:
      return or_nothing(operation_name(word));
    case AS_HOST:
      return host_name();
  }
  return {};
}

}  // namespace readlat::trace
