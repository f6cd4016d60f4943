#pragma once

#include "kernel/types.h"
#include "trace/names/kernel_functions.h"
#include "trace/values/signature.h"

/// `types` has to outlive the results.
namespace readlat::trace {

/// One symbol of a kernel function.
struct KernelBody {
  std::string function;
  std::string symbol;
  std::string module;
  /// Other static functions have its name, so the one that BTF describes may not be this.
  bool has_namesakes = false;
  /// Its probe gets the arguments as fentry does, and not the registers.
  bool in_fentry = false;
};

KernelBody describe_body(const KernelFunction& function, const symbols::KernelSymbols::Symbol& body,
                         bool in_fentry = false);

Signature kernel_function_signature(kernel::Types& types, const KernelBody& body);

/// The arguments that the kernel passes to the tracepoint. It has no result.
Signature tracepoint_signature(kernel::Types& types, const std::string& name);

/// `event` is the text of the tracepoint's file `format`, or empty.
Signature syscall_signature(kernel::Types& types, const std::string& name, std::string_view event);

/// The name that the kernel's tracepoints have for a system call: newfstat for fstat.
std::string syscall_event_name(const std::string& name);

}  // namespace readlat::trace
