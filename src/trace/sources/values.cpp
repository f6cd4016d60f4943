// --by, --where and --show: a recipe for each of their values, at each site.
#include "trace/spec/values.h"

#include <fmt/core.h>

#include <cstring>

#include "base/escape.h"
#include "base/strings.h"
#include "trace/sources/io_arguments.h"
#include "trace/sources/steps.h"
#include "trace/sources/value_keys.h"

namespace readlat::trace {
namespace {

Signature signature_of(const Planning& planning, unsigned number, bool needed) {
  const Plan& plan = planning.plan;
  const site& place = plan.sites.at(number);
  const model::Target& target = plan.target_of(number).label;
  if (const auto& describe = plan.signatures.at(number)) return describe(planning.facts, needed);
  if (place.kind != SITE_SYSCALL) {
    return {.name = target.name,
            .result = {.type = resolve_type({"int"}, {})},
            .untyped_because = "readlat reads only the result of such a target"};
  }
  Signature signature = planning.facts.syscall_signature(target.name);
  if (target.substitute_for) {
    signature.name = *target.substitute_for;
    signature.arguments.clear();
    signature.untyped_because = fmt::format(
        "the system call {0} is timed in its place here. For that one's own, use --syscall {0}",
        target.name);
  }
  return signature;
}

class ValuePlanner {
 public:
  explicit ValuePlanner(const Planning& planning)
      : planning_(planning),
        plan_(planning.plan),
        signatures_(plan_.sites.size()),
        sets_(plan_.sites.size()) {}

  void add(const WantedValue& wanted) {
    ValuePlan& all = plan_.values;
    const Expression& expression = wanted.expression;
    if (wanted.key) all.of_keys[*wanted.key] = static_cast<unsigned>(all.values.size());
    all.conditions += wanted.condition ? 1 : 0;
    PlannedValue& value = all.values.emplace_back(
        PlannedValue{.title = escape_controls(expression.text),
                     .formats = decltype(PlannedValue::formats)(plan_.targets.size()),
                     .shown = !wanted.condition});
    std::vector<BoundValue> bound(plan_.sites.size());
    std::map<unsigned, Error> refusals;  // By target.
    settled_signs_.clear();
    for (unsigned number = 0; number < bound.size(); ++number) {
      const unsigned target = plan_.sites[number].target;
      try {
        bound[number] = bind_at(wanted, number, value.formats[target]);
      } catch (const Error& error) {
        refusals.try_emplace(target, error);
      }
    }
    judge_refusals(wanted, refusals);
    glob_.reset();
    for (unsigned number = 0; number < bound.size(); ++number) {
      const unsigned target = plan_.sites[number].target;
      if (refusals.contains(target)) value.formats[target].reset();
      add_recipe(expression, number, refusals.contains(target) ? BoundValue() : bound[number]);
    }
    for (unsigned target = 0; target < value.formats.size(); ++target) {
      if (value.shown && !wanted.key) value.ranked_titles[target] = value.title;
    }
    for (unsigned number = 0; number < bound.size(); ++number) {
      if (bound[number].doubt.empty()) continue;
      plan_.notices.push_back(fmt::format("'{}' may mean nothing for {}: {}", expression.text,
                                          plan_.target_of(number).label.name, bound[number].doubt));
      break;
    }
    const auto untyped = std::ranges::find_if(bound, &BoundValue::is_untyped);
    if (untyped != bound.end())
      remark_on_width(expression, signature(untyped - bound.begin()), plan_);
  }

  /// For --explain: the integer and enum arguments, and a result that is an enum, as far as there
  /// is room. Any other result is read anyway.
  void add_unasked() {
    constexpr unsigned kMaxArguments = 8;
    for (unsigned position = 0; position < kMaxArguments; ++position) add_unasked(position);
    add_unasked(std::nullopt);
  }

  /// Sites whose recipes are the same share them.
  void finish() {
    auto& table = plan_.values.recipes;
    for (size_t number = 0; number < sets_.size(); ++number) {
      const auto& set = sets_[number];
      size_t at = 0;
      while (at < table.size() && std::memcmp(&table[at], set.data(), set.size() * sizeof set[0]) !=
                                      0)  // NOLINT(bugprone-suspicious-memory-comparison)
        at += set.size();
      if (at == table.size()) table.insert(table.end(), set.begin(), set.end());
      if (table.size() > MAX_RECIPES || at / set.size() > UINT8_MAX) {
        throw usage_error("the targets have these values in too many different places",
                          "Trace fewer targets, or read fewer values.");
      }
      plan_.sites[number].recipes = static_cast<__u8>(at / set.size());
    }
  }

 private:
  const Signature& signature(size_t number, bool needed = true) {
    auto& known = signatures_.at(number);
    if (!known) known = signature_of(planning_, static_cast<unsigned>(number), needed);
    return *known;
  }

