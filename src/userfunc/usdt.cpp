#include "userfunc/usdt.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/shell_word.h"
#include "base/strings.h"
#include "userfunc/advice.h"
#include "userfunc/locate.h"
#include "userfunc/program.h"
#include "userfunc/replaced.h"

namespace readlat::userfunc {
namespace {

struct UsdtName {
  std::string file;
  std::string provider = "*";
  std::string name;
};

/// A probe's source, and so its manual, writes query-start for what the note has as query__start.
std::string with_underscores(std::string_view name) {
  return replaced(std::string(name), "-", "__");
}

UsdtName parse_usdt_name(const std::string& spec, bool in_listing) {
  const auto parts = split(spec, ':');
  if (parts.size() > 3 || (!in_listing && (parts.size() < 2 || parts.back().empty()))) {
    throw usage_error(fmt::format("'usdt:{}' is not usdt:FILE:NAME or usdt:FILE:PROVIDER:NAME",
                                  escape_name(spec)),
                      "FILE may be empty with -p or a command, as in usdt::query__start.");
  }
  UsdtName wanted{.file = std::string(parts[0])};
  if (parts.size() > 1) wanted.name = parts.back();
  if (parts.size() == 3 && !parts[1].empty()) wanted.provider = parts[1];
  if (in_listing && !is_glob(wanted.name)) wanted.name = '*' + wanted.name + '*';
  return wanted;
}

bool is_wanted(const UsdtName& wanted, const UsdtNote& note) {
  return glob_matches(wanted.provider, note.provider) &&
         (glob_matches(wanted.name, note.name) ||
          glob_matches(with_underscores(wanted.name), note.name));
}

class UsdtFinder {
 public:
  UsdtFinder(const Query& query, bool in_listing, std::vector<std::string>& notices)
      : query_(query), wanted_(parse_usdt_name(query.spec, in_listing)), notices_(notices) {
    add(wanted_.file);
    if (wanted_.file.empty() && (in_listing || sites_.empty())) add_libraries();
    if (sites_.empty()) throw nothing_found();
  }

  std::vector<UsdtSite> take() && { return std::move(sites_); }

 private:
  void add(const std::string& file) {
    for (const auto& target : locate(file, query_, notices_)) {
      const auto is_same = [&](const auto& other) {
        return is_same_file(other->fd.get(), target.file->fd.get());
      };
      if (std::ranges::any_of(files_, is_same)) continue;
      files_.push_back(target.file);
      require_native(target);
      auto notes = read_usdt_notes(target.elf->image());
      if (notes.damaged) {
        throw Error(
            fmt::format("the USDT notes of {} are damaged", target.file->path),
            "readelf -n shows them. Install the file again, or use its functions as points.");
      }
      std::set<uint64_t> seen;
      for (auto& note : notes.sites) {
        known_.insert(note.name);
        // Functions that a linker has folded into one keep a note each.
        if (is_wanted(wanted_, note) && seen.insert(note.address).second)
          sites_.push_back({std::move(note), target.file, target.elf});
      }
    }
  }

  void add_libraries() {
    std::set<std::string> paths;
    for (const auto& program : programs_of(query_.pids, query_.command)) {
      for (const auto& file : program.files) {
        for (const auto& note : read_usdt_notes(file->image()).sites) {
          known_.insert(note.name);
          if (is_wanted(wanted_, note)) paths.insert(file->root() + file->path());
        }
      }
    }
    for (const auto& path : paths) add(path);
  }

  Error nothing_found() const {
    const auto where = files_.front()->path + (wanted_.file.empty() ? " and its libraries" : "");
    if (known_.empty()) {
      return Error(fmt::format("there are no USDT probes in {}", where),
                   "A program has them only if it was built with them, as by --enable-dtrace. "
                   "Without them, its functions can be points: func:FILE:SYMBOL.");
    }
    const auto near = escape_name(suggest(wanted_.name, {known_.begin(), known_.end()}));
    const auto list = !query_.containers.empty()
                          ? query_.container_options + ' ' + shell_word(wanted_.file + ':')
                      : query_.pids.empty() ? shell_word(files_.front()->path)
                                            : fmt::format("-p {}", query_.pids.front());
    const auto name = query_.spec.substr(std::min(wanted_.file.size() + 1, query_.spec.size()));
    return Error(fmt::format("there is no USDT probe '{}' in {}", escape_name(name), where),
                 fmt::format("{}{}readlat list usdt {} shows them all.", near,
                             near.empty() ? "" : " ", list));
  }

  const Query& query_;
  UsdtName wanted_;
  std::vector<std::string>& notices_;
  std::vector<std::shared_ptr<const File>> files_;
  std::set<std::string> known_;
  std::vector<UsdtSite> sites_;
};

}  // namespace

std::vector<UsdtSite> find_usdt(const Query& query, std::vector<std::string>& notices) {
  auto sites = UsdtFinder(query, false, notices).take();
  std::set<std::string> providers;
  for (const auto& [note, file, elf] : sites) {
    providers.insert(escape_name(note.provider));
    if (note.damage.empty()) continue;
    throw Error(
        fmt::format("cannot probe {} at {:#x} of {}: {}", escape_name(note.name), note.address,
                    file->path, note.damage),
        "readelf -n shows the note. Install the file again, or use its functions as points.");
  }
  if (providers.size() > 1 && std::ranges::count(query.spec, ':') == 1 && !is_glob(query.spec)) {
    throw usage_error(fmt::format("the providers {} each have a probe '{}'",
                                  join_words({providers.begin(), providers.end()}),
                                  escape_name(sites.front().note.name)),
                      "Name one, as in usdt:FILE:PROVIDER:NAME, or put * for all.");
  }
  return sites;
}

std::vector<UsdtSite> list_usdt(const Query& query, std::vector<std::string>& notices) {
  return UsdtFinder(query, true, notices).take();
}

}  // namespace readlat::userfunc
