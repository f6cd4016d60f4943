// Values: what an expression, or a key such as peer, reads from a call.
#pragma once

#include "abi/types.h"

enum {
  MAX_VALUES = 12,
  MAX_RECIPES = 1024,
  MAX_READS = 6,
  NARROWINGS = 2,
  MAX_GLOBS = 4,
  // One byte more than this is read, to see whether the string goes on.
  MAX_STRING = 255,
};

enum value_source { NO_SOURCE, FROM_ARGUMENTS, FROM_RESULT };

// What is made of the word that a recipe has led to.
enum value_form {
  FORM_NUMBER,
  FORM_LOG2,       // 1 + the number of its bits, or 0 if it is negative.
  FORM_STRING,     // The id of the string that it points to.
  FORM_STRING_ID,  // The same, but the string is not kept.
  FORM_MATCH,      // Whether that string matches a glob.
  FORM_PEER,       // The id of the address of a socket's peer.
  FORM_PORT,
  FORM_STACK,   // The id of a call_stack. It takes no word.
  FORM_SYMBOL,  // The id of a call_stack that has only this address.
};

enum recipe_flag {
  // Addresses in the kernel's half are followed too. Those that a program has passed are not.
  RECIPE_IN_KERNEL = 1 << 0,
  RECIPE_SIGNED = 1 << 1,
  // It holds for the system calls of 32-bit programs too.
  RECIPE_FITS_COMPAT = 1 << 2,
  // The call does not change the string. So if its page is not in memory at the entry, which a
  // program cannot wait for, it is read at the return.
  RECIPE_CONSTANT = 1 << 3,
  // The condition holds outside its range.
  RECIPE_NEGATED = 1 << 4,
  // The verifier allows a plain load of the word, which costs a tenth of a helper's read.
  RECIPE_LOADABLE = 1 << 5,
  // The word starts as an instruction's operand does: `constant` is added, with RECIPE_INDEXED also
  // the `second_word` shifted, and with RECIPE_NO_BASE it starts from 0.
  RECIPE_OPERAND = 1 << 6,
  RECIPE_INDEXED = 1 << 7,
  RECIPE_NO_BASE = 1 << 8,
  // The string has a length and no NUL: in the `second_word`, or in memory after its address.
  RECIPE_LENGTH_IN_WORD = 1 << 9,
  RECIPE_LENGTH_IN_MEMORY = 1 << 10,
  // A string of over MAX_STRING bytes is unreadable, and not cut.
  RECIPE_WHOLE = 1 << 11,
};

// What leads to a socket.
enum socket_holder { IN_DESCRIPTOR, IN_FILE, IN_SOCKET, IN_SOCK };

// Where a system call has the address of a peer that the socket is not connected to.
enum address_source {
  NO_ADDRESS,
  AS_IN_CONNECT,
  AS_IN_SENDTO,
  AS_IN_SENDMSG,
  // These are known only at the return.
  AS_IN_RECVFROM,
  AS_IN_RECVMSG,
};

// word = (signed)(word << left) >> right & mask. The first of a recipe changes nothing if it is
// unused.
struct narrowing {
  __u64 mask;
  __u32 left;
  __u32 right;
};

// How one site gets one value. The steps are in the order of the fields.
struct value_recipe {
  __u8 source;
  // The number of a system call's argument, or else of a word in the program's context. With
  // RECIPE_LOADABLE, it is the argument's number for load_argument().
  __u8 word;
  __u16 flags;
  __u8 second_word;
  __u8 index_shift;
  __u16 pad;
  __u64 constant;
  // Each read adds its offset to the word, and loads from there. The last offset is only added.
  __s32 offsets[MAX_READS + 1];
  __u8 reads;
  __u8 last_read_size;
  __u8 narrowing_count;
  __u8 form;
  union {
    struct {
      __u16 max_length;
      __u16 glob;
    } string;
    struct {
      __u16 holder;
      __u16 address;
    } socket;
    struct {
      __u8 kernel_frames;
      __u8 user_frames;
      __s16 pushed;  // As in a user function's cookie; negative if the probe is not at an entry.
    } stack;
  };
  __u32 pad2;
  struct narrowing narrowings[NARROWINGS];
  // A condition holds if value - low <= span, in unsigned arithmetic.
  __u64 low;
  __u64 span;
};

// A glob as an automaton, with a bit for each state, which starts as 1. A NUL changes nothing.
struct short_glob {
  __u64 last;
  struct {
    __u64 reached;
    __u64 kept;
  } steps[256];
};

// The values of one call. A frame has only as many words as the run has values.
struct values {
  __u64 pending;  // A bit for each that is known only at the return.
  __u64 words[MAX_VALUES];
};

// The calls that were dropped, by a CPU's number.
struct drop_counts {
  __u64 dropped;     // By a condition.
  __u64 unreadable;  // Those of them whose value could not be read.
  __u64 withdrawn;   // By any filter, at the return. Their slots have counted them as entered.
  __u64 pad[5];
};

enum { DROP_COUNTS = 256 };

ABI_SIZE(value_recipe, 104);
