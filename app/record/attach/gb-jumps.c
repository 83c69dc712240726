/* gb-jumps.c: a thread that stands among the replaced instructions, or will return there from a
 * signal handler, is first moved to their copies.  So the process is sound at every step. */
#include "record/attach/gb-jumps.h"

#include "record/attach/gb-borrowed-thread.h"

#define MOST_STACK                                                                                 \
  (256 << 10)       /* bytes above a stack pointer that are searched for signal frames             \
                     */
#define SAVED_IP 22 /* words from a signal frame's start */

GArray *
gb_jumps_read_notes (GbHost *host, const GbAttachRequest *answer)
{
  GArray *notes = g_array_new (FALSE, FALSE, sizeof (GbPatchNote));

  g_array_set_size (notes, MIN (answer->n_notes, GB_MAX_PATCHES));
  if (!gb_host_read (host, answer->notes, notes->data, notes->len * sizeof (GbPatchNote)))
    g_array_set_size (notes, 0);
  return notes;
}

/* Where the instruction at @ip runs from now, or 0 if it stays. */
static guint64
find_copy (const GArray *notes, guint64 ip)
{
  for (guint i = 0; i < notes->len; i++)
    {
      const GbPatchNote *note = &g_array_index (notes, GbPatchNote, i);
      guint64 offset = ip - note->function;

      if (note->is_wanted && offset < GB_JUMP_SIZE && note->moved[offset] != 0)
        return note->code + note->moved[offset];
    }
  return 0;
}

static gboolean
move_thread (GbHost *host, const GArray *notes, GPid tid, const GArray *mappings)
{
  g_autofree guint64 *words = NULL;
  const GbMapping *stack;
  guint64 ip, sp, copy;
  gsize n;

  if (!gb_thread_get_place (tid, &ip, &sp))
    return TRUE;
  if ((copy = find_copy (notes, ip)) != 0 && !gb_thread_set_ip (tid, copy))
    return FALSE;
  /* A handler that has just returned has taken the frame's first word off the stack. */
  sp = (sp & -8) - 8;
  stack = gb_mappings_find (mappings, sp);
  n = stack != NULL ? MIN (stack->end - sp, MOST_STACK) / 8 : 0;
  words = g_new (guint64, n + 1);
  if (!gb_host_read (host, sp, words, n * 8))
    return TRUE;
  for (gsize i = SAVED_IP; i < n; i++)
    if (words[i - SAVED_IP] == host->sigreturn && (copy = find_copy (notes, words[i])) != 0
        && !gb_host_write (host, sp + i * 8, &copy, sizeof copy))
      return FALSE;
  return TRUE;
}

/* The module may have gone since the note was made. */
static gboolean
replace (GbHost *host, guint64 address, const guint8 *old, const guint8 *new)
{
  guint8 found[GB_JUMP_SIZE];

  return !gb_host_read (host, address, found, sizeof found)
         || memcmp (found, old, sizeof found) != 0
         || gb_host_write (host, address, new, sizeof found);
}

gboolean
gb_jumps_write (GbHost *host, const GArray *notes, const GbFreeze *freeze, const GArray *mappings)
{
  const GArray *threads = gb_freeze_get_threads (freeze);

  for (guint i = 0; i < threads->len; i++)
    if (!move_thread (host, notes, g_array_index (threads, GbFrozenThread, i).tid, mappings))
      return FALSE;
  for (guint i = 0; i < notes->len; i++)
    {
      const GbPatchNote *note = &g_array_index (notes, GbPatchNote, i);

      if (note->is_wanted && !replace (host, note->function, note->original, note->jump))
        return FALSE;
    }
  return TRUE;
}

void
gb_jumps_remove (GbHost *host, const GArray *notes)
{
  for (guint i = 0; i < notes->len; i++)
    {
      const GbPatchNote *note = &g_array_index (notes, GbPatchNote, i);

      replace (host, note->function, note->jump, note->original);
    }
}
