/* gb-process.h: joins the recording when a process starts or forks, and notes its end. */
#pragma once

#include "preload/log/gb-thread-log.h"

#pragma GCC visibility push(hidden)

/* The kernel zeroes this in a child, however it was forked, which makes the child begin anew. */
typedef struct
{
  _Alignas(GB_LARGEST_PAGE) const uint32_t *wanted; /* NULL until begun */
  uint32_t beginning;
  uint32_t exiting;
  uint32_t ending; /* these two are locks of gb-endings.c */
  uint32_t changing_action;
} GbProcessLife;

extern GbProcessLife gb_process_life;

/* Joins as a new program, and has @hook find and hook its modules. */
void gb_process_start (void (*hook) (GbThreadLog *log));

/* For attaching.  The first waits for the threads to leave an earlier recording's hooks.  The
 * second joins, and has @hook get the modules ready.  Nothing is wanted until the third, which
 * lists the mappings. */
void gb_process_await_quiet (void);
bool gb_process_prepare (void (*hook) (GbThreadLog *log));
bool gb_process_resume (void);

/* Lets go of a recording that has ended. */
void gb_process_leave (void);

/* Joins as a child, as process @number, or 0 for the next.  Returns the GbWant bits. */
unsigned gb_process_begin_child (uint32_t number);

/* Whether the caller is a child of vfork(), which shares all this with its parent. */
bool gb_process_is_borrowed (void);

/* For both, @registers is what a scan should take for the thread's, or NULL for the present ones.
 */
void gb_process_note_exit (const GbRegisters *registers);

/* Asks the launcher for something that has no answer but to be done, and waits. */
void gb_process_ask (GbPetitionKind kind, const char *text, const GbRegisters *registers);

/* The GbWant bits.  Every hook asks this before it touches a log. */
GB_INLINE unsigned
gb_wanted (void)
{
  const uint32_t *wanted = gb_load (&gb_process_life.wanted);

  return GB_LIKELY (wanted != NULL) ? __atomic_load_n (wanted, __ATOMIC_RELAXED)
                                    : gb_process_begin_child (0);
}

#pragma GCC visibility pop
