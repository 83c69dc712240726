/* gb-etl-recording.h: the .etl files of one recording, on one clock.
 *
 * Windows records the kernel, the heaps and other providers in separate sessions, each with its own
 * file until they are merged.  An archive or a folder may hold them all.
 */
#pragma once

#include "import/etl/file/gb-etl-file.h"

#define GB_ETL_FILE_LIMIT 256

typedef struct GbEtlRecording GbEtlRecording;

/* Borrows @input, and takes its first file and those that were recorded with it.  Gives @writer the
 * properties, and tells it of loss, damage and files that are left out. */
GbEtlRecording *gb_etl_recording_open (GbInput *input, GbWriter *writer, GError **error);
void gb_etl_recording_free (GbEtlRecording *self);

/* That of all the files.  Its times mean nothing. */
const GbEtlSurvey *gb_etl_recording_get_survey (GbEtlRecording *self);

/* Its origin is the start of the earliest session. */
const GbEtlClock *gb_etl_recording_get_clock (GbEtlRecording *self);

/* Nanoseconds: from when on no event has been overwritten. */
gint64 gb_etl_recording_get_whole_from (GbEtlRecording *self);

/* The GbEtlExtents of all the files.  The caller may reorder them. */
GArray *gb_etl_recording_get_extents (GbEtlRecording *self);

/* As gb_etl_file_read(). */
gboolean gb_etl_recording_read (GbEtlRecording *self, const GbEtlExtent *extent,
                                GbEtlBuffer *buffer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbEtlRecording, gb_etl_recording_free)
