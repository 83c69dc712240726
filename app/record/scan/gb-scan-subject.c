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
  gb_heap_blocks_clear (&self->blocks);
  gb_range_map_free (self->areas);
  g_array_unref (self->images);
  g_free (self);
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
