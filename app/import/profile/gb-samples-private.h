/* gb-samples-private.h: where the reader of each kind of profile puts what it finds.
 *
 * A reader describes its file, and then adds the samples.  Rows are written only after the last
 * file, since the time axis depends on them all.
 */
#pragma once

#include "import/gb-importer.h"

typedef struct GbSamples GbSamples;

typedef struct
{
  guint32 measures;    /* GB_MEASURE_BITs */
  guint32 pid;         /* or GB_NO_ID */
  const char *program; /* its base name, or NULL */
  gint64 time;         /* nanoseconds of real time, or 0 */
  gboolean is_sampled;
  guint64 interval; /* 0 if it is not known */
} GbProfileHeader;

GbSamples *gb_samples_new (GbInput *input, GbWriter *writer);
void gb_samples_free (GbSamples *self);

/* Starts the snapshot of the input's current member.  A reader that may yet refuse the file, other
 * than for a limit, must not have called this. */
void gb_samples_begin (GbSamples *self, const GbProfileHeader *header);

/* The labels @previous (0 for none) and one more.  @name and @value are strings, and not 0. */
guint32 gb_samples_label (GbSamples *self, guint32 previous, guint32 name, guint32 value);

/* @values has one for each GbMeasure.  Stop on FALSE. */
gboolean gb_samples_add (GbSamples *self, guint32 stack, guint32 labels, const gint64 *values,
                         GError **error);

/* Notes that @count samples of the current file were lost to damage; 0 if it is not known. */
void gb_samples_note_damage (GbSamples *self, guint64 count);

/* Writes the rows.  FALSE if no snapshot was begun. */
gboolean gb_samples_finish (GbSamples *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbSamples, gb_samples_free)
