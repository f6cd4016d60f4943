// Texts: paths, strings and addresses. A key holds a text's id, and user space looks the text up.
#pragma once

#include "abi/types.h"

enum { PATH_SIZE = 1024, NAME_SIZE = 256, WALKS = 256 };

// The most texts that are kept for single calls and for the cells of --explain.
enum { MAX_TEXTS_OF_CALLS = 4096 };

enum text_form {
  // These are written backwards from the end of `text`, as far as `start`.
  PATH_CUT,  // Its start is missing.
  PATH_WHOLE,
  PATH_UNLINKED,  // It cannot be reached from any root.

  // These are the first `length` bytes of `text`.
  TEXT_STRING,
  TEXT_ADDRESS,  // The start of a struct sockaddr.
};

struct text_record {
  // Both are 0 for a path that a call has named, which need not lead to a file.
  __u64 inode;
  __u32 device;
  union {
    __u16 start;
    __u16 length;
  };
  __u16 form;
  char fs_type[16];
  char text[PATH_SIZE];
};

// A text's id is a hash with this bit set. For a string, that starts as the form, and takes in each
// 8 bytes by mix(). The last are padded with zeros.
#define TEXT_ID (1ULL << 63)

ABI_SIZE(text_record, 1056);