  /// The title of a site's argument, or with no `position` of its result, if it is worth reading.
  std::optional<std::string> unasked_title(unsigned number, std::optional<unsigned> position) {
    const site& place = plan_.sites[number];
    if (!runs_in_thread(place)) return std::nullopt;
    const Signature& own = signature(number, false);
    if (position && *position >= own.arguments.size()) return std::nullopt;
    const Argument& argument = position ? own.arguments[*position] : own.result;
    const bool is_size = place.io.size_source == SIZE_VALUE && place.io.size == position;
    if (argument.type->kind != Type::Kind::kInteger || !argument.obstacle.empty() ||
        !argument.doubt.empty() || is_size || (!position && argument.type->enumerators.empty()))
      return std::nullopt;
    const auto plain = position ? fmt::format("arg{}", *position) : "ret";
    auto title = position && !argument.name.empty() && argument.name != plain
                     ? "args." + escape_name(argument.name)
                     : plain;
    if (plan_.values.ranks(plain, place.target) || plan_.values.ranks(title, place.target))
      return std::nullopt;
    return title;
  }

  void add_unasked(std::optional<unsigned> position) {
    if (plan_.values.values.size() == MAX_VALUES) return;
    const WantedValue wanted{
        parse_expression("--explain", position ? fmt::format("arg{}", *position) : "ret")};
    PlannedValue value{.formats = decltype(PlannedValue::formats)(plan_.targets.size())};
    std::vector<BoundValue> bound(plan_.sites.size());
    settled_signs_.clear();
    for (unsigned number = 0; number < bound.size(); ++number) {
      const unsigned target = plan_.sites[number].target;
      try {
        const auto title = unasked_title(number, position);
        if (!title) continue;
        bound[number] = bind_at(wanted, number, value.formats[target]);
        value.ranked_titles[target] = *title;
      } catch (const Error&) {
        bound[number] = {};  // Nobody has asked for it, so the site does without.
      }
    }
    if (value.ranked_titles.empty()) return;
    plan_.values.values.push_back(std::move(value));
    for (unsigned number = 0; number < bound.size(); ++number)
      add_recipe(wanted.expression, number, bound[number]);
  }

  /// `format` is that of the target, whose sites share their rows.
  BoundValue bind_at(const WantedValue& wanted, unsigned number,
                     std::optional<ValueFormat>& format) {
    const Expression& expression = wanted.expression;
    const bool needs_no_types = expression.name == "caller" || expression.name == "stack";
    BoundValue value = expression.root != Expression::Root::kKey
                           ? bind_expression(expression, signature(number))
                           : bind_value_key(expression, plan_, number,
                                            needs_no_types ? Signature() : signature(number));
    if (plan_.sites[number].kind == SITE_SPAN) {
      // By the end of a span the string may be gone.
      value.recipe.flags &= ~RECIPE_CONSTANT;
      if (!wanted.condition) settle_sign(plan_.sites[number].target, value, format);
    }
    if (wanted.condition) {
      bind_comparison(*wanted.condition, value);
    } else if (format && *format != value.format) {
      const bool in_span = plan_.sites[number].kind == SITE_SPAN;
      throw expression.error({0, expression.text.size()},
                             fmt::format("this has different types {} {}",
                                         in_span ? "at the starts of" : "in the functions named",
                                         plan_.target_of(number).label.name),
                             in_span ? "Add a cast, such as (int64)."
                                     : "Add a cast, or name one of them with its parameters.");
    }
    format = value.format;
    return value;
  }

  /// One site of a USDT probe may pass a plain 0 where another passes a size. So a value that reads
  /// the same with a sign and without takes the sign of the target's other sites.
  void settle_sign(unsigned target, BoundValue& value, std::optional<ValueFormat>& format) {
    const value_recipe& recipe = value.recipe;
    const bool is_constant =
        (recipe.flags & (RECIPE_NO_BASE | RECIPE_INDEXED)) == RECIPE_NO_BASE && recipe.reads == 0;
    const bool reads_alike = (is_constant && recipe.constant <= INT32_MAX) ||
                             (!value.format.is_signed && value.bits < 64);
    const bool is_first_to_matter = !reads_alike && settled_signs_.insert(target).second;
    if (format && reads_alike) value.format.is_signed = format->is_signed;
    if (format && is_first_to_matter) format->is_signed = value.format.is_signed;
  }

  /// What was not named can do without a value, and so can any target without one of the keys.
  void judge_refusals(const WantedValue& wanted, const std::map<unsigned, Error>& refusals) {
    const bool is_key = wanted.expression.root == Expression::Root::kKey;
    std::vector<std::string> names;
    for (const auto& [target, error] : refusals) {
      const PlannedTarget& planned = plan_.targets[target];
      if (refusals.size() == plan_.targets.size() || (!planned.in_family && !is_key))
        throw Error(error);
      names.push_back(planned.label.name);
    }
    if (names.empty() || (is_key && !wanted.condition)) return;
    plan_.notices.push_back(
        fmt::format("{} '{}' {}: {}", wanted.expression.option, wanted.expression.text,
                    wanted.condition ? "drops all calls of the targets that lack its value"
                                     : "has no value for some targets",
                    name_some(names)));
  }

