/* gb-preload.h: what the parts of the library inside the recorded program share.
 *
 * Hooks run inside malloc, the dynamic loader and signal handlers.  So this code takes no lock,
 * never uses the program's heap, keeps no descriptor open, reaches no cancellation point and leaves
 * errno alone.  Its tables are shared anonymous memory, which VmData does not count and a child
 * does not inherit.
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "capture/gb-capture-records.h"

#include <stdbool.h>
#include <sys/syscall.h>

#define GB_KEPT_FRAMES 256
#define GB_EXPORT __attribute__ ((visibility ("default")))
#define GB_INLINE static inline __attribute__ ((always_inline))
#define GB_LIKELY(condition) __builtin_expect (!!(condition), 1)
#define GB_UNLIKELY(condition) __builtin_expect (!!(condition), 0)
#define GB_COUNT(array) (sizeof (array) / sizeof (array)[0])

#ifdef __x86_64__
#define GB_LARGEST_PAGE 4096
#else
#define GB_LARGEST_PAGE 65536
#endif

#define GB_STREAM_LEVELS 4
#define GB_RULE_SLOTS 32768
#define GB_RULES_SIZE (GB_RULE_SLOTS * sizeof (uint64_t))
#define GB_STACK_SLOTS 32768

#pragma GCC visibility push(hidden)

/* The registers of the code that called a hook.  An ip of 0 asks for no stack. */
typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  uintptr_t bp;
} GbCaller;

/* Only for the body of an exported function, or what is always inlined into one. */
#define GB_CALLER()                                                                                \
  ((GbCaller){ (uintptr_t) __builtin_return_address (0),                                           \
               (uintptr_t) __builtin_frame_address (0) + 16,                                       \
               *(uintptr_t *) __builtin_frame_address (0) })

/* How to get from a frame to its caller's, on x86-64. */
typedef enum
{
  GB_RULE_UNKNOWN,   /* leave it to libunwind */
  GB_RULE_SP,        /* the caller's sp is sp + offset */
  GB_RULE_BP,        /* bp + offset */
  GB_RULE_REALIGNED, /* it is stored at bp + offset */
  GB_RULE_SIGNAL,
  GB_RULE_END,
} GbRuleKind;

typedef union
{
  struct
  {
    int32_t offset;
    int16_t saved_bp; /* from the caller's sp; 0 if bp is unchanged */
    uint16_t kind;
  };
  uint64_t bits;
} GbRule;

typedef struct
{
  uintptr_t ip;
  uintptr_t sp;
  GbRule rule;
  uint64_t hash; /* of the ips from the outermost frame to this one */
} GbFrame;

/* One thread writes to a stream.  It passes to a new thread once its owner has ended. */
typedef struct GbStream GbStream;
struct GbStream
{
  uintptr_t busy; /* where on its stack the owner is using it, or 0 */
  uint8_t *at;
  uint8_t *end;
  GbBufferHeader *buffer;
  uint64_t stamp;
  uint64_t address;

  uint64_t generation;
  int depth;    /* of frames */
  int n_simple; /* so many outermost frames need only sp to be unwound */
  uint32_t stack_mask;
  uint32_t n_stacks; /* logged so far */
  int n_defined;
  uintptr_t module_start; /* the module that was last found to be logged */
  uintptr_t module_size;

  uint32_t *buffer_state;
  uint64_t *filled; /* the extent's bits for buffers that this process has filled before */
  uint32_t id;
  uint32_t sequence;
  uint32_t tid;
  bool under_lock; /* the caller may hold the allocator's lock, or the loader's */
  bool pinned;     /* its tid cannot tell whether its thread lives */
  GbStream *next;

  GbFrame frames[GB_KEPT_FRAMES + 1]; /* the last stack, outermost first */
  GbFrame fresh[GB_KEPT_FRAMES];
  uintptr_t defined[GB_KEPT_FRAMES + 1]; /* the last stack that was logged */
  union
  {
    uint8_t payload[GB_PAYLOAD_LIMIT];
    void *addresses[GB_KEPT_FRAMES + 64];
  };
  _Alignas(64) uint64_t stacks[GB_STACK_SLOTS]; /* hashes, by number less one */
};

