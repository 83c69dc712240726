/* gb-capture-index.h: where the pieces of a capture are, and what time its stamps stand for. */
#pragma once

#include "base/gb-state.h"
#include "base/io/gb-input.h"
#include "capture/gb-capture.h"

#define GB_NO_STAMP G_MAXUINT64

typedef enum
{
  GB_PIECE_PACKED, /* sorts before a live copy of itself */
  GB_PIECE_LIVE,   /* still in its extent */
  GB_PIECE_COPIED, /* from an extent that is in use; its offset counts the copies */
  GB_PIECE_SIDE,
} GbPieceKind;

typedef struct
{
  GbBufferHeader buffer; /* for side records only the stamp is set, and is the first one's time */
  guint64 offset;
  guint32 stored;
  guint32 length; /* unpacked */
  guint32 skip;   /* how much of that has been read */
  guint8 kind;    /* a GbPieceKind */
  guint8 is_open; /* more may yet be written to it */
} GbPiece;

/* From `stamp` to before `until`, time is a line.  The slope has 32 bits of fraction. */
typedef struct
{
  guint64 stamp;
  guint64 until;
  guint64 time;
  guint64 slope;
} GbClockLine;

typedef struct GbCaptureIndex
{
  GbCaptureHeader header;
  GArray *pieces;    /* GbPiece: side records in file order, then by stream and sequence */
  guint64 total;     /* their stored bytes */
  guint64 n_damaged; /* places that were skipped */
  guint64 n_missing; /* places where a stream lacks buffers */
  guint64 size;      /* of the file */
  gboolean cut;
  gboolean is_growing;  /* it is being recorded; header.stop_time is when it was indexed */
  gboolean is_followed; /* pieces come in rounds, so the future is unknown */
  char *rows;           /* the path of the growing store that has its beginning, or NULL */

  /* Private. */
  int fd;
  guint64 scanned;
  guint64 given_back;
  GArray *extents; /* their offsets */
  guint64 unpacked;
  GPtrArray *copies;
  GArray *clock;
  GByteArray *packed;
  struct ZSTD_DCtx_s *unpacker;
} GbCaptureIndex;

/* One that has `rows` is empty until its state is restored and gb_capture_index_read_rest(). */
GbCaptureIndex *gb_capture_index_new (GbInput *input, GError **error);
void gb_capture_index_free (GbCaptureIndex *self);

/* An empty index of the capture that is being written to @fd, which is borrowed. */
GbCaptureIndex *gb_capture_index_new_followed (int fd);

/* Appends the pieces that have been packed since the last call.  Those in extents are the caller's
 * to add: gb_capture_index_add_copy() takes @records. */
void gb_capture_index_catch_up (GbCaptureIndex *self);
void gb_capture_index_add_copy (GbCaptureIndex *self, const GbBufferHeader *buffer, guint8 *records,
                                gboolean is_open);

/* Puts the pieces in order, and keeps the best of those that are there twice. */
void gb_capture_index_order (GbCaptureIndex *self);

/* Drops the copies, the pieces that are read to their end, and the clock before @stamp. */
void gb_capture_index_forget (GbCaptureIndex *self, guint64 stamp);

void gb_capture_index_pass_state (GbCaptureIndex *self, GbState *state);
gboolean gb_capture_index_read_rest (GbCaptureIndex *self, GCancellable *cancellable,
                                     GError **error);

/* Before this offset, only the extents hold anything that is yet to be read. */
guint64 gb_capture_index_find_unread (const GbCaptureIndex *self);

/* Makes holes up to such an @offset, where the file system can. */
void gb_capture_index_give_back (GbCaptureIndex *self, guint64 offset);

/* The path that the capture in @fd has for `rows`, or NULL. */
char *gb_capture_index_dup_rows (int fd);

/* Fills @data with the piece's length.  FALSE if it is damaged. */
gboolean gb_capture_index_load (GbCaptureIndex *self, const GbPiece *piece, guint8 *data);

/* Neither ever steps back.  Between two readings of the clock, no other reading matters. */
GbClockLine gb_capture_index_get_line (const GbCaptureIndex *self, guint64 stamp);
guint64 gb_capture_index_get_stamp (const GbCaptureIndex *self, guint64 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCaptureIndex, gb_capture_index_free)
