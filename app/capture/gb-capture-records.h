/* gb-capture-records.h: the records in a capture's buffers.
 *
 * A record is two bytes, which hold its operation and the widths of four numbers, then the numbers:
 * the steps from the previous stamp and address, a size and a stack.  An operation from
 * GB_OP_STACK on adds a 16-bit length and that many bytes.  Widths are used in place of varints so
 * that neither side branches on the data.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#define GB_RECORD_ROOM 40 /* coding a record may touch this many bytes, apart from its payload */
#define GB_PAYLOAD_LIMIT 8192
#define GB_MAX_FRAMES 4096 /* and a GB_FRAME_CUT */
#define GB_MAX_STACK_IDS (1 << 17)
#define GB_FRAME_CUT 1 /* anywhere in a stack: frames are left out here */
#define GB_HEAPTRACK_ALLOCATOR                                                                     \
  65536 /* goldbar.h has the numbers below, and --allocator those above */
#define GB_MAX_NAMED_ALLOCATORS 16
#define GB_ALLOCATOR_PROPERTY "allocator_%u" /* describes each of the latter, from 1 */

typedef enum
{
  /* Allocations. */
  GB_OP_MALLOC = 1,
  GB_OP_CALLOC,
  GB_OP_REALLOC,
  GB_OP_MEMALIGN,
  GB_OP_POSIX_MEMALIGN,
  GB_OP_ALIGNED_ALLOC,
  GB_OP_VALLOC,
  GB_OP_PVALLOC,
  GB_OP_NEW,
  GB_OP_NEW_ARRAY,
  /* Frees.  In a sampled capture they need match no block, and `size` is 1 if the thread's last
   * call allocated the block. */
  GB_OP_FREE,
  GB_OP_DELETE,
  GB_OP_DELETE_ARRAY,
  GB_OP_REALLOC_TO_ZERO,
  /* A quiet free, which is no event and need match no block: the first half of a realloc, or a free
   * inside another call to an allocator. */
  GB_OP_RELEASE,
  /* Defines the stream's stack number `size`, or defines it anew: the outermost `stack` frames of
   * the last definition, then a varint for each further frame, the zigzag step from the one before.
   * A stack too deep for one payload takes several records, each keeping all of the one before.
   */
  GB_OP_STACK,
  GB_OP_THREAD,       /* the stream passes to thread `size`; `stack` is 0 for a new thread */
  GB_OP_THREAD_NAME,  /* of thread `size` */
  GB_OP_PROCESS,      /* a GbProcessRecord, then name, executable and arguments, NUL after each */
  GB_OP_EXITING,      /* `size` is the kernel's VmData, or 0 */
  GB_OP_EXEC,         /* pid `size` tries this path, against GbObstacle `stack`; no path: failed */
  GB_OP_MODULE,       /* a GbModuleRecord, the build id, the path */
  GB_OP_OWN,          /* memory of the recorder's */
  GB_OP_MAP,          /* a GbMapRecord, the path */
  GB_OP_CUSTOM_ALLOC, /* a GbCustomRecord */
  GB_OP_CUSTOM_FREE,  /* a GbCustomRecord */
  GB_OP_ALLOCATOR_NAME, /* of allocator `size` */
  GB_OP_MARK,           /* its name */
  GB_OP_NOTICE,         /* `size` is a GbNotice; some have a text */
  /* Since version 2. */
  GB_OP_FORK,   /* process `size` is a copy of this one as it is now, and may log only much later */
  GB_OP_REAPED, /* process `size` has ended by now: this one has waited for it */
  GB_N_OPS = 32
} GbOp;

typedef enum
{
  GB_NOTICE_NOT_PATCHED = 1,
  GB_NOTICE_NO_LIBUNWIND,
  GB_NOTICE_OWN_MALLOC,
  GB_NOTICE_NO_MAPS,
  /* Since version 2. */
  GB_NOTICE_UNSEEN_HEAP,   /* a sentence */
  GB_NOTICE_UNSEEN_CUSTOM, /* a sentence */
  GB_NOTICE_BOUND_BY_NAME, /* a module's path; `stack` has GbCaptureFlags for what is missed */
  GB_NOTICE_NOT_PLANNED,   /* the path of a module that the launcher could not read */
  GB_NOTICE_UNSEEN_FREES,  /* the name of the request that freed many blocks at once */
  GB_NOTICE_SANITIZER,     /* the name of a module that maps memory by its own instructions */
  GB_NOTICE_STRANGER,      /* the name of an allocator that was called and is not recorded */
  GB_NOTICE_INLINED,       /* the same, for one that was called without passing any hook */
} GbNotice;

