/* gb-thread-log.h: all that one thread needs to log a call.  Every hook goes through here. */
#pragma once

#include "preload/log/gb-mappings.h"
#include "preload/log/gb-stack-table.h"
#include "preload/stream/gb-link.h"
#include "preload/unwind/gb-stack-guess.h"

#pragma GCC visibility push(hidden)

#define GB_LOG_LEVELS 4

/* It passes to a new thread once its owner has ended. */
typedef struct GbThreadLog GbThreadLog;
struct GbThreadLog
{
  uintptr_t busy; /* where on its stack the owner is using it, or 0 */
  GbRecordStream stream;
  uint64_t generation;    /* gb_code_generation, when its stacks were last forgotten */
  GbStackBounds unlogged; /* where on the main stack a call tells of its growth */
  bool uses_libunwind;
  bool pinned; /* its tid cannot tell whether its thread lives */
  GbThreadLog *next;
  GbStackGuesser guesser;
  GbUnwinder unwinder;
  uint8_t scratch[GB_PAYLOAD_LIMIT];
  GbStackTable stacks;
};

/* A hook that interrupts another, from a signal handler or the allocator, takes the next. */
extern __thread GbThreadLog *gb_thread_logs[GB_LOG_LEVELS];

/* A thread's logs count only while these two are equal. */
extern __thread uint32_t gb_thread_epoch;
extern uint32_t gb_log_epoch;

/* For a new process or recording: no thread has a log. */
void gb_thread_logs_reset (void);

/* Whether some thread is using one. */
bool gb_thread_logs_are_busy (void);

GbThreadLog *gb_thread_log_enter_slowly (uintptr_t frame);
uint32_t gb_thread_log_unwind (GbThreadLog *self, const GbCaller *caller);
uint32_t gb_thread_log_stack_slowly (GbThreadLog *self, const GbCaller *caller, bool under_lock);

/* Logs @op with @text, which may be NULL, through a log of its own choosing. */
void gb_log_text (GbOp op, uint64_t number, uint32_t detail, const char *text);

/* The calling thread's log until gb_thread_log_leave(), or NULL if the call is not to be logged. */
GB_INLINE GbThreadLog *
gb_thread_log_enter (void)
{
  uintptr_t frame = (uintptr_t) __builtin_frame_address (0);
  GbThreadLog *self = gb_thread_logs[0];

  if (GB_UNLIKELY (gb_thread_epoch != gb_log_epoch || self == NULL || self->busy != 0))
    return gb_thread_log_enter_slowly (frame);
  self->busy = frame;
  gb_signal_fence ();
  return self;
}

GB_INLINE void
gb_thread_log_leave (GbThreadLog *self)
{
  gb_signal_fence ();
  self->busy = 0;
}

/* The number of @caller's stack, which is logged if it is new to this log.  @under_lock if the
 * thread may hold the allocator's lock, or the loader's. */
GB_INLINE uint32_t
gb_thread_log_stack (GbThreadLog *self, const GbCaller *caller, bool under_lock)
{
  uint32_t number;
  uint64_t hash;

  if (GB_UNLIKELY (self->generation != __atomic_load_n (&gb_code_generation, __ATOMIC_RELAXED)
                   || caller->sp - self->unlogged.low < self->unlogged.span
                   || self->uses_libunwind))
    return gb_thread_log_stack_slowly (self, caller, under_lock);
  hash = gb_stack_guesser_guess (&self->guesser, caller, self->unwinder.own);
  number = hash != 0 ? gb_stack_table_find (&self->stacks, hash) : 0;
  return GB_LIKELY (number != 0) ? number : gb_thread_log_unwind (self, caller);
}

/* As gb_stream_hold().  A scan needs a moment at which no thread holds a stamp, so a call that is
 * not inside another first waits at the gate.  It may have a lock that others need, so not for
 * long. */
GB_INLINE uint64_t
gb_thread_log_hold (GbThreadLog *self)
{
  if (GB_UNLIKELY (gb_load (&gb_link.control->gated) == gb_link.number)
      && self == gb_thread_logs[0])
    gb_link_wait (&gb_link.control->gated, gb_link.number);
  return gb_stream_hold (&self->stream);
}

/* GB_MAPS_SCRATCH bytes or more, apart from `scratch`, that last until the next stack is taken. */
GB_INLINE char *
gb_thread_log_borrow (GbThreadLog *self)
{
  return (char *) self->unwinder.fresh;
}

#pragma GCC visibility pop
