// --span and --span-id: from the places of two points to a target.
//
// A span in one thread goes on through execve, and an end without a start is an unmatched return.
// Where ids belong to a process, its open spans are lost as never_returned when it ends.
#include <fmt/core.h>

#include <cstring>
#include <set>

#include "base/units.h"
#include "trace/sources/points.h"
#include "trace/spec/values.h"

namespace readlat::trace {
namespace {

bool in_goroutine(const Place& place) {
  return (place.entry.flags & POINT_IN_GOROUTINE) != 0;
}

bool is_in_process(const Place& place) {
  return place.origin.kind == SITE_USER || place.origin.kind == SITE_SYSCALL;
}

class SpanPlanner {
 public:
  SpanPlanner(const Span& span, const Planning& planning)
      : span_(span),
        planning_(planning),
        plan_(planning.plan),
        ids_(parse_span_ids(planning.request)),
        starts_(places_of(span.start, false, planning)),
        ends_(places_of(span.end, true, planning)) {}

  void add() && {
    unsigned flags = SITE_MAY_UNWIND;
    if (!ids_.empty()) {
      flags |= SITE_PAIRED_BY_ID;
      pair_by_id();
    } else if (span_.start.kind == Point::Kind::kTracepoint && span_.end.kind == span_.start.kind) {
      flags |= pair_tracepoints(span_, starts_.front(), ends_.front(), planning_);
    }
    check_owner();
    const __u16 target = plan_.add_target({{span_.title(), starts_.front().backend}});
    const auto first_site = static_cast<__u16>(plan_.sites.size());
    for (Place& place : starts_) {
      place.entry.site = static_cast<__u16>(
          plan_.add_site({.target = target, .kind = SITE_SPAN}, place.signature, place.origin));
    }
    for (Place& place : ends_) {
      place.entry.site = first_site;
      place.entry.flags |= POINT_ENDS;
    }
    join_equal_places();
    // For A,A the end has to run first, and the programs of a tracepoint run in this order.
    for (const auto* places : {&ends_, &starts_}) {
      for (const Place& place : *places) flags |= place.attach(add_point(place.entry), target);
    }
    for (size_t site = first_site; site < plan_.sites.size(); ++site)
      plan_.sites[site].flags = flags;
  }

 private:
  unsigned add_point(const point& entry) {
    if (plan_.points.size() == MAX_POINTS) {
      throw usage_error(
          "the spans start and end in more places than the limit of " + format_count(MAX_POINTS),
          "Trace them in several runs.");
    }
    plan_.points.push_back(entry);
    return static_cast<unsigned>(plan_.points.size() - 1);
  }

  void join_equal_places() {
    for (Place& end : ends_) {
      const auto start = std::ranges::find_if(starts_, [&](const Place& each) {
        return each.identity == end.identity &&
               (each.file && end.file ? is_same_file(*each.file, *end.file)
                                      : each.file == end.file);
      });
      if (end.identity.empty() || start == starts_.end()) continue;
      // A function is entered before its first instruction fires a USDT probe. The kernel runs
      // the uprobe that was attached last first, which is the start's.
      if (end.origin.pushed == Origin::kNotAtEntry && start->origin.pushed != Origin::kNotAtEntry)
        continue;
      end.entry.flags |= POINT_RESTARTS;
      end.entry.restart = static_cast<__u16>(add_point(start->entry));
      starts_.erase(start);
    }
  }

  /// A goroutine changes threads, and only Go's code has it at hand.
  void check_owner() const {
    const auto in_go =
        std::ranges::count_if(starts_, in_goroutine) + std::ranges::count_if(ends_, in_goroutine);
    if (in_go == 0 || in_go == std::ssize(starts_) + std::ssize(ends_)) return;
    throw usage_error(
        fmt::format("{} has one end in a goroutine, which the other end cannot see", span_.title()),
        "Make both ends Go functions, or pair them with --span-id.");
  }