/* Since version 2, the record's `size` is the pid that the process itself sees, as in GB_OP_EXEC.
 */
typedef struct
{
  uint32_t parent_pid;
  uint32_t forked_from; /* a process's number, or 0 after exec */
} GbProcessRecord;

typedef struct
{
  uint64_t bias;
  uint32_t own; /* it is the recorder's */
  uint32_t id_length;
} GbModuleRecord;

typedef enum
{
  GB_MAP_LISTED, /* it was there when the process was first seen */
  GB_MAP_MMAP,
  GB_MAP_MUNMAP,
  GB_MAP_MPROTECT,
  GB_MAP_MREMAP_FROM, /* the pages given up, perhaps none */
  GB_MAP_MREMAP_TO,   /* the pages gained, perhaps none */
  GB_MAP_BRK_GROW,
  GB_MAP_BRK_SHRINK,
  GB_N_MAP_CALLS
} GbMapCall;

/* Our own bits, since the system's differ between processors. */
typedef enum
{
  GB_MAP_READ = 1 << 0,
  GB_MAP_WRITE = 1 << 1,
  GB_MAP_EXECUTE = 1 << 2,
  GB_MAP_SHARED = 1 << 3,
  GB_MAP_FILE = 1 << 4,
  GB_MAP_STACK = 1 << 5,
  GB_MAP_GROWS = 1 << 6, /* downwards, like the main stack, which VmData leaves out */
  GB_MAP_IMAGE = 1 << 7, /* the dynamic loader maps a library */
  GB_MAP_ALLOCATOR =
      1 << 8, /* since version 2: the call is an allocator's, made while it serves one */
} GbMapFlags;

typedef struct
{
  uint64_t source; /* mremap: the old address.  mmap, since version 2: the calling code */
  uint32_t call;
  uint32_t flags;
} GbMapRecord;

typedef struct
{
  uint64_t metadata;
  uint64_t allocator;
} GbCustomRecord;

typedef struct
{
  unsigned op;
  uint32_t stack; /* 0 for none */
  uint64_t stamp_step;
  uint64_t address_step; /* zigzag */
  uint64_t size;
} GbRecord;

static inline uint64_t
gb_zigzag (uint64_t step)
{
  return (step << 1) ^ (0 - (step >> 63));
}

static inline uint64_t
gb_unzigzag (uint64_t code)
{
  return (code >> 1) ^ (0 - (code & 1));
}

/* Returns the code of the width: the number of bytes, except that 7 stands for 8. */
static inline unsigned
gb_field_put (uint8_t **at, uint64_t value)
{
  unsigned width = ((71 - __builtin_clzll (value | 1)) >> 3) - (value == 0);

  width += width == 7;
  memcpy (*at, &value, 8);
  *at += width;
  return width - (width >> 3);
}

/* The same for a number that is seldom large.  Counting bits is slow on some processors. */
static inline unsigned
gb_field_put_small (uint8_t **at, uint64_t value)
{
  unsigned width = (value > 0) + (value > 0xff) + (value > 0xffff);

  if (__builtin_expect (value > 0xffffff, 0))
    return gb_field_put (at, value);
  memcpy (*at, &value, 8);
  *at += width;
  return width;
}

static inline uint64_t
gb_field_get (const uint8_t **at, unsigned code)
{
  static const uint64_t masks[8] = { 0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, UINT64_MAX };
  static const uint64_t widths[8] = { 0, 1, 2, 3, 4, 5, 6, 8 };
  uint64_t value;

  memcpy (&value, *at, 8);
  *at += widths[code];
  return value & masks[code];
}

/* Both return the end of the record, before any payload. */
static inline __attribute__ ((always_inline)) uint8_t *
gb_record_put (uint8_t *start, const GbRecord *record)
{
  uint8_t *at = start + 2;
  uint16_t head = record->op;

  head |= gb_field_put_small (&at, record->stamp_step) << 5;
  head |= gb_field_put (&at, record->address_step) << 8;
  head |= gb_field_put_small (&at, record->size) << 11;
  head |= gb_field_put_small (&at, record->stack) << 14;
  memcpy (start, &head, 2);
  return at;
}

static inline __attribute__ ((always_inline)) const uint8_t *
gb_record_get (const uint8_t *start, GbRecord *record)
{
  const uint8_t *at = start + 2;
  unsigned head = start[0] | start[1] << 8;

  record->op = head & 31;
  record->stamp_step = gb_field_get (&at, (head >> 5) & 7);
  record->address_step = gb_field_get (&at, (head >> 8) & 7);
  record->size = gb_field_get (&at, (head >> 11) & 7);
  record->stack = gb_field_get (&at, head >> 14);
  return at;
}
