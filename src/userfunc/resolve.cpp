#include "userfunc/resolve.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "model/names.h"
#include "userfunc/entries.h"
#include "userfunc/loader.h"
#include "userfunc/match.h"

namespace readlat::userfunc {
namespace {

using model::escape_name;

Spec parse_spec(const std::string& text) {
  auto spec = split_spec(text);
  if (!spec) throw usage_error(fmt::format("'{}' is not FILE:SYMBOL", escape_name(text)));
  return *std::move(spec);
}

void require_traceable(const Located& target) {
  if (is_go(target.elf->image())) {
    throw Error(fmt::format("{} is a Go program: Go moves stacks, so a return probe would crash it",
                            target.file->path),
                "Time its system calls with --syscall, or profile it with 'readlat sample'.");
  }
  if (!is_native(target.elf->image())) {
    throw Error(fmt::format("{} is not 64-bit code for this processor", target.file->path));
  }
}

/// "libc", if that is the library from which `target` gets the function.
std::string provider_of(const Located& target, const std::string& symbol) {
  const auto paths = dependencies_of(target.elf->path()).paths;
  for (size_t i = 1; i < paths.size(); ++i) {
    auto image = symbols::ElfImage::from(symbols::open_regular_file(paths[i]));
    if (!image) continue;
    const symbols::SymbolTable table(*image, nullptr);
    if (std::ranges::count(table.functions(), symbol, &symbols::Symbol::name) == 0) continue;
    const auto file = paths[i].substr(paths[i].rfind('/') + 1);
    return escape_name(file.substr(0, file.find(".so")));
  }
  return "";
}

Error nothing_matches(const Located& target, const Spec& spec, bool family) {
  const auto symbol = model::escape_controls(spec.symbol);
  const auto cause = fmt::format("{} has no function {}'{}'", target.file->path,
                                 family ? "that matches " : "", symbol);
  if (const auto provider = family ? "" : provider_of(target, spec.symbol); !provider.empty()) {
    return Error(cause, fmt::format("It is in a library: use {}:{}.", provider, symbol));
  }
  const auto& table = target.elf->symbols();
  const bool stripped =
      std::ranges::count(table.functions(), STB_LOCAL, &symbols::Symbol::binding) == 0;
  auto remedy = family ? "" : suggest_function(table, spec.symbol);
  if (remedy.empty())
    remedy = fmt::format("See readlat list funcs '{}:*'.", escape_name(spec.file));
  remedy += " A function that was inlined cannot be traced.";
  if (stripped) remedy += " The file is stripped: install its debug file.";
  return Error(cause, remedy);
}

/// Aliases count once.
size_t count_functions(const Matches& matches) {
  std::set<uint64_t> addresses;
  for (const auto& [name, symbols] : matches.rows) addresses.insert(symbols[0]->address);
  return addresses.size();
}

/// The order in which rows claim code: of several aliases, the one that people know comes first.
std::vector<std::string> claiming_order(const Matches& matches) {
  std::vector<std::string> names;
  names.reserve(matches.rows.size());
  for (const auto& [name, symbols] : matches.rows) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    const auto* symbol = matches.rows.at(name)[0];
    return std::tuple(symbol->binding == STB_LOCAL, name.find_first_not_of('_'),
                      symbol->old_version, symbol);
  });
  return names;
}

/// Gathers the functions of each file, and one notice for all those that share a reason.
class Resolver {
 public:
  Resolver(const Query& query, const Spec& spec) : query_(query), spec_(spec) {}

  void add(const Located& target, const Matches& matches) {
    const Hazards hazards = find_hazards(target, query_);
    several_stacks_ |= !hazards.switching.empty();
    // A command inherits readlat's processor and environment, so its IFUNCs pick as readlat's did.
    std::vector<pid_t> witnesses;
    if (hazards.processes_known)
      witnesses = query_.pids.empty() ? std::vector{getpid()} : target.pids;
    Code code(*target.elf);
    CallGraph graph(code);
    BodyPlanner planner(code, graph, hazards, query_.returns);
    std::set<uint64_t> claimed;
    for (const auto& name : claiming_order(matches)) {
      const auto row = escape_name(spec_.file + ":" + name);
      auto [entries, remarks] = find_entries(code, graph, name, matches.rows.at(name), witnesses);
      if (entries.empty()) {
        refuse(row, {.refusal = "its code is picked at run time, from the vDSO or another file",
                     .remedy = "Trace its caller."});
      }
      std::erase_if(entries, [&](const Entry& one) { return !claimed.insert(one.address).second; });
      if (const auto others = sharers_of(code, name, entries); !others.empty()) {
        remarks.push_back("shares its code with " + join_words(others) + ", whose calls count too");
      }
      for (const auto& entry : entries) add_body(row, target, planner.plan(entry));
      if (entries.empty() || !functions_.contains(row)) continue;
      for (const auto& remark : remarks) notices_.push_back(row + " " + escape_name(remark));
    }
  }

