/* gb-capture-index.h: where the pieces of a capture are, and what time its stamps stand for. */
#pragma once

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
  GbPieceKind kind;
} GbPiece;

typedef struct GbCaptureIndex
{
  GbCaptureHeader header;
  GArray *pieces;    /* GbPiece: side records in file order, then by stream and sequence */
  guint64 total;     /* their stored bytes */
  guint64 n_damaged; /* places that were skipped */
  guint64 n_missing; /* places where a stream lacks buffers */
  guint64 size;      /* of the file */
  gboolean cut;
  gboolean is_growing; /* it is being recorded; header.stop_time is when it was indexed */

  /* Private. */
  int fd;
  guint64 unpacked;
  GPtrArray *copies;
  GArray *clock;
  GByteArray *packed;
  struct ZSTD_DCtx_s *unpacker;
} GbCaptureIndex;

GbCaptureIndex *gb_capture_index_new (GbInput *input, GError **error);
void gb_capture_index_free (GbCaptureIndex *self);

/* Fills @data with the piece's length.  FALSE if it is damaged. */
gboolean gb_capture_index_load (GbCaptureIndex *self, const GbPiece *piece, guint8 *data);

/* Neither ever steps back. */
guint64 gb_capture_index_get_time (const GbCaptureIndex *self, guint64 stamp);
guint64 gb_capture_index_get_stamp (const GbCaptureIndex *self, guint64 time);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbCaptureIndex, gb_capture_index_free)
