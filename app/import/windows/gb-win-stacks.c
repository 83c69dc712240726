/* gb-win-stacks.c: the rank of an event, and each thread's next user half.
 *
 * Most stacks of a heap trace are user halves, so the busy threads are kept in front of the table.
 */
#include "import/windows/gb-win-stacks.h"

#define N_RECENT 251

typedef struct
{
  guint32 tid;
  guint32 half;
} Caller;

struct GbWinCallers
{
  Caller recent[N_RECENT];
  GHashTable *others; /* halves by tid */
};

GbWinFit
gb_win_fit (gboolean kind_has_stacks, GbWinTie tie)
{
  if (tie == GB_WIN_TIE_NONE)
    return GB_WIN_FIT_NONE;
  if (tie == GB_WIN_TIE_DOUBTFUL)
    return GB_WIN_FIT_DOUBTFUL;
  if (kind_has_stacks)
    return GB_WIN_FIT_GOOD;
  return tie == GB_WIN_TIE_SAME ? GB_WIN_FIT_UNLIKELY : GB_WIN_FIT_UNLIKELY_AND_OPEN;
}

GbWinCallers *
gb_win_callers_new (void)
{
  GbWinCallers *self = g_new0 (GbWinCallers, 1);

  self->others = g_hash_table_new (NULL, NULL);
  return self;
}

void
gb_win_callers_free (GbWinCallers *self)
{
  g_hash_table_unref (self->others);
  g_free (self);
}

void
gb_win_callers_undo_user_half (GbWinCallers *self, guint32 tid, guint32 half)
{
  Caller *slot = &self->recent[tid % N_RECENT];

  if (slot->tid != tid)
    g_hash_table_insert (self->others, GUINT_TO_POINTER (slot->tid), GUINT_TO_POINTER (slot->half));
  *slot = (Caller){ tid, half };
}

/* A later thread with the same id called nothing before it. */
void
gb_win_callers_undo_thread (GbWinCallers *self, GbWinPhase phase, guint32 tid)
{
  if (phase == GB_WIN_START || phase == GB_WIN_END)
    gb_win_callers_undo_user_half (self, tid, 0);
}

guint32
gb_win_callers_get (GbWinCallers *self, guint32 tid)
{
  const Caller *slot = &self->recent[tid % N_RECENT];

  /* The idle threads, which all have the id 0, never leave the kernel. */
  if (tid == 0 || tid == GB_NO_ID)
    return 0;
  return slot->tid == tid
             ? slot->half
             : GPOINTER_TO_UINT (g_hash_table_lookup (self->others, GUINT_TO_POINTER (tid)));
}