  void add_recipe(const Expression& expression, unsigned number, BoundValue value) {
    value_recipe& recipe = value.recipe;
    if (value.glob && !glob_) {
      glob_ = plan_.values.globs.size();
      if (glob_ == MAX_GLOBS)
        throw expression.error({0, expression.text.size()},
                               fmt::format("the limit is {} globs", +MAX_GLOBS));
      plan_.values.globs.push_back(*value.glob);
    }
    if (value.glob) recipe.string.glob = static_cast<__u16>(glob_.value());
    if (recipe.narrowing_count == 0) recipe.narrowings[0].mask = ~0ULL;
    if (recipe.source == FROM_RESULT) plan_.sites[number].flags |= SITE_RESULT_WANTED;
    plan_.features |= features_for(recipe);
    sets_[number].push_back(recipe);
  }

  static Features features_for(const value_recipe& recipe) {
    Features features = FEATURE(VALUES) | (is_late(recipe) ? FEATURE(RESULTS) : 0);
    if (recipe.form >= FORM_STRING && recipe.form <= FORM_PORT) features |= FEATURE(TEXTS);
    if (recipe.form == FORM_PEER || recipe.form == FORM_PORT) features |= FEATURE(SOCKETS);
    if (recipe.form == FORM_STACK || recipe.form == FORM_SYMBOL) features |= FEATURE(CALL_STACKS);
    return features;
  }

  const Planning& planning_;
  Plan& plan_;
  /// Both are by site.
  std::vector<std::optional<Signature>> signatures_;
  std::vector<std::vector<value_recipe>> sets_;
  /// The number of the glob of the value that is being added.
  std::optional<size_t> glob_;
  /// The targets at one of whose sites the sign of that value matters.
  std::set<unsigned> settled_signs_;
};

void plan_path_arguments(Plan& plan) {
  for (const auto& probe : plan.syscalls) {
    if (describe_syscall_path(plan.target_of(probe.site).label.name, plan.sites.at(probe.site)))
      plan.features |= FEATURE(PATH_ARGUMENTS);
  }
}

void plan_user_results(const Planning& planning) {
  Plan& plan = planning.plan;
  for (unsigned number = 0; number < plan.sites.size(); ++number) {
    if (plan.sites[number].kind != SITE_USER) continue;
    const Argument result = signature_of(planning, number, false).result;
    const Type& type = *result.type;
    const bool is_number = type.kind == Type::Kind::kInteger && type.size <= 8;
    if (!result.obstacle.empty() ||
        (!is_number && type.kind != Type::Kind::kWord && type.kind != Type::Kind::kPointer)) {
      plan.user_results[number].bits = 0;
    } else if (is_number) {
      plan.user_results[number] = {static_cast<unsigned>(type.size * 8), type.is_signed};
    }
  }
}

}  // namespace

void remark_on_width(const Expression& expression, const Signature& signature, Plan& plan) {
  const auto root = expression.text.substr(expression.root_place.start,
                                           expression.root_place.end - expression.root_place.start);
  const auto text = fmt::format(
      "{0}, so {1} is a whole 64-bit register. If it is narrower, add a cast such as (int32){1}.",
      signature.untyped_because.empty() ? "its type is not known" : signature.untyped_because,
      root);
  plan.add_notice(text);
}

bool ValuePlan::ranks(const std::string& title, unsigned target) const {
  return std::ranges::any_of(values, [&](const PlannedValue& value) {
    const auto own = value.ranked_titles.find(target);
    return own != value.ranked_titles.end() ? own->second == title
                                            : value.shown && value.title == title;
  });
}

bool is_late(const value_recipe& recipe) {
  const bool on_socket = recipe.form == FORM_PEER || recipe.form == FORM_PORT;
  return recipe.source == FROM_RESULT || (recipe.flags & RECIPE_CONSTANT) != 0 ||
         (on_socket && recipe.socket.address >= AS_IN_RECVFROM);
}

void plan_values(const Planning& planning) {
  const auto& [request, facts, refusals, plan] = planning;
  if (wants_path_arguments(request)) plan_path_arguments(plan);
  if (request.wants_calls() && !request.only_sampled) plan_user_results(planning);
  ValuePlanner planner(planning);
  for (const auto& value : parse_values(request)) planner.add(value);
  // So many sites have room for their recipes, however much those differ.
  if (request.explain && plan.sites.size() <= MAX_RECIPES / MAX_VALUES) planner.add_unasked();
  if (plan.values.values.empty()) return;
  planner.finish();
  // The newest probe at a place runs first, and the entry's has to see the true return address.
  if (plan.has(CALL_STACKS)) {
    std::ranges::stable_partition(plan.attachments, [](const Attachment& each) {
      return each.program == &Programs::on_kretprobe;
    });
  }
}

}  // namespace readlat::trace
