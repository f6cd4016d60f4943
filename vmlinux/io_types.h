// The kernel's types for files, disks and io_uring; see vmlinux.h.
#pragma once

#include "vmlinux.h"

#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFDIR 0040000
#define S_IFCHR 0020000
#define S_IFIFO 0010000

#define ANON_INODE_FS_MAGIC 0x09041934
#define BTRFS_SUPER_MAGIC 0x9123683e
#define DEBUGFS_MAGIC 0x64626720
#define OVERLAYFS_SUPER_MAGIC 0x794c7630
#define PID_FS_MAGIC 0x50494446
#define PIPEFS_MAGIC 0x50495045
#define PROC_SUPER_MAGIC 0x9fa0
#define SOCKFS_MAGIC 0x534f434b
#define SYSFS_MAGIC 0x62656572
#define TRACEFS_MAGIC 0x74726163

#define MNT_NS_INTERNAL (-22)
#define MINORBITS 20
#define VM_SHARED 0x8
#define FAULT_FLAG_WRITE 0x1
#define VM_FAULT_OOM 0x1
#define VM_FAULT_ERROR 0x873
#define VM_FAULT_RETRY 0x400
#define AT_FDCWD (-100)

enum {
  IORING_OP_READV = 1,
  IORING_OP_WRITEV = 2,
  IORING_OP_FSYNC = 3,
  IORING_OP_READ_FIXED = 4,
  IORING_OP_WRITE_FIXED = 5,
  IORING_OP_READ = 22,
  IORING_OP_WRITE = 23,
  IORING_OP_READ_MULTISHOT = 49,
  IORING_OP_READV_FIXED = 60,
  IORING_OP_WRITEV_FIXED = 61,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct file_system_type {
  const char* name;
};

struct super_block {
  __u32 s_dev;
  unsigned long s_magic;
  struct file_system_type* s_type;
};

struct inode {
  __u16 i_mode;
  struct super_block* i_sb;
  unsigned long i_ino;
  __u32 i_rdev;
  __u32 i_generation;
};

struct qstr {
  __u32 hash;
  __u32 len;
  const unsigned char* name;
};

struct dentry {
  struct dentry* d_parent;
  struct inode* d_inode;
  struct qstr d_name;
};

struct vfsmount {
  struct dentry* mnt_root;
};

struct mount {
  struct mount* mnt_parent;
  struct dentry* mnt_mountpoint;
  struct vfsmount mnt;
  struct mnt_namespace* mnt_ns;
  int mnt_id;
};

struct path {
  struct vfsmount* mnt;
  struct dentry* dentry;
};

struct file {
  struct path f_path;
  struct inode* f_inode;
  __s64 f_pos;
  void* private_data;
};

struct fs_struct {
  struct path root;
  struct path pwd;
};

struct fdtable {
  unsigned int max_fds;
  struct file** fd;
};

struct files_struct {
  struct fdtable* fdt;
};

struct kiocb {
  struct file* ki_filp;
  __s64 ki_pos;
};

struct iov_iter {
  unsigned long count;
};

struct vm_area_struct {
  unsigned long vm_start;
  unsigned long vm_flags;
  unsigned long vm_pgoff;
  struct file* vm_file;
};

struct gendisk {
  int major;
  int first_minor;
  char disk_name[32];
};

struct request_queue {
  struct gendisk* disk;
};

struct kernfs_node {
  __u64 id;
};

struct cgroup_root {
  int hierarchy_id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  int level;
  int nr_descendants;
  struct kernfs_node* kn;
  struct cgroup_root* root;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct cfs_bandwidth {
  __u64 quota;
  __u64 throttled_time;
};

struct task_group {
  struct cgroup_subsys_state css;
  struct task_group* parent;
  struct cfs_bandwidth cfs_bandwidth;
};

struct blkcg {
  struct cgroup_subsys_state css;
};

struct blkcg_gq {
  struct blkcg* blkcg;
};

struct bvec_iter {
  __u64 bi_sector;
  unsigned int bi_size;
};

struct bio {
  struct bio* bi_next;
  unsigned int bi_opf;
  struct bvec_iter bi_iter;
  struct blkcg_gq* bi_blkg;
};

struct request {
  struct request_queue* q;
  unsigned int __data_len;
  __u64 __sector;
  struct bio* bio;
  __u64 start_time_ns;
};

struct request___before_5_17 {
  struct gendisk* rq_disk;
};

struct io_cqe {
  __s32 res;
};

// The start of an io_kiocb that reads or writes.
struct io_rw {
  struct kiocb kiocb;
  __u32 len;
};

struct io_kiocb {
  struct file* file;
  __u8 opcode;
  struct io_cqe cqe;
};

#pragma clang attribute pop
