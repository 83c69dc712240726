/* gb-capture-stream.h: decodes one stream of the program's records, a part of a buffer at a time.
 */
#pragma once

#include "import/capture/gb-capture-notes.h"
#include "import/capture/gb-capture-stacks.h"

typedef struct GbCaptureStream GbCaptureStream;

/* Starts the process of @first, the stream's first buffer, if need be.  Keeps *@held up to date
 * with the memory that it takes. */
GbCaptureStream *gb_capture_stream_new (const GbCaptureNotes *notes, GbCaptureStacks *stacks,
                                        const GbBufferHeader *first, gsize *held);
void gb_capture_stream_free (GbCaptureStream *self);

/* Restores into a stream that was made with a NULL @first. */
void gb_capture_stream_pass_state (GbCaptureStream *self, GbState *state);

/* FALSE if buffers are missing before this one. */
gboolean gb_capture_stream_begin_buffer (GbCaptureStream *self, const GbBufferHeader *buffer);

/* The length of the first whole records in @data that fit in @most bytes, and at least of one.
 * Here and below, GB_RECORD_ROOM bytes past the end must be readable. */
gsize gb_capture_stream_measure (const guint8 *data, gsize length, gsize most);

/* Reads from *@position up to stamp @limit, and returns the next record's stamp.  It returns
 * GB_NO_STAMP at
 * @end, and at damage, when *@position is short of @end. */
guint64 gb_capture_stream_read (GbCaptureStream *self, const guint8 **position, const guint8 *end,
                                guint64 limit);

/* Its process has, so any further records are passed over. */
gboolean gb_capture_stream_has_ended (const GbCaptureStream *self);

/* That of the last record read. */
guint64 gb_capture_stream_get_stamp (const GbCaptureStream *self);

/* Call when records were skipped. */
void gb_capture_stream_forget_stacks (GbCaptureStream *self);

/* Call when all of its records have been read: its process may end. */
void gb_capture_stream_finish (GbCaptureStream *self);