typedef struct
{
  /* A hook that interrupts another, from a signal handler or the allocator, takes the next. */
  GbStream *streams[GB_STREAM_LEVELS];
  bool own; /* the recorder is calling out, and what comes back is not the program's doing */
  bool in_libunwind;
} GbThreadState;

/* The kernel zeroes this in a child, however it was forked, which makes the child begin anew. */
typedef struct
{
  _Alignas(GB_LARGEST_PAGE) GbControl *control; /* NULL until begun */
  uint32_t flags;
  uint32_t n_streams;
  uint64_t generation; /* advances when a library is unloaded */
  uint64_t *rules;

  _Alignas(64) uint64_t last_stamp;
  uint32_t beginning;
  uint32_t exiting;
  uint32_t number;
  uint32_t pid;
  uint32_t snapshot_turn;
  GbMember *member; /* NULL if the launcher does not watch this process */
  GbStream *streams;
  GbStream *next_to_probe;
  bool rule_pages[GB_RULES_SIZE / 4096];
  uint64_t modules[509]; /* the starts of some that are logged */
  struct
  {
    uint8_t *start;
    uint64_t filled;
  } extents[GB_MAX_EXTENTS];
} GbProcessState;

extern GbProcessState gb_process;
extern __thread GbThreadState gb_thread;

/* ---- gb-system.c */

/* A system call that no hook sees.  Failure is a negative errno. */
long gb_system_call (long number, const long arguments[6]);
#define gb_syscall(number, ...) gb_system_call (number, (const long[6]){ __VA_ARGS__ })
#define gb_failed(result) ((unsigned long) (result) > -4096ul)

