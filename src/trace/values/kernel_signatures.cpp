#include "trace/values/kernel_signatures.h"

#include <climits>

#include "base/strings.h"
#include "kernel/tracefs.h"
#include "trace/values/btf_types.h"

namespace readlat::trace {
namespace {

constexpr unsigned kSyscallArguments = 6;

/// A program's context has a word for each 8 bytes of an argument.
void place_in_context(Signature& signature) {
  unsigned next = 0;
  for (Argument& argument : signature.arguments) {
    const Type& type = *argument.type;
    // Older verifiers refuse fentry's load of a pointer to anything but a struct.
    const bool is_loadable =
        type.kind == Type::Kind::kInteger ||
        (type.kind == Type::Kind::kPointer && type.target()->kind == Type::Kind::kRecord &&
         type.target()->name.starts_with("struct "));
    for (uint64_t at = 0; at < type.size; at += 8) {
      signature.loadable.push_back(is_loadable ? next : UINT_MAX);
      argument.words.push_back(next++);
    }
  }
}

/// 32-bit programs pass a 64-bit number in two halves, which moves the rest.
void mark_compat_arguments(Signature& signature) {
  bool fits = !is_one_of(signature.name, "mmap select clone rt_sigaction sigsuspend");
  for (Argument& argument : signature.arguments) {
    fits = fits && !is_one_of(argument.type->name, "loff_t u64 __u64");
    argument.fits_compat = fits && signature.untyped_because.empty();
  }
  signature.result.fits_compat = true;
}

}  // namespace

KernelBody describe_body(const KernelFunction& function, const symbols::KernelSymbols::Symbol& body,
                         bool in_fentry) {
  const auto is_namesake = [&body](const auto& other) {
    return other.name == body.name && other.module == body.module;
  };
  return {function.name, std::string(body.name), std::string(body.module),
          std::ranges::count_if(function.bodies, is_namesake) > 1, in_fentry};
}

Signature kernel_function_signature(kernel::Types& types, const KernelBody& body) {
  const auto prototype = types.function(body.function, body.module);
  Signature signature;
  if (prototype && !body.has_namesakes) {
    signature = btf_signature(types.of_module(body.module), prototype->id);
    signature.name = body.function;
    body.in_fentry ? place_in_context(signature) : place_by_convention(signature);
  } else {
    signature = untyped_signature(
        body.function, argument_words(),
        prototype ? "several functions have that name" : "the kernel's BTF does not describe it");
    signature.in_kernel = true;
    signature.find_type = btf_finder(types.all());
  }
  if (!keeps_signature(body.symbol))
    obstruct(signature, body.symbol + " is a copy, which the compiler may call in another way");
  return signature;
}

Signature tracepoint_signature(kernel::Types& types, const std::string& name) {
  // Only these functions have the names of the arguments.
  auto prototype = types.function("__probestub_" + name, "");
  if (!prototype) prototype = types.function("__traceiter_" + name, "");
  if (!prototype) prototype = types.tracepoint(name);
  Signature signature;
  if (prototype) {
    signature = btf_signature(types.all(), prototype->id);
    signature.arguments.erase(signature.arguments.begin());  // The tracer's own.
    place_in_context(signature);
    signature.loadable.clear();
  } else {
    signature.untyped_because = "the kernel's BTF does not say how many arguments it has";
  }
  signature.name = name;
  signature.result.obstacle = "a tracepoint returns nothing";
  return signature;
}

Signature syscall_signature(kernel::Types& types, const std::string& name, std::string_view event) {
  Signature signature{.name = name};
  if (event.empty()) {
    signature = untyped_signature(name, first_words(kSyscallArguments),
                                  "tracefs does not describe it, or cannot be read");
  }
  signature.find_type = btf_finder(types.all());
  for (const auto& field : kernel::trace_event_fields(event)) {
    const size_t last = field.find_last_of(" *");
    const auto type_name = parse_type_name(field.substr(0, last + 1));
    // Those are not arguments: the call's number, and a copy of a string.
    if (field.ends_with("__syscall_nr") || field.starts_with("__data_loc") || !type_name) continue;
    // Some calls declare a descriptor as unsigned, and -1 is one all the same.
    const bool is_descriptor = type_name->pointers == 0 && field.ends_with("fd");
    const auto type =
        resolve_type(is_descriptor ? TypeName{"int"} : *type_name, signature.find_type);
    signature.arguments.push_back({.name = field.substr(last + 1),
                                   .type = type ? type : untyped_word(),
                                   .words = {static_cast<unsigned>(signature.arguments.size())}});
  }
  signature.result.type = resolve_type({"long"}, {});
  mark_compat_arguments(signature);
  return signature;
}

std::string syscall_event_name(const std::string& name) {
  if (is_one_of(name, "stat lstat fstat uname")) return "new" + name;
  if (name == "umount2") return "umount";
  return name == "sendfile" ? "sendfile64" : name;
}

}  // namespace readlat::trace
