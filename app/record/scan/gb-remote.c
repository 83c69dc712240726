/* gb-remote.c: reads another process's memory.
 *
 * Unlike process_vm_readv(), the file "mem" reads pages that the program has made inaccessible, is
 * allowed in every container that allows a debugger, and cannot come to mean another process.
 */
#include "record/scan/gb-remote.h"

#include "record/snapshot/gb-pagemap.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define N_ENTRIES 2048
#define BUFFER_SIZE (128 << 10)

struct GbRemote
{
  int memory;
  int pagemap;
  guint64 page_size;
  GCancellable *cancellable;
  guint64 entries[N_ENTRIES];
  guint64 words[BUFFER_SIZE / 8];
};

static int
open_in (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return open (path, O_RDONLY | O_CLOEXEC);
}

GbRemote *
gb_remote_new (const char *folder, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbRemote) self = g_new (GbRemote, 1);

  self->page_size = getpagesize ();
  self->cancellable = cancellable;
  self->memory = open_in (folder, "mem");
  self->pagemap = self->memory >= 0 ? open_in (folder, "pagemap") : -1;
  if (self->pagemap >= 0)
    return g_steal_pointer (&self);
  gb_fail (error, GB_ERROR_FAILED, _ ("Its memory cannot be read: %s"), g_strerror (errno));
  return NULL;
}

void
gb_remote_free (GbRemote *self)
{
  if (self->memory >= 0)
    close (self->memory);
  if (self->pagemap >= 0)
    close (self->pagemap);
  g_free (self);
}

gboolean
gb_remote_peek (GbRemote *self, guint64 address, guint64 *words, gsize n_words)
{
  return TEMP_FAILURE_RETRY (pread (self->memory, words, n_words * 8, address))
         == (gssize) n_words * 8;
}

static gboolean
fail_as_gone (GError **error)
{
  return gb_fail (error, GB_ERROR_TRUNCATED, _ ("It ended during the scan"));
}

/* A page that cannot be read, such as a guard, holds no pointers. */
static gboolean
read_run (GbRemote *self, guint64 at, guint64 end, GbWordsFunc func, gpointer user_data,
          GError **error)
{
  while (at < end)
    {
      gssize length =
          TEMP_FAILURE_RETRY (pread (self->memory, self->words, MIN (end - at, BUFFER_SIZE), at));

      if (length == 0)
        return fail_as_gone (error);
      if (length < 0 && errno != EIO)
        return gb_fail (error, GB_ERROR_FAILED, _ ("Its memory cannot be read: %s"),
                        g_strerror (errno));
      if (length > 0)
        func (at, self->words, length / 8, user_data);
      at = length > 0 ? at + length : (at | (self->page_size - 1)) + 1;
    }
  return TRUE;
}

static inline gboolean
is_wanted (guint64 entry, gboolean only_written)
{
  return (entry & (GB_PAGEMAP_PRESENT | GB_PAGEMAP_SWAPPED))
         && !(entry & (GB_PAGEMAP_GUARD | (only_written ? GB_PAGEMAP_FILE : 0)));
}

gboolean
gb_remote_walk (GbRemote *self, guint64 begin, guint64 end, gboolean only_written, GbWordsFunc func,
                gpointer user_data, GError **error)
{
  const guint64 size = self->page_size, last_end = (end + size - 1) & -size;

  begin = (begin + 7) & ~(guint64) 7;
  end &= ~(guint64) 7;
  for (guint64 page = begin & -size; begin < end && page < last_end;)
    {
      gsize n = MIN (N_ENTRIES, (last_end - page) / size);
      gboolean is_hole = TRUE;

      if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
        return FALSE;
      if (TEMP_FAILURE_RETRY (pread (self->pagemap, self->entries, n * 8, page / size * 8))
          != (gssize) n * 8)
        return fail_as_gone (error);
      for (gsize first = 0, after; first < n; first = after + 1)
        {
          for (after = first; after < n && is_wanted (self->entries[after], only_written);)
            after++;
          is_hole &= after == first;
          if (!read_run (self, MAX (begin, page + first * size), MIN (end, page + after * size),
                         func, user_data, error))
            return FALSE;
        }
      page += n * size;
      if (is_hole && page < last_end)
        gb_pagemap_skip_hole (self->pagemap, &page, last_end);
    }
  return TRUE;
}
