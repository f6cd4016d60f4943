#include "trace/read/file_names.h"

#include <fmt/core.h>

#include <cstring>

#include "base/escape.h"
#include "base/strings.h"
#include "trace/names/disks.h"
#include "trace/names/words.h"

namespace readlat::trace {
namespace {

/// "8:16", from the kernel's own form of a device number.
std::string device_number(uint64_t device) {
  constexpr unsigned kMinorBits = 20;
  return fmt::format("{}:{}", device >> kMinorBits, device & ((1U << kMinorBits) - 1));
}

/// A path that a call has named may have "//" and "/./". ".." stays, since it may follow a link.
std::string without_idle_steps(std::string_view path) {
  std::string plain;
  for (const auto name : split(path, '/')) {
    if (!name.empty() && name != ".") plain.append("/").append(name);
  }
  return plain;
}

std::string path_of(const text_record& record) {
  std::string text(
      std::string_view(record.text, PATH_SIZE).substr(std::min<size_t>(record.start, PATH_SIZE)));
  if (record.device == 0) text = without_idle_steps(text);
  if (record.form == PATH_WHOLE) return text.empty() ? "/" : escape_name(text);
  if (record.form == PATH_CUT) return "..." + escape_name(text);
  return escape_name(text.substr(text.empty() ? 0 : 1));
}

}  // namespace

void FileNames::keep_at_most(size_t count) {
  if (names_.size() > count) *this = FileNames(texts_);
}

const std::string& FileNames::remember(uint64_t id, std::string name, const text_record& record) {
  // More than there can be keys: only a stream of slow calls gets here.
  constexpr size_t kMax = 250'000;
  keep_at_most(kMax);
  const Identity identity{record.device, record.inode};
  if (identity != Identity() && owners_.try_emplace(name, identity).first->second != identity) {
    name += fmt::format(" (device {}{})", device_number(record.device),
                        record.inode == 0 ? "" : fmt::format(", inode {}", record.inode));
  }
  return names_[id] = std::move(name);
}

std::optional<std::string> FileNames::file(uint64_t id) {
  if (id == 0) return std::nullopt;
  if (id == VALUE_UNREADABLE) return kUnreadable;
  if (id < TYPE_COUNT) return "(" + *file_type_name(static_cast<unsigned>(id)) + ")";
  if (const auto known = names_.find(id); known != names_.end()) return known->second;
  const auto record = texts_.find(id);
  if (!record) return names_[id] = fmt::format("(unnamed file {:x})", id & 0xffffffff);
  return remember(id, path_of(*record), *record);
}

std::optional<std::string> FileNames::mount(uint64_t id) {
  if (id == 0) return std::nullopt;
  if (const auto known = names_.find(id); known != names_.end()) return known->second;
  const auto record = texts_.find(id);
  if (!record) return names_[id] = fmt::format("(unnamed mount {:x})", id & 0xffffffff);
  auto name = escape_name({record->fs_type, strnlen(record->fs_type, sizeof record->fs_type)});
  if (record->form != PATH_UNLINKED) name += " " + path_of(*record);
  return remember(id, std::move(name), *record);
}

std::optional<std::string> FileNames::device(uint64_t disk) {
  if (disk == 0) return std::nullopt;
  const auto [entry, added] = disks_.try_emplace(disk);
  if (added) entry->second = escape_name(Disks().name(disk));
  return entry->second;
}

}  // namespace readlat::trace
