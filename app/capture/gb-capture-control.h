/* gb-capture-control.h: how the launcher and the recorded processes work together.
 *
 * All of them map the start of one file as a GbControl.  Nobody holds a lock that another needs, so
 * any of them may be killed at any instruction.  Readers of a capture use only its header.
 */
#pragma once

#include "capture/gb-capture.h"

#include <pthread.h>

#define GB_CAPTURE_VARIABLE "GOLDBAR_CAPTURE" /* the file's path; goldbar.h knows this name too */
#define GB_RECORDING_VARIABLE                                                                      \
  "GOLDBAR_RECORDING" /* a GbInvitation's numbers, in hex, with dots                               \
                       */
#define GB_CONTROL_LAYOUT 2
#define GB_MAX_EXTENTS 2048
#define GB_EXTENT_MEMBERS 128
#define GB_PLAN_SLOTS 1024
#define GB_PLAN_ROOM (160 << 10)

/* How a new program finds the shared file, and knows it from a later one of the same name. */
typedef struct
{
  uint64_t cookie;
  uint64_t inode;
  uint64_t launcher; /* a pid, which has the file open as descriptor `fd` whatever its name */
  uint64_t fd;
  uint64_t denied; /* what the sandbox that the program inherits forbids */
  uint64_t lent;   /* 1 more than a descriptor of the file that the program inherits, or 0 */
} GbInvitation;

/* What the processes log at present. */
typedef enum
{
  GB_WANT_PROCESSES = 1 << 0, /* and threads, images and names: set until the recording ends */
  GB_WANT_ALLOCATIONS = 1 << 1,
  GB_WANT_FREES = 1 << 2, /* during a pause too, or blocks from before it would seem leaked */
  GB_WANT_FREE_STACKS = 1 << 3,
  GB_WANT_COMMIT = 1 << 4,
  GB_WANT_CUSTOM_ALLOCATIONS = 1 << 5,
  GB_WANT_CUSTOM_FREES = 1 << 6,
  GB_WANT_MARKS = 1 << 7,
  /* With --sample, these take the place of GB_WANT_ALLOCATIONS and the two after it. */
  GB_WANT_SAMPLES = 1 << 12,
  GB_WANT_SAMPLE_FREES = 1 << 13,
  GB_WANT_SAMPLE_FREE_STACKS = 1 << 14,
} GbWant;

#define GB_BUFFER_FULL 1u
#define GB_MEMBER_EXPECTED UINT32_MAX /* as `process`: a child that has not joined yet */

#define GB_LEFTOVER_TAIL 256

/* What /tmp/perf-PID.map was as a process joined, and so before it could write there. */
typedef struct
{
  uint64_t size; /* 0 if there was none */
  uint64_t time; /* of its last change, in nanoseconds of real time */
  uint64_t hash; /* of its last GB_LEFTOVER_TAIL bytes */
} GbLeftoverMap;

static inline uint64_t
gb_leftover_hash (const unsigned char *bytes, long length)
{
  uint64_t hash = 0;

  for (long i = 0; i < length; i++)
    hash = (hash ^ bytes[i]) * 0x100000001b3u;
  return hash;
}

/* A running process.  It takes a free entry by setting `process`, and sets `pid` last.  The
 * launcher clears the entry when the process has gone. */
typedef struct
{
  uint32_t process;
  uint32_t pid;           /* as the launcher sees it */
  uint32_t inner_pid;     /* as the process does */
  uint32_t pid_namespace; /* the inode of its own, or 0 if that is unknown */
  uint64_t own_resident;  /* bytes of its resident size that are the recorder's */
  GbLeftoverMap leftover;
} GbMember;

/* This takes the place of an extent's first buffer. */
typedef struct
{
  /* 0 if the buffer is free, or else its process's number shifted left by one, with GB_BUFFER_FULL
   * once the process has finished with it. */
  uint32_t states[GB_EXTENT_BUFFERS];
  uint64_t asking; /* a bit for each buffer that holds a new GbPetition */
  GbMember members[GB_EXTENT_MEMBERS];
} GbExtentHead;

typedef enum
{
  GB_PETITION_PID,      /* which is mine?  `address` holds my number, and `parent` is a hint */
  GB_PETITION_PLAN,     /* for the module at `address`, called `text`, with this build id */
  GB_PETITION_SNAPSHOT, /* called `text` */
  GB_PETITION_EXIT,     /* I am about to end */
  GB_PETITION_FILE, /* send the shared file through my socket `parent`, whose inode is `address` */
  GB_PETITION_LIBRARY, /* the same, for the recorder's library */
} GbPetitionKind;

