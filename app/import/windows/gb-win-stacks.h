/* gb-win-stacks.h: which events a stack belongs to.
 *
 * A stack names only a time and a thread, and it comes in a kernel half and a user half.
 */
#pragma once

#include "import/windows/gb-win-system.h"

/* ---- Events that share a time. */

/* What is known of whether a kind of event was recorded with stacks. */
typedef struct
{
  gboolean is_expected;  /* as with allocations and samples */
  gboolean seen_with;    /* some event certainly had one */
  gboolean seen_without; /* some event certainly had none */
} GbWinHabit;

/* How an event stands to the thread of a stack. */
typedef enum
{
  GB_WIN_TIE_SAME,
  GB_WIN_TIE_OPEN,     /* it names no thread, and nothing speaks against this one */
  GB_WIN_TIE_DOUBTFUL, /* it names another, or another process, but this one may have logged it */
  GB_WIN_TIE_NONE,
} GbWinTie;

/* The best first.  Among events that fit equally, the order of logging decides. */
typedef enum
{
  GB_WIN_FIT_GOOD,
  GB_WIN_FIT_UNLIKELY,
  GB_WIN_FIT_UNLIKELY_AND_OPEN,
  GB_WIN_FIT_DOUBTFUL,
  GB_WIN_FIT_NONE,
} GbWinFit;

static inline gboolean
gb_win_habit_has_stacks (const GbWinHabit *self)
{
  return self->seen_with || (self->is_expected && !self->seen_without);
}

GbWinFit gb_win_fit (gboolean kind_has_stacks, GbWinTie tie);

/* ---- Kernel halves with no user half of their own.
 *
 * Windows walks a thread's user stack once, as it leaves the kernel, for all that it logged there.
 * Give this the user halves and the events of threads, the latest first.  A half is any number; 0
 * stands for one whose frames are lost. */

typedef struct GbWinCallers GbWinCallers;

GbWinCallers *gb_win_callers_new (void);
void gb_win_callers_free (GbWinCallers *self);

void gb_win_callers_undo_user_half (GbWinCallers *self, guint32 tid, guint32 half);
void gb_win_callers_undo_thread (GbWinCallers *self, GbWinPhase phase, guint32 tid);

/* The user half that completes a kernel half logged on @tid at this point, or 0. */
guint32 gb_win_callers_get (GbWinCallers *self, guint32 tid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbWinCallers, gb_win_callers_free)