/* The definition of @name that ours hides, or NULL; kept in *@cache. */
void *gb_find_next (void **cache, const char *name);
#define GB_NEXT(name)                                                                              \
  ({                                                                                               \
    static void *next_;                                                                            \
    (__typeof__ (&(name))) (GB_LIKELY (next_ != NULL) ? next_ : gb_find_next (&next_, #name));     \
  })

void *gb_map_own (size_t size);
void gb_count_own_resident (size_t bytes);
uint64_t gb_block_signals (void);
void gb_restore_signals (uint64_t mask);
uint32_t gb_tid_of (pthread_t thread);
long gb_open (const char *path, int flags);

/* Both end @buffer with a NUL and return the length before it, which is 0 on failure. */
size_t gb_read_file (const char *path, char *buffer, size_t size);
size_t gb_read_link (const char *path, char *buffer, size_t size);

/* ---- gb-process.c */

extern GbControl *gb_capture;
extern const char *gb_capture_setting; /* GOLDBAR_CAPTURE=path */

unsigned gb_process_begin (void);
void gb_ring_launcher (void);

/* Waits a short while for *@word to change from @value.  False if the recording has ended. */
bool gb_wait_for_launcher (uint32_t *word, uint32_t value);
bool gb_check_launcher (void);

/* Waits for the launcher to take a resident set.  @name is NULL at exit. */
void gb_ask_for_snapshot (const char *name);

/* The GbWant bits.  Every hook asks this before it touches a stream. */
GB_INLINE unsigned
gb_wanted (void)
{
  GbControl *control = gb_load (&gb_process.control);

  return GB_LIKELY (control != NULL) ? __atomic_load_n (&control->wanted, __ATOMIC_RELAXED)
                                     : gb_process_begin ();
}

/* ---- gb-stream.c */

GbStream *gb_stream_enter_slowly (uintptr_t frame);
bool gb_stream_next_buffer (GbStream *self);
uint64_t gb_clock_stamp (void);

/* @payload may be the stream's own. */
void gb_stream_put_long (GbStream *self, GbOp op, uint64_t stamp, uint64_t address, uint64_t size,
                         uint32_t stack, const void *payload, size_t length);

/* Logs @op with @text, which may be NULL, through a stream of its own choosing. */
void gb_log_text (GbOp op, uint64_t number, const char *text);

/* The calling thread's stream until gb_stream_leave(), or NULL if the call is lost. */
GB_INLINE GbStream *
gb_stream_enter (void)
{
  uintptr_t frame = (uintptr_t) __builtin_frame_address (0);
  GbStream *self = gb_thread.streams[0];

  if (GB_UNLIKELY (self == NULL || self->busy != 0))
    return gb_stream_enter_slowly (frame);
  self->busy = frame;
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  return self;
}

GB_INLINE void
gb_stream_leave (GbStream *self)
{
  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  self->busy = 0;
}

/* Streams are merged by stamp.  So stamp a release before it happens and a claim after, and take
 * the stack first, since that may log records too. */
GB_INLINE uint64_t
gb_stream_stamp (const GbStream *self)
{
#ifdef __x86_64__
  if (GB_LIKELY (gb_process.flags & GB_CAPTURE_TSC))
    {
      uint64_t now;

      if (__atomic_load_n (&gb_process.n_streams, __ATOMIC_RELAXED) > 1)
        {
          __builtin_ia32_lfence ();
          return gb_tsc_stamp ();
        }
      /* With nothing to merge, steps of under a microsecond are not worth their bytes. */
      now = gb_tsc_stamp ();
      return now - self->stamp < 128 ? self->stamp : now;
    }
#endif
  return gb_clock_stamp ();
}

/* Writes a record that the reader does not see yet.  There must be room. */
GB_INLINE void
gb_stream_write (GbStream *self, GbOp op, uint64_t stamp, uint64_t address, uint64_t size,
                 uint32_t stack)
{
  uint64_t step = stamp > self->stamp ? stamp - self->stamp : 0;
  GbRecord record = { op, stack, step, gb_zigzag (address - self->address), size };

  self->stamp += step;
  self->address = address;
  self->at = gb_record_put (self->at, &record);
}

GB_INLINE void
gb_stream_publish (GbStream *self)
{
  self->buffer->count++;
  gb_store (&self->buffer->length, self->at - (uint8_t *) (self->buffer + 1));
}

GB_INLINE bool
gb_stream_reserve (GbStream *self, size_t length)
{
  return GB_LIKELY ((size_t) (self->end - self->at) >= length) || gb_stream_next_buffer (self);
}

/* ---- Stacks: gb-unwind.c, gb-cfi.c, gb-libunwind.c and gb-modules.c */

/* The number of @caller's stack, which is logged if it is new to the stream. */
uint32_t gb_stream_stack (GbStream *self, const GbCaller *caller);

GbRule gb_cfi_find_rule (uintptr_t return_address);

void gb_libunwind_load (void);
bool gb_libunwind_is_loaded (void);

/* Innermost first, starting inside the recorder.  0 if libunwind cannot be used. */
int gb_libunwind_backtrace (void **addresses, int limit);

/* Answers libunwind's test of whether @address can be read, as write() would. */
long gb_libunwind_probe (long address);

void gb_modules_log_all (GbStream *stream);
void gb_modules_log_one (GbStream *stream, uintptr_t address);
void gb_modules_forget (void);

/* Libraries that @load brings in are the recorder's. */
void gb_modules_load_own (void (*load) (void));

/* The path of this library, as LD_PRELOAD gave it. */
const char *gb_modules_own_path (void);

/* ---- gb-heap.c */

/* False if the program has a malloc of its own in front of ours. */
bool gb_heap_is_hooked (void);
size_t gb_heap_own_room (void);

/* ---- Address space: gb-commit.c, gb-patch.c and gb-exec.c */

extern bool gb_patched;

/* Makes the calls that glibc and its loader make themselves come to gb_intercept(). */
void gb_patch (void);

/* Makes a system call that maps or executes, and logs it.  Failure is a negative errno. */
long gb_intercept (long number, const long arguments[6], const GbCaller *caller, bool by_loader);
long gb_exec (long number, const long arguments[6]);
void gb_commit_begin (GbStream *stream);

#pragma GCC visibility pop