/* Where a thread stands, and what it holds there. */
typedef struct
{
  uint64_t stack_pointer; /* nothing below it is in use */
  uint64_t thread_pointer;
  uint64_t values[48];
} GbRegisters;

/* A thread asks something of the launcher by filling a free buffer with this, and waiting. */
typedef struct
{
  GbBufferHeader header; /* of length 0, so that a reader sees no records */
  uint32_t answered;     /* a futex */
  uint32_t kind;
  uint32_t parent; /* a pid; the answer to GB_PETITION_PID sets this and the header's */
  uint32_t id_length;
  uint64_t address;
  uint8_t id[64];
  GbRegisters registers; /* for a snapshot or an exit */
  char text[4096];
  uint64_t answer[]; /* a GbHookPlan */
} GbPetition;

#define GB_ANSWER_ROOM (GB_BUFFER_SIZE - sizeof (GbPetition))

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it parts the cache lines. */
typedef struct
{
  GbCaptureHeader header;
  GbCaptureDebt debt;
  uint32_t layout;
  uint32_t pid_namespace; /* the inode of the launcher's */
  uint64_t cookie;
  uint64_t sample_seed;
  uint32_t typed_pid; /* the first process stores its arguments if it has this pid */

  _Alignas(64) uint32_t wanted; /* GbWant; read at each call, so its cache line seldom changes */
  uint32_t gated; /* a futex: the process whose threads wait before they move a block, or 0 */

  _Alignas(64) uint32_t bell; /* a futex that wakes the launcher */
  uint32_t freed;             /* a futex that the launcher advances when buffers are free */
  uint32_t n_filled;
  uint32_t n_processes;
  uint32_t n_streams;
  uint32_t n_extents;
  uint32_t is_polled;    /* some process may not ring the bell, or read a clock */
  uint64_t recent_stamp; /* for the latter */

  /* Robust, and held by the launcher throughout, so the kernel marks it if the launcher dies. */
  pthread_mutex_t launcher;

  uint64_t extents[GB_MAX_EXTENTS]; /* offsets */

  /* Plans of files that have a build id, until there is no room.  A slot is 0, or 1 more than an
   * index into `plans`.  The search starts at gb_plan_first_slot(), and goes on to a free slot. */
  uint32_t plan_slots[GB_PLAN_SLOTS];
  uint64_t plans[GB_PLAN_ROOM / 8];
} GbControl;

#define GB_CONTROL_SIZE                                                                            \
  ((sizeof (GbControl) + GB_BUFFER_SIZE - 1) / GB_BUFFER_SIZE * GB_BUFFER_SIZE)

#define gb_load(place) __atomic_load_n (place, __ATOMIC_ACQUIRE)
#define gb_store(place, value) __atomic_store_n (place, value, __ATOMIC_RELEASE)
#define gb_add(place, value) __atomic_add_fetch (place, value, __ATOMIC_SEQ_CST)
#define gb_swap_if(place, expected, value) __sync_bool_compare_and_swap (place, expected, value)

static inline unsigned
gb_plan_first_slot (const uint8_t *id, size_t length)
{
  unsigned sum = 0;

  for (size_t i = 0; i < length; i++)
    sum = sum * 31 + id[i];
  return sum % GB_PLAN_SLOTS;
}

static inline GbBufferHeader *
gb_extent_get_buffer (GbExtentHead *extent, unsigned index)
{
  return (GbBufferHeader *) ((uint8_t *) extent + (size_t) index * GB_BUFFER_SIZE);
}

#ifdef __x86_64__
/* About 5 ns a step: less than an address takes to pass between two cores. */
static inline uint64_t
gb_tsc_stamp (void)
{
  return __builtin_ia32_rdtsc () >> 4;
}
#endif

/* Ends the recording, unless it has ended.  Take the time @now first, so no call before it is lost.
 */
static inline void
gb_control_end (GbControl *control, GbCaptureEnding ending, int error_number, uint64_t now)
{
  if (gb_swap_if (&control->header.ending, GB_CAPTURE_OPEN, ending))
    {
      control->header.error_number = error_number;
      gb_swap_if (&control->header.stop_time, 0, now);
    }
  gb_store (&control->wanted, 0);
}
