/* gb-scan-subject.c: what a scan must be told of a process. */
#include "record/scan/gb-scan-subject.h"

#include <stdlib.h>

static void
clear_image (gpointer data)
{
  GbLoadedImage *image = data;

  g_free (image->path);
  g_free (image->identity);
}

GbScanSubject *
gb_scan_subject_new (void)
{
  GbScanSubject *self = g_new0 (GbScanSubject, 1);

  self->areas = gb_range_map_new ();
  self->images = g_array_new (FALSE, FALSE, sizeof (GbLoadedImage));
  g_array_set_clear_func (self->images, clear_image);
  return self;
}

void
gb_scan_subject_free (GbScanSubject *self)
{
  g_free (self->blocks);
  gb_range_map_free (self->areas);
  g_array_unref (self->images);
  g_free (self);
}

/* A block whose free was not seen may lie over others.  It is cut short at the first of them. */
void
gb_scan_subject_take_blocks (GbScanSubject *self, GbPair *pairs, gsize n)
{
  G_STATIC_ASSERT (sizeof (GbPair) == sizeof (GbHeapBlock));
  gb_sort_pairs (pairs, n);
  self->blocks = (GbHeapBlock *) (gpointer) pairs;
  for (gsize i = 0; i < n; i++)
    {
      guint64 room = (i + 1 < n ? pairs[i + 1].key : G_MAXINT64) - pairs[i].key;
      GbHeapBlock block = { pairs[i].key, MIN (pairs[i].value, room) };

      if (room > 0 && block.address < G_MAXINT64 / 2)
        memcpy (&self->blocks[self->n_blocks++], &block, sizeof block);
    }
}

static int
compare_image (const void *address, const void *element)
{
  const GbLoadedImage *image = element;

  return (*(const guint64 *) address >= image->end) - (*(const guint64 *) address < image->begin);
}

const GbLoadedImage *
gb_scan_subject_find_image (const GbScanSubject *self, guint64 address)
{
  if (self->images->len == 0)
    return NULL;
  return bsearch (&address, self->images->data, self->images->len, sizeof (GbLoadedImage),
                  compare_image);
}

gsize
gb_scan_subject_find_block (const GbScanSubject *self, guint64 address)
{
  gsize low = 0, high = self->n_blocks;

  while (low < high)
    {
      gsize middle = low + (high - low) / 2;

      if (self->blocks[middle].address + MAX (self->blocks[middle].size, 1) <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}
