// Reads the file, the size and the offset from a call's arguments.
#pragma once

#include "core/rows.bpf.h"
#include "core/slots.bpf.h"
#include "measure/path_arguments.bpf.h"

static __noinline __u64 size_of_iovecs(const __u64* iovecs, __u32 count) {
  enum { MAX_IOVECS = 32 };
  __u64 total = 0;
#pragma nounroll
  for (__u32 i = 0; i < MAX_IOVECS && i < count; i++) {
    __u64 length = 0;
    if (bpf_probe_read_user(&length, sizeof length, iovecs + 2 * i + 1) != 0) return IO_UNKNOWN;
    total += length;
  }
  return count > MAX_IOVECS ? IO_UNKNOWN : total;
}

static __noinline bool is_in_transfer(struct slot* slot) {
#pragma nounroll
  for (__u32 i = 0; i < settings.max_depth && i < slot->depth; i++) {
    const struct frame* frame = frame_at(slot, i);
    if (frame && frame->start_ns > FRAME_MUTED && site_at(frame->site)->kind == SITE_SYSCALL &&
        site_at(frame->site)->flags & SITE_RETURNS_BYTES) {
      return true;
    }
  }
  return false;
}

static __always_inline __u64 offset_of_fault(const void* arguments, enum convention convention) {
  struct vm_area_struct* area = (struct vm_area_struct*)argument(arguments, convention, 0);
  return argument(arguments, convention, 1) - BPF_CORE_READ(area, vm_start) +
         (BPF_CORE_READ(area, vm_pgoff) << file_settings.page_shift);
}

// A fault that has to wait drops its lock and returns, and the kernel calls again. The frame stays
// open in between, so that the rounds are one call.
static __always_inline bool is_fault(const struct call* call) {
  return call->kind == SITE_KERNEL && file_settings.directions &&
         site_at(call->site)->io.file_source == FILE_FAULT;
}

// Also turns the bits of a fault's result into 0 or an errno.
static __always_inline bool fault_will_resume(const struct frame* frame, const struct call* call,
                                              __s64* result) {
  enum { ENOMEM = 12, EFAULT = 14 };
  if (!is_fault(call)) return false;
  const __u32 bits = *result;
  *result = 0;
  if (bits & VM_FAULT_ERROR) *result = bits & VM_FAULT_OOM ? -ENOMEM : -EFAULT;
  return bits & VM_FAULT_RETRY && frame->start_ns > FRAME_MUTED;
}

static __always_inline bool resumes_fault(struct slot* slot, const struct call* call,
                                          const void* arguments, enum convention convention) {
  if (!is_fault(call)) return false;
  struct frame* top = frame_at(slot, (__u64)slot->depth - 1);
  return top && top->start_ns > FRAME_MUTED && is_same_call(top, call) &&
         io_of(top)->offset == offset_of_fault(arguments, convention);
}

// The file of handle_mm_fault(vma, address, flags), or null if the fault is not one to time. A
// fault on the buffer of a read or a write is part of that call already.
static __always_inline struct file* file_of_fault(struct slot* slot, const void* arguments,
                                                  enum convention convention, struct io* io) {
  struct vm_area_struct* area = (struct vm_area_struct*)argument(arguments, convention, 0);
  struct file* file = BPF_CORE_READ(area, vm_file);
  if (!file) return NULL;
  const bool writes = argument(arguments, convention, 2) & FAULT_FLAG_WRITE &&
                      BPF_CORE_READ(area, vm_flags) & VM_SHARED;
  if (!(file_settings.directions & (writes ? DIRECTION_WRITE : DIRECTION_READ))) return NULL;
  io->offset = offset_of_fault(arguments, convention);
  return is_in_transfer(slot) ? NULL : file;
}