  void pair_by_id() {
    plan_.features |= FEATURE(SPAN_IDS);
    const bool of_process = !planning_.request.across_processes && is_in_process(starts_.front()) &&
                            is_in_process(ends_.front());
    std::optional<bool> is_string;
    std::set<unsigned> widths;
    for (auto* places : {&starts_, &ends_}) {
      const Expression& expression = places == &starts_ ? ids_.front() : ids_.back();
      for (Place& place : *places) {
        const BoundValue id = bind_id(expression, place.signature(planning_.facts, true));
        const value_recipe& recipe = id.recipe;
        widths.insert(id.bits);
        if (is_string.value_or(recipe.form == FORM_STRING_ID) != (recipe.form == FORM_STRING_ID)) {
          throw expression.error({0, expression.text.size()},
                                 "the id is a string at one end, and a number at the other",
                                 "Use str(X) at both, or a cast such as (uint64)X.");
        }
        is_string = recipe.form == FORM_STRING_ID;
        place.entry.flags = of_process ? POINT_ID_OF_PROCESS : 0;
        place.entry.id_recipe = add_id_recipe(recipe);
      }
    }
    if (is_string.value_or(false)) plan_.features |= FEATURE(TEXTS);
    if (widths.size() > 1) return;
    for (auto* places : {&starts_, &ends_}) {
      for (Place& place : *places) place.entry.id_shift = static_cast<__u16>(64 - *widths.begin());
    }
  }

  BoundValue bind_id(const Expression& expression, const Signature& signature) {
    BoundValue value = bind_expression(expression, signature);
    if (value.is_untyped) remark_on_width(expression, signature, plan_);
    if (value.recipe.form == FORM_STRING) {
      value.recipe.form = FORM_STRING_ID;
      value.recipe.flags |= RECIPE_WHOLE;
    }
    return value;
  }

  __u16 add_id_recipe(const value_recipe& recipe) {
    auto& table = plan_.id_recipes;
    const auto at = std::ranges::find_if(table,
                                         [&](const value_recipe& other) {
                                           // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
                                           return std::memcmp(&other, &recipe, sizeof recipe) == 0;
                                         }) -
                    table.begin();
    if (at == MAX_ID_RECIPES)
      throw usage_error("the spans have their ids in too many places", "Trace fewer spans.");
    if (at == std::ssize(table)) table.push_back(recipe);
    return static_cast<__u16>(at);
  }

  const Span& span_;
  const Planning& planning_;
  Plan& plan_;
  std::vector<Expression> ids_;
  std::vector<Place> starts_;
  std::vector<Place> ends_;
};

}  // namespace

std::vector<Place> places_of(const Point& point, bool ends, const Planning& planning) {
  using enum Point::Kind;
  if (point.kind == kTracepoint) return tracepoint_places(point, ends, planning);
  if (point.kind == kUsdt) return usdt_places(point, planning);
  if (point.kind == kSyscall) return syscall_places(point, planning);
  return userfunc::is_user_spec(point.name) ? user_function_places(point, planning)
                                            : kernel_function_places(point, planning);
}

Signature at_edge(Signature call, bool returns, unsigned result_word) {
  if (!returns) {
    call.result.obstacle = "this point is its entry, and a span's values come from its start";
    return call;
  }
  for (Argument& argument : call.arguments)
    argument.obstacle = "this point is its return, where only ret is known";
  call.loadable.clear();
  call.result_word = result_word;
  return call;
}

void plan_spans(const Planning& planning) {
  Plan& plan = planning.plan;
  for (const Span& span : planning.request.spans) {
    const auto has_name = [&](const PlannedTarget& each) {
      return each.label.name == span.title();
    };
    if (std::ranges::any_of(plan.targets, has_name)) continue;
    plan.features |= FEATURE(SPANS);
    SpanPlanner(span, planning).add();
  }
}

}  // namespace readlat::trace
