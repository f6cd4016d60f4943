#pragma once

#include <string>
#include <string_view>

/// The grammar of --span.
namespace readlat::trace {

/// Where a span starts or ends.
struct Point {
  /// with_names_sorted() turns the kFunction that is a system call into a kSyscall.
  enum class Kind { kTracepoint, kUsdt, kFunction, kSyscall };

  Kind kind = Kind::kTracepoint;
  /// It is the return of a function or a system call, and not its entry.
  bool returns = false;
  /// Without its prefix. A function's is as for --func.
  std::string name;
  /// As reports name it.
  std::string title;

  bool operator==(const Point&) const = default;
};

struct Span {
  Point start;
  Point end;

  std::string title() const { return start.title + ',' + end.title; }
  bool operator==(const Span&) const = default;
};

Point parse_point(std::string_view text);

/// Throws a usage error unless `text` is two points with a comma between them.
Span parse_span(std::string_view text);

}  // namespace readlat::trace
