/* gb-win-exits.c: the processes whose end has been seen, but none of their threads yet. */
#include "import/windows/gb-win-exits.h"

struct GbWinExits
{
  GHashTable *pids;
};

GbWinExits *
gb_win_exits_new (void)
{
  GbWinExits *self = g_new (GbWinExits, 1);

  self->pids = g_hash_table_new (NULL, NULL);
  return self;
}

void
gb_win_exits_free (GbWinExits *self)
{
  g_hash_table_unref (self->pids);
  g_free (self);
}

void
gb_win_exits_undo_process (GbWinExits *self, GbWinPhase phase, guint32 pid)
{
  if (phase == GB_WIN_END)
    g_hash_table_add (self->pids, GUINT_TO_POINTER (pid));
  else if (phase == GB_WIN_START)
    g_hash_table_remove (self->pids, GUINT_TO_POINTER (pid));
}

gboolean
gb_win_exits_undo_thread (GbWinExits *self, GbWinPhase phase, guint32 pid)
{
  return (phase == GB_WIN_START || phase == GB_WIN_END)
         && g_hash_table_remove (self->pids, GUINT_TO_POINTER (pid)) && phase == GB_WIN_END;
}
