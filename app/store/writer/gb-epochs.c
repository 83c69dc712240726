/* gb-epochs.c: a queue of epochs, through which ended threads pass to become spare. */
#include "store/writer/gb-epochs-private.h"

typedef struct
{
  guint32 process;
  guint32 thread;
} Ended;

typedef struct
{
  GbEpoch epoch;
  GArray *threads; /* Ended, with no later row */
} Entry;

struct GbEpochs
{
  GQueue entries;    /* eldest first */
  GArray *ended;     /* Ended, that are in no entry yet */
  GHashTable *spare; /* a GArray of threads, by process */
};

GbEpochs *
gb_epochs_new (void)
{
  GbEpochs *self = g_new0 (GbEpochs, 1);

  self->ended = g_array_new (FALSE, FALSE, sizeof (Ended));
  self->spare = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  return self;
}

static void
free_entry (gpointer data)
{
  g_autofree Entry *entry = data;

  g_array_unref (entry->epoch.starts);
  g_array_unref (entry->threads);
}

void
gb_epochs_free (GbEpochs *self)
{
  g_queue_clear_full (&self->entries, free_entry);
  g_array_unref (self->ended);
  g_hash_table_unref (self->spare);
  g_free (self);
}

void
gb_epochs_end_thread (GbEpochs *self, guint32 process, guint32 thread)
{
  g_array_append_vals (self->ended, &(Ended){ process, thread }, 1);
}

void
gb_epochs_add (GbEpochs *self, GbEpoch epoch, const guint8 *is_held)
{
  Entry entry = { epoch, g_array_new (FALSE, FALSE, sizeof (Ended)) };
  Ended *ended = (Ended *) self->ended->data;
  guint n_held = 0;

  for (guint i = 0; i < self->ended->len; i++)
    if (is_held[ended[i].thread])
      ended[n_held++] = ended[i];
    else
      g_array_append_val (entry.threads, ended[i]);
  g_array_set_size (self->ended, n_held);
  g_queue_push_tail (&self->entries, g_memdup2 (&entry, sizeof entry));
}

static void
add_spare (GbEpochs *self, Ended ended)
{
  GArray *threads = g_hash_table_lookup (self->spare, GUINT_TO_POINTER (ended.process));

  if (threads == NULL)
    g_hash_table_insert (self->spare, GUINT_TO_POINTER (ended.process),
                         threads = g_array_new (FALSE, FALSE, sizeof (guint32)));
  g_array_append_val (threads, ended.thread);
}

GbEpoch
gb_epochs_pass (GbEpochs *self, gint64 time)
{
  GbEpoch last = { 0 };
  Entry *entry;

  while ((entry = g_queue_peek_head (&self->entries)) != NULL && entry->epoch.time <= time)
    {
      g_clear_pointer (&last.starts, g_array_unref);
      last = entry->epoch;
      g_array_ref (last.starts);
      for (guint i = 0; i < entry->threads->len; i++)
        add_spare (self, g_array_index (entry->threads, Ended, i));
      free_entry (g_queue_pop_head (&self->entries));
    }
  return last;
}

guint32
gb_epochs_take_thread (GbEpochs *self, guint32 process)
{
  GArray *threads = g_hash_table_lookup (self->spare, GUINT_TO_POINTER (process));
  guint32 thread;

  if (threads == NULL || threads->len == 0)
    return 0;
  thread = g_array_index (threads, guint32, threads->len - 1);
  g_array_set_size (threads, threads->len - 1);
  return thread;
}
