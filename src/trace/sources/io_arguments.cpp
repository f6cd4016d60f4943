#include "trace/sources/io_arguments.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace readlat::trace {
namespace {

struct Transfer {
  std::string_view names;
  io_arguments io;
};

constexpr std::array<Transfer, 10> kTransfers{{
    {"read write", {FILE_DESCRIPTOR, 0, SIZE_VALUE, 2, OFFSET_OF_FILE}},
    {"pread64 pwrite64", {FILE_DESCRIPTOR, 0, SIZE_VALUE, 2, OFFSET_VALUE, 3}},
    {"readv writev", {FILE_DESCRIPTOR, 0, SIZE_IOVECS, 1, OFFSET_OF_FILE}},
    {"preadv pwritev preadv2 pwritev2", {FILE_DESCRIPTOR, 0, SIZE_IOVECS, 1, OFFSET_VALUE, 3}},
    {"getdents getdents64 recvfrom sendto", {FILE_DESCRIPTOR, 0, SIZE_VALUE, 2}},
    {"recvmsg sendmsg", {FILE_DESCRIPTOR, 0}},
    {"vmsplice", {FILE_DESCRIPTOR, 0, SIZE_IOVECS, 1}},
    {"tee", {FILE_DESCRIPTOR, 0, SIZE_VALUE, 2}},
    {"splice copy_file_range", {FILE_DESCRIPTOR, 0, SIZE_VALUE, 4}},
    {"sendfile sendfile64", {FILE_DESCRIPTOR, 1, SIZE_VALUE, 3}},
}};

/// The other calls whose first argument is the descriptor that they work on.
constexpr std::string_view kOnDescriptor =
    "accept accept4 bind cachestat close connect dup dup2 dup3 epoll_ctl epoll_pwait epoll_pwait2 "
    "epoll_wait fadvise64 fadvise64_64 fallocate fchdir fchmod fchown fchown32 fcntl fcntl64 "
    "fdatasync "
    "fgetxattr finit_module flistxattr flock fremovexattr fsetxattr fstat fstat64 fstatfs "
    "fstatfs64 "
    "fsync ftruncate ftruncate64 getpeername getsockname getsockopt inotify_add_watch "
    "inotify_rm_watch "
    "io_uring_enter io_uring_register ioctl listen lseek _llseek mq_timedreceive mq_timedsend "
    "pidfd_getfd pidfd_send_signal readahead recvmmsg sendmmsg setns setsockopt shutdown "
    "sync_file_range syncfs timerfd_gettime timerfd_settime";

constexpr std::array<Transfer, 4> kPaths{{
    {"access acct chdir chmod chown chown32 chroot creat execve getxattr lchown lchown32 "
     "lgetxattr link listxattr llistxattr lremovexattr lsetxattr lstat lstat64 mkdir mknod open "
     "pivot_root readlink removexattr rename rmdir setxattr stat stat64 statfs statfs64 swapoff "
     "swapon truncate truncate64 umount2 unlink utime utimes",
     {FILE_PATH, 0}},
    {"mount symlink", {FILE_PATH, 1}},
    {"execveat faccessat faccessat2 fchmodat fchmodat2 fchownat file_getattr file_setattr fspick "
     "fstatat64 futimesat getxattrat linkat listxattrat mkdirat mknodat mount_setattr move_mount "
     "name_to_handle_at newfstatat open_tree openat openat2 readlinkat removexattrat renameat "
     "renameat2 setxattrat statx unlinkat utimensat",
     {FILE_PATH_AT, 1}},
    {"symlinkat", {FILE_PATH_AT, 2}},
}};

/// A function that takes two files goes by the first.
void take_parameter(const kernel::Parameter& parameter, __u8 index, io_arguments& io) {
  if (parameter.points_to == "file" && io.file_source != FILE_POINTER) {
    io.file_source = FILE_POINTER;
    io.file = index;
  } else if (parameter.points_to == "kiocb" && io.file_source == FILE_NONE) {
    io = {FILE_KIOCB, index, io.size_source, io.size, OFFSET_KIOCB, index};
  } else if (io.size_source == SIZE_NONE &&
             (parameter.points_to == "iov_iter" ||
              (!parameter.is_pointer && parameter.size == 8 &&
               is_one_of(parameter.name, "count len size nbytes length")))) {
    io.size_source = parameter.is_pointer ? SIZE_ITERATOR : SIZE_VALUE;
    io.size = index;
  } else if (io.offset_source == OFFSET_NONE && parameter.size == 8 &&
             is_one_of(parameter.name, "pos ppos offset off pos_in off_in")) {
    io.offset_source = parameter.is_pointer ? OFFSET_POINTER : OFFSET_VALUE;
    io.offset = index;
  }
}

}  // namespace

void describe_function_io(const kernel::Prototype& prototype, site& place) {
  constexpr size_t kInRegisters = 6;
  for (size_t i = 0; i < std::min(prototype.parameters.size(), kInRegisters); ++i) {
    if (prototype.parameters[i].size > 8) break;  // A struct by value shifts the rest.
    take_parameter(prototype.parameters[i], static_cast<__u8>(i), place.io);
  }
  if (place.io.file_source == FILE_NONE) place.io = {};
  if (place.io.file_source != FILE_NONE && prototype.result_type == "ssize_t") {
    place.flags |= SITE_RETURNS_BYTES;
  }
}

void describe_syscall_io(const std::string& name, bool destination, site& place) {
  if (is_one_of(name, kOnDescriptor)) place.io = {FILE_DESCRIPTOR, 0};
  if (name == "mmap") place.io = {FILE_DESCRIPTOR, 4, SIZE_VALUE, 1, OFFSET_VALUE, 5};
  for (const auto& [names, io] : kTransfers) {
    if (!is_one_of(name, names)) continue;
    place.io = io;
    place.flags |= SITE_RETURNS_BYTES;
  }
  if (destination && name.starts_with("sendfile")) place.io.file = 0;
  if (destination && is_one_of(name, "splice copy_file_range")) place.io.file = 2;
}

bool describe_syscall_path(const std::string& name, site& place) {
  for (const auto& [names, io] : kPaths) {
    if (is_one_of(name, names)) place.io = io;
  }
  return place.io.file_source >= FILE_PATH;
}

}  // namespace readlat::trace
