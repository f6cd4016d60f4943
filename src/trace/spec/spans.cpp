#include "trace/spec/spans.h"

#include <fmt/core.h>

#include <vector>

#include "base/error.h"
#include "base/escape.h"
#include "base/strings.h"

namespace readlat::trace {
namespace {

/// After the first of each come bpftrace's.
constexpr std::string_view kEntryWords = "func uprobe u kprobe k fentry f kfunc";
constexpr std::string_view kReturnWords = "return uretprobe ur kretprobe kr fexit fr kretfunc";
constexpr std::string_view kUsdtWords = "usdt U";

std::string_view prefix_of(std::string_view text) {
  text = trim(text);
  const size_t colon = text.find(':');
  return colon == std::string_view::npos ? "" : text.substr(0, colon);
}

/// The commas that are not among the parameters or the template arguments of a name.
std::vector<size_t> free_commas(std::string_view text) {
  std::vector<size_t> commas;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto before = text.substr(0, at);
    const bool in_operator = before.ends_with("operator") || before.ends_with("operator<");
    if (std::string_view("(<[{").find(text[at]) != std::string_view::npos && !in_operator) ++depth;
    if (std::string_view(")>]}").find(text[at]) != std::string_view::npos && depth > 0) --depth;
    if (text[at] == ',' && depth == 0) commas.push_back(at);
  }
  return commas;
}

}  // namespace

Point parse_point(std::string_view text) {
  using enum Point::Kind;
  text = trim(text);
  const auto prefix = prefix_of(text);
  const auto rest = std::string(trim(text.substr(prefix.empty() ? 0 : prefix.size() + 1)));
  const auto title = escape_name(text);
  if (!prefix.empty()) {
    const bool returns = is_one_of(prefix, kReturnWords);
    const bool is_usdt = is_one_of(prefix, kUsdtWords);
    if (rest.empty()) throw usage_error(fmt::format("'{}' has no name after the colon", title));
    if (is_usdt) return {kUsdt, false, rest, title};
    if (returns || is_one_of(prefix, kEntryWords)) return {kFunction, returns, rest, title};
  }
  const auto name = std::string(text.substr(text.find_last_of(":/") + 1));
  for (const std::string_view edge : {"sys_enter_", "sys_exit_"}) {
    if (name.starts_with(edge))
      return {kSyscall, edge == "sys_exit_", name.substr(edge.size()), escape_name(name)};
  }
  if (prefix == "syscall" && !is_one_of(name, "sys_enter sys_exit"))
    return {kSyscall, false, rest, title};
  // The planner's error for a name that is no tracepoint needs all of it.
  return {kTracepoint, false, std::string(text), escape_name(name)};
}

Span parse_span(std::string_view text) {
  const auto commas = free_commas(text);
  const size_t comma = commas.size() == 1 ? commas[0] : 0;
  if (trim(text.substr(0, comma)).empty() || trim(text.substr(comma + 1)).empty()) {
    throw usage_error(
        fmt::format("'{}' is not two tracepoints or other points", escape_controls(text)),
        "Write it like contention_begin,contention_end or usdt::query__start,usdt::query__done.");
  }
  return {parse_point(text.substr(0, comma)), parse_point(text.substr(comma + 1))};
}

}  // namespace readlat::trace
