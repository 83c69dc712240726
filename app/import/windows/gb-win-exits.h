/* gb-win-exits.h: finds the last thread of each process that exits.
 *
 * A trace need not list a process's threads, so only what follows a thread's end can tell that it
 * was the last.  Give this the events of processes and threads, the latest first.
 */
#pragma once

#include "import/windows/gb-win-system.h"

typedef struct GbWinExits GbWinExits;

GbWinExits *gb_win_exits_new (void);
void gb_win_exits_free (GbWinExits *self);

void gb_win_exits_undo_process (GbWinExits *self, GbWinPhase phase, guint32 pid);

/* TRUE for a thread's end that only its process's end follows. */
gboolean gb_win_exits_undo_thread (GbWinExits *self, GbWinPhase phase, guint32 pid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbWinExits, gb_win_exits_free)