  void finish(Resolution& result) && {
    if (functions_.empty()) throw Error(*first_refusal_);
    for (auto& [name, bodies] : functions_) result.functions.push_back({name, std::move(bodies)});
    result.several_stacks = several_stacks_;
    std::ranges::move(notices_, std::back_inserter(result.notices));
    for (const auto& [reason, rows] : refusals_) {
      std::set<std::string> names;
      for (const auto& row : rows)
        names.insert(functions_.contains(row) ? "one form of " + row : row);
      result.notices.push_back(fmt::format("left out {}: {}", some_of(names, SIZE_MAX), reason));
    }
    for (const auto& [text, rows] : shared_notices_) {
      result.notices.push_back(fmt::format("{}: {}", some_of(rows, 3), text));
    }
  }

 private:
  static std::string some_of(const std::set<std::string>& rows, size_t most) {
    std::vector<std::string> names(rows.begin(), rows.end());
    if (names.size() - 1 > most) {
      names.resize(most);
      names.push_back(fmt::format("{} more", rows.size() - most));
    }
    return join_words(names);
  }

  void refuse(const std::string& row, const BodyPlan& plan) {
    if (!first_refusal_) {
      first_refusal_.emplace(fmt::format("cannot trace {}: {}", row, plan.refusal), plan.remedy);
    }
    refusals_[plan.refusal].insert(row);
  }

  void add_body(const std::string& row, const Located& target, BodyPlan plan) {
    if (!plan.refusal.empty()) return refuse(row, plan);
    for (const auto& text : plan.notices) shared_notices_[text].insert(row);
    several_stacks_ |= plan.switches;
    plan.body.file = target.file;
    functions_[row].push_back(std::move(plan.body));
  }

  const Query& query_;
  const Spec& spec_;
  std::map<std::string, std::vector<Body>> functions_;
  bool several_stacks_ = false;
  std::vector<std::string> notices_;
  /// From a text to the rows that it is about.
  std::map<std::string, std::set<std::string>> refusals_, shared_notices_;
  std::optional<Error> first_refusal_;
};

}  // namespace

bool is_user_spec(std::string_view spec) {
  return split_spec(spec).has_value();
}

Resolution resolve(const Query& query) {
  const Spec spec = parse_spec(query.spec);
  if (spec.symbol.empty()) {
    throw usage_error(fmt::format("'{}' names no function", escape_name(query.spec)),
                      "Put one after the colon, as in libc:malloc.");
  }
  Resolution result;
  const auto targets = locate(spec.file, query, result.notices);
  Resolver resolver(query, spec);
  bool found = false;
  for (const auto& target : targets) {
    require_traceable(target);
    const auto syntax = query.regex ? Syntax::kRegex : Syntax::kNameOrGlob;
    const Matches matches = match(target.elf->symbols(), spec.symbol, syntax);
    if (const size_t count = count_functions(matches); count > query.most) {
      throw Error(fmt::format("'{}' matches {} functions, and the limit is {}",
                              model::escape_controls(query.spec), count, query.most),
                  "Narrow the pattern; 'readlat list funcs' shows what it matches.");
    }
    if (matches.rows.empty()) continue;
    resolver.add(target, matches);
    found = true;
  }
  if (!found) throw nothing_matches(targets[0], spec, query.regex || is_glob(spec.symbol));
  std::move(resolver).finish(result);
  return result;
}

std::optional<std::string> find_provider(const std::string& symbol, const Query& query) {
  std::vector<std::string> notices;
  for (const std::string file : {"", "libc"}) {
    try {
      for (const auto& target : locate(file, query, notices)) {
        if (!match(target.elf->symbols(), symbol, Syntax::kNameOrGlob).rows.empty()) return file;
      }
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

std::vector<std::string> list_functions(const Query& query) {
  const Spec spec = parse_spec(query.spec);
  std::vector<std::string> notices;
  std::set<std::string> names;
  for (const auto& target : locate(spec.file, query, notices)) {
    const auto syntax = query.regex ? Syntax::kRegex : Syntax::kListing;
    for (const auto& [name, symbols] : match(target.elf->symbols(), spec.symbol, syntax).rows) {
      names.insert(escape_name(spec.file + ":" + name));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace readlat::userfunc
