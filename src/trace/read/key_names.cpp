#include "trace/read/key_names.h"

#include <sys/utsname.h>

#include <array>
#include <cstring>

#include "base/escape.h"
#include "kernel/selection.h"
#include "trace/names/words.h"
#include "trace/sources/skeleton.h"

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

bool is_known(uint64_t word) {
  return word != KEY_UNKNOWN && word != KEY_GIVEN_UP;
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

KeyNames::KeyNames(const Request& request)
    : keys_(request.by),
      by_(request.key_mask()),
      chosen_(request.tasks.containers),
      in_pid_namespace_(kernel::own_pid_namespace() != 0) {
  for (const Key part : keys_) {
    titles_.push_back(request.title_of(part));
    if (kKeys[part].format == AS_CGROUP) cgroups_.emplace();
  }
  if (request.keyed_by_container()) containers_.emplace(request);
}

void KeyNames::open(const Plan& plan, const Engine& engine) {
  files_ = FileNames({engine.map_fd(&Maps::texts), engine.map_fd(&Maps::kept_texts)});
  values_.emplace(plan, engine);
  if (containers_) containers_->share(engine.container_numbers());
  probes_programs_ = plan.has_uprobes();
}

std::vector<std::string> KeyNames::take_news() {
  if (!chosen_) return containers_ ? containers_->take_news() : std::vector<std::string>();
  return chosen_->take_news(
      probes_programs_ ? "its programs are traced only if they are the very files that "
                         "were probed at the start, as on overlay storage those of one image are"
                       : "it is traced from the moment that readlat saw it");
}

void KeyNames::name_row(const row_key& key, model::RowId& id) {
  for (const Key part : keys_) id.key.push_back(value(part, key));
  id.normalize(keys_.size());
}

std::map<std::string, model::KeyValue> KeyNames::known_values(const row_key& key) {
  std::map<std::string, model::KeyValue> values;
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Key part = keys_[i];
    if ((FEATURE(part) & CALL_KEYS) == 0 || is_known(key.words[first_word(part, by_)]))
      values[titles_[i]] = value(part, key);
  }
  return values;
}

std::vector<model::KeyValue> KeyNames::key_so_far(const task_keys& task, unsigned cpu,
                                                  uint64_t file) {
  row_key key{.context = static_cast<__u32>(task.context)};
  std::ranges::fill(key.words, KEY_UNKNOWN);
  const auto put = [&](Key part, std::span<const __u64> words) {
    if ((by_ & FEATURE(part)) != 0) std::ranges::copy(words, key.words + first_word(part, by_));
  };
#define PUT_KEY(NAME, name, ...) put(BY_##NAME, task.name);
  KEYS(PUT_KEY, PUT_KEY, SKIP, SKIP)
  put(BY_CPU, std::array<__u64, 1>{cpu});
  put(BY_FILE, std::array<__u64, 1>{file});
  std::vector<model::KeyValue> values;
  for (const Key part : keys_) {
    const Key source = source_of(part);
    const bool known = kKeys[source].words == 0 || is_known(key.words[first_word(source, by_)]);
    values.push_back(known ? value(part, key) : model::KeyValue());
  }
  return values;
}

std::optional<int64_t> KeyNames::id(uint64_t number, uint64_t context) const {
  // 0 is the idle task, except in a PID namespace, where it is every task outside.
  if (context != IN_TASK || number == NO_VALUE || (number == 0 && in_pid_namespace_))
    return std::nullopt;
  return number;
}

model::KeyValue KeyNames::value(Key part, const row_key& key) {
  const Key source = source_of(part);
  const __u64* words = key.words + first_word(source, by_);
  const uint64_t word = kKeys[source].words == 0 ? 0 : *words;
  if (word == KEY_GIVEN_UP) return model::GivenUp();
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
    case AS_CONTAINER:
      if (word == 0) return {};
      return containers_->label(word).container;
    case AS_POD:
      if (word == 0) return {};
      return or_nothing(containers_->label(word).pod);
    case AS_PATH:
      return or_nothing(files_.file(word));
    case AS_MOUNT:
      return or_nothing(files_.mount(word));
    case AS_FILE_TYPE:
      return or_nothing(file_type_name(static_cast<unsigned>(word)));
    case AS_SIZE_RANGE:
      return word == 0 ? model::KeyValue() : log2_name(word);
    case AS_DISK:
      return or_nothing(files_.device(word));
    case AS_VALUE:
      return values().key_name(part, key.target, word);
    case AS_LOCK:
      return word == 0 ? model::KeyValue() : or_nothing(lock_name_(word));
    case AS_HOST:
      return host_name();
  }
  return {};
}

}  // namespace readlat::trace