static __always_inline __u64 read_size(const volatile struct io_arguments* which,
                                       const void* arguments, enum convention convention) {
  const __u32 source = which->size_source;
  if (source == SIZE_NONE) return IO_UNKNOWN;
  if (source == SIZE_VALUE && convention == IN_FENTRY)
    return load_argument(arguments, IN_FENTRY, which->size);
  if (source == SIZE_VALUE && convention == IN_REGISTERS)
    return load_argument(arguments, IN_REGISTERS, which->size);
  const __u64 value = argument(arguments, convention, which->size);
  if (source == SIZE_VALUE) return value;
  if (source == SIZE_ITERATOR) return BPF_CORE_READ((struct iov_iter*)value, count);
  if (convention != IN_SYSCALL) return IO_UNKNOWN;
  return size_of_iovecs((const __u64*)value, argument(arguments, convention, which->size + 1));
}

static __always_inline __u64 read_offset(const volatile struct io_arguments* which,
                                         const void* arguments, enum convention convention,
                                         struct file* file) {
  const __u32 source = which->offset_source;
  if (source == OFFSET_NONE || !file) return IO_UNKNOWN;
  if (source == OFFSET_OF_FILE) return BPF_CORE_READ(file, f_pos);
  const __u64 value = argument(arguments, convention, which->offset);
  // A 32-bit program passes an offset in two halves.
  if (source == OFFSET_VALUE) {
    if (convention == IN_COMPAT_SYSCALL) return IO_UNKNOWN;
    return value == -1ULL ? BPF_CORE_READ(file, f_pos) : value;  // As preadv2 takes it.
  }
  if (source == OFFSET_KIOCB) return BPF_CORE_READ((struct kiocb*)value, ki_pos);
  return value ? read_word((void*)value) : IO_UNKNOWN;
}

// What is known of the call that is being entered. It waits in the slot, because on the stack the
// verifier would follow its every value.
static __always_inline struct io* next_io(struct slot* slot) {
  return slot_part(slot, FILE_IO);
}

// Fills in next_io(). False if the call is filtered out.
static __noinline bool read_io(struct slot* slot, __u32 site, const void* arguments,
                               enum convention convention) {
  struct io* io = next_io(slot);
  const volatile struct io_arguments* which = &site_at(site)->io;
  const __u32 source = which->file_source;
  *io = NO_IO;
  if (convention >= IN_USER_REGISTERS) return !has(FILE_FILTER);
  if (convention >= IN_SYSCALL && takes_path(which))
    return name_file(io, which, arguments, convention);
  struct file* file = NULL;
  bool typed = convention == IN_FENTRY && source == FILE_POINTER;
  if (source == FILE_FAULT) {
    file = file_of_fault(slot, arguments, convention, io);
    if (!file) return false;
  } else {
    if (typed) {
      file = (struct file*)load_argument(arguments, IN_FENTRY, which->file);
    } else if (convention == IN_REGISTERS && source == FILE_POINTER) {
      file = (struct file*)load_argument(arguments, IN_REGISTERS, which->file);
    } else if (source != FILE_NONE && has(FILES)) {
      const __u64 value = argument(arguments, convention, which->file);
      file = (struct file*)value;
      if (source == FILE_KIOCB) file = BPF_CORE_READ((struct kiocb*)value, ki_filp);
      if (source == FILE_DESCRIPTOR) file = file_of_descriptor(value);
    }
    if (has(OFFSETS)) io->offset = read_offset(which, arguments, convention, file);
    if (has(SIZES)) io->size = read_size(which, arguments, convention);
  }
  if (!has(FILES)) return true;
  if (file && !typed && !has(UNTYPED_POINTERS)) {
    file = kfunc_rdonly_cast(file, patch_point(PATCH_FILE_TYPE));
    typed = true;
  }
  return describe_file(file, typed, io);
}

static __always_inline void begin_io(struct slot* slot, struct frame* frame, bool counts) {
  *io_of(frame) = *next_io(slot);
}

static __always_inline void describe_io(struct frame* frame, struct call_record* record) {
  record->io = *io_of(frame);
}

static __always_inline void end_bytes(struct slot* slot, struct frame* frame, struct row_ref row,
                                      const struct ending* ending) {
  if (ending->result > 0 && site_at(ending->site)->flags & SITE_RETURNS_BYTES)
    atomic_add(&row.row->bytes, ending->result);
}
