/* gb-memo.c: the latest few answers to one kind of question. */
#include "analysis/scan/gb-memo-private.h"

#include <string.h>

typedef struct
{
  char *question; /* NULL while unused */
  gpointer answer;
} Entry;

struct GbMemo
{
  GMutex lock;
  GDestroyNotify release;
  guint size;
  Entry entries[]; /* the latest first */
};

GbMemo *
gb_memo_new (guint size, GDestroyNotify release)
{
  GbMemo *self = g_malloc0 (sizeof *self + size * sizeof (Entry));

  g_mutex_init (&self->lock);
  self->release = release;
  self->size = size;
  return self;
}

static void
clear_entry (GbMemo *self, Entry *entry)
{
  g_clear_pointer (&entry->answer, self->release);
  g_free (entry->question);
}

void
gb_memo_free (GbMemo *self)
{
  for (guint i = 0; i < self->size; i++)
    clear_entry (self, &self->entries[i]);
  g_mutex_clear (&self->lock);
  g_free (self);
}

/* Puts the entry for @question first, or failing that the last entry. */
static gboolean
bring_forward (GbMemo *self, const char *question, gboolean or_last)
{
  for (guint i = 0; i < self->size; i++)
    if (g_strcmp0 (self->entries[i].question, question) == 0 || (or_last && i + 1 == self->size))
      {
        Entry entry = self->entries[i];

        memmove (self->entries + 1, self->entries, i * sizeof entry);
        self->entries[0] = entry;
        return TRUE;
      }
  return FALSE;
}

gpointer
gb_memo_find (GbMemo *self, const char *question)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return bring_forward (self, question, FALSE) ? g_atomic_rc_box_acquire (self->entries[0].answer)
                                               : NULL;
}

void
gb_memo_keep (GbMemo *self, const char *question, gpointer answer)
{
  Entry evicted;

  g_mutex_lock (&self->lock);
  bring_forward (self, question, TRUE);
  evicted = self->entries[0];
  self->entries[0] = (Entry){ g_strdup (question), g_atomic_rc_box_acquire (answer) };
  g_mutex_unlock (&self->lock);
  clear_entry (self, &evicted);
}
