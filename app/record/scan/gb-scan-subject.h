/* gb-scan-subject.h: what a scan must be told of a process, which only its recording knows. */
#pragma once

#include "base/containers/gb-range-map.h"
#include "capture/gb-scan-format.h"
#include "record/scan/gb-heap-blocks.h"

typedef struct
{
  guint64 begin;
  guint64 end;
  guint64 bias;
  char *path;
  char *identity; /* or NULL */
} GbLoadedImage;

typedef struct
{
  GbHeapBlocks blocks;
  GbRangeMap *areas;   /* a span for each call that mapped memory: see GbAreaKind */
  GArray *images;      /* GbLoadedImage, by address */
  gboolean has_unseen; /* it has other blocks too */
} GbScanSubject;

GbScanSubject *gb_scan_subject_new (void);
void gb_scan_subject_free (GbScanSubject *self);

/* NULL if there is none at @address. */
const GbLoadedImage *gb_scan_subject_find_image (const GbScanSubject *self, guint64 address);

typedef struct
{
  /* Describes the recorder's process @number, which is stopped, as it is now.  NULL if that cannot
   * be done; with @is_held_up set, only until its threads have run on a little.  Any thread but
   * the launcher's may call it. */
  GbScanSubject *(*describe) (gpointer data, guint32 number, gboolean *is_held_up);
  gpointer data;
} GbScanSource;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbScanSubject, gb_scan_subject_free)
