/* gb-capture-file.h: appends chunks to a capture.
 *
 * Appending does not report failure: the first one is kept for gb_capture_file_flush(), and nothing
 * is written after it.  Use a file from one thread.
 */
#pragma once

#include "base/gb-error.h"
#include "capture/gb-capture.h"

typedef struct GbCaptureFile GbCaptureFile;

/* CLOCK_MONOTONIC in nanoseconds, the time of side records. */
guint64 gb_capture_now (void);

void gb_capture_file_free (GbCaptureFile *self);

/* Copies @length bytes, at most GB_SIDE_RECORD_LIMIT.  Records may come in any order of time;
 * those of equal time keep their order.  They are compressed in batches, so small ones are cheap.
 */
void gb_capture_file_add_side (GbCaptureFile *self, guint32 kind, guint64 time, const void *data,
                               gsize length);

/* Becomes one of the trace's warnings. */
void gb_capture_file_warn (GbCaptureFile *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Becomes a gap in the trace: @missed, as in GbSideGap, of process number @process or 0 for all. */
void gb_capture_file_note_gap (GbCaptureFile *self, guint32 process, guint32 missed,
                               const char *format, ...) G_GNUC_PRINTF (4, 5);
void gb_capture_file_set_property (GbCaptureFile *self, const char *name, const char *value);

/* Writes the waiting side records.  FALSE if any write has failed. */
gboolean gb_capture_file_flush (GbCaptureFile *self, GError **error);

/* ---- For the launcher. */

/* Takes @fd, an empty file, and leaves @first_chunk bytes for a header that the caller maps. */
GbCaptureFile *gb_capture_file_new_for_fd (int fd, const char *path, guint32 first_chunk,
                                           GError **error);

/* Each returns FALSE, or 0, once a write has failed. */
gboolean gb_capture_file_add_buffer (GbCaptureFile *self, const GbBufferHeader *header,
                                     const guint8 *records);
gboolean gb_capture_file_add_clock (GbCaptureFile *self, const GbClockReading *reading);

/* The offset of a new, zeroed extent, for which the disk has room. */
guint64 gb_capture_file_add_extent (GbCaptureFile *self);

/* For a header that is not mapped.  It is tried even after a write has failed. */
void gb_capture_file_set_header (GbCaptureFile *self, const GbCaptureHeader *header);

guint64 gb_capture_file_get_size (GbCaptureFile *self);

/* The errno of the first failed write, or 0. */
int gb_capture_file_get_failure (GbCaptureFile *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCaptureFile, gb_capture_file_free)
