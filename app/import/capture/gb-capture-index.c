/* gb-capture-index.c: one pass over a capture's chunk headers.  After damage it looks for the next
 * header whose check holds.
 *
 * While a capture is being recorded, the buffers in its extents are packed and used again at any
 * moment.  So they are copied as they are found, and the pass then goes on to the file's new end,
 * where those are that were packed in the meantime.
 */
#include "import/capture/gb-capture-index.h"

#include "base/io/gb-fd.h"
#include "capture/gb-capture-control.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define RECORDS_LIMIT (GB_BUFFER_SIZE - sizeof (GbBufferHeader))
#define RATIO_LIMIT 1000
#define READ_AHEAD 4096

typedef struct
{
  GbChunkHeader header;
  union
  {
    GbBufferHeader buffer;
    GbSideChunk side;
    GbClockReading clock;
  };
} ChunkStart;

static gsize
get_fixed_size (guint32 kind)
{
  switch (kind)
    {
    case GB_CHUNK_BUFFER:
      return sizeof (GbBufferHeader);
    case GB_CHUNK_SIDE:
      return sizeof (GbSideChunk);
    case GB_CHUNK_CLOCK:
      return sizeof (GbClockReading);
    default:
      return 0;
    }
}

static gboolean
is_sound (const ChunkStart *start)
{
  gsize fixed = get_fixed_size (start->header.kind);

  return start->header.magic == GB_CHUNK_MAGIC && start->header.length >= fixed
         && start->header.check == gb_chunk_check (&start->header, &start->buffer, fixed);
}

/* The offset of the next sound header from @offset on, or the end of the file. */
static guint64
find_chunk (GbCaptureIndex *self, guint64 offset)
{
  guint8 window[4096 + sizeof (ChunkStart)];
  ChunkStart start;

  for (; offset < self->size; offset += 4096)
    {
      gsize length = gb_read_at (self->fd, offset, window, sizeof window);

      memset (window + length, 0, sizeof window - length);
      for (gsize at = 0; at < 4096; at += 8)
        if (is_sound (memcpy (&start, window + at, sizeof start)))
          return offset + at;
    }
  return self->size;
}

static void
add_piece (GbCaptureIndex *self, const GbPiece *piece)
{
  if (piece->length > (piece->kind == GB_PIECE_SIDE ? GB_SIDE_CHUNK_LIMIT : RECORDS_LIMIT)
      || piece->stored > ZSTD_compressBound (piece->length)
      || (piece->kind != GB_PIECE_SIDE && piece->buffer.stream == 0))
    self->n_damaged++;
  else if (piece->length > 0)
    {
      g_array_append_vals (self->pieces, piece, 1);
      self->unpacked += piece->length;
    }
}

void
gb_capture_index_add_copy (GbCaptureIndex *self, const GbBufferHeader *buffer, guint8 *records,
                           gboolean is_open)
{
  add_piece (self, &(GbPiece){ *buffer, self->copies->len, buffer->length, buffer->length,
                               .kind = GB_PIECE_COPIED, .is_open = is_open });
  g_ptr_array_add (self->copies, records);
}

static void
add_copy (GbCaptureIndex *self, GbPiece piece)
{
  gsize length = MIN (piece.length, RECORDS_LIMIT);
  g_autofree guint8 *copy = g_malloc (length);
  GbBufferHeader after = { 0 };

  gb_read_at (self->fd, piece.offset, copy, length);
  gb_read_at (self->fd, piece.offset - sizeof after, &after, sizeof after);
  if (after.length < length || after.stream != piece.buffer.stream
      || after.sequence != piece.buffer.sequence || after.stamp != piece.buffer.stamp)
    return;
  piece.buffer.length = length;
  gb_capture_index_add_copy (self, &piece.buffer, g_steal_pointer (&copy), FALSE);
}

static void
read_extent (GbCaptureIndex *self, guint64 offset)
{
  guint32 states[GB_EXTENT_BUFFERS] = { 0 };

  gb_read_at (self->fd, offset, states, sizeof states);
  for (guint i = 1; i < GB_EXTENT_BUFFERS; i++)
    {
      GbPiece piece = { .offset = offset + i * GB_BUFFER_SIZE + sizeof piece.buffer,
                        .kind = GB_PIECE_LIVE };

      if (states[i] == 0 || piece.offset > self->size)
        continue;
      gb_read_at (self->fd, piece.offset - sizeof piece.buffer, &piece.buffer, sizeof piece.buffer);
      piece.stored = piece.length = MIN (piece.buffer.length, self->size - piece.offset);
      if (piece.length > 0 && self->is_growing)
        add_copy (self, piece);
      else if (piece.length > 0 && piece.buffer.process != states[i] >> 1)
        self->n_damaged++;
      else if (piece.length > 0)
        add_piece (self, &piece);
    }
}

static void
add_extent (GbCaptureIndex *self, guint64 offset, guint32 length)
{
  if (length < GB_EXTENT_SIZE)
    {
      self->n_damaged++;
      return;
    }
  offset += length - GB_EXTENT_SIZE;
  g_array_append_val (self->extents, offset);
  if (!self->is_followed)
    read_extent (self, offset);
}

static void
add_reading (GbCaptureIndex *self, const GbClockReading *reading)
{
  guint n = self->clock->len;
  const GbClockReading *last = n > 0 ? &g_array_index (self->clock, GbClockReading, n - 1) : NULL;

  if (last == NULL || (reading->stamp > last->stamp && reading->time > last->time))
    g_array_append_vals (self->clock, reading, 1);
}

static void
add_chunk (GbCaptureIndex *self, guint64 offset, const ChunkStart *start)
{
  gsize fixed = get_fixed_size (start->header.kind);
  GbPiece piece = { .offset = offset + sizeof start->header + fixed,
                    .stored = start->header.length - fixed };

  self->cut = piece.offset + piece.stored > self->size;
  if (start->header.kind == GB_CHUNK_EXTENT)
    add_extent (self, piece.offset, piece.stored);
  else if (self->cut)
    return;
  else if (start->header.kind == GB_CHUNK_CLOCK)
    add_reading (self, &start->clock);
  else if (start->header.kind == GB_CHUNK_BUFFER)
    {
      piece.buffer = start->buffer;
      piece.length = start->buffer.length;
      add_piece (self, &piece);
    }
  else if (start->header.kind == GB_CHUNK_SIDE)
    {
      piece.kind = GB_PIECE_SIDE;
      piece.buffer.stamp = start->side.first_time;
      piece.length = MIN (start->side.length, G_MAXUINT32);
      add_piece (self, &piece);
    }
}

/* An idle recording is millions of tiny chunks, so their headers are read many at a time. */
typedef struct
{
  guint64 offset;
  gsize length;
  guint8 bytes[READ_AHEAD];
} Ahead;

/* Returns how much of @start the file has. */
static gsize
read_start (GbCaptureIndex *self, Ahead *ahead, guint64 offset, ChunkStart *start)
{
  gsize length;

  if (offset + sizeof *start > ahead->offset + ahead->length)
    {
      ahead->offset = offset;
      ahead->length = gb_read_at (self->fd, offset, ahead->bytes, sizeof ahead->bytes);
    }
  length = MIN (sizeof *start, ahead->offset + ahead->length - offset);
  memcpy (start, ahead->bytes + (offset - ahead->offset), length);
  return length;
}

/* Stops at the end or, in a growing capture, at a chunk that is not yet whole. */
static gboolean
scan (GbCaptureIndex *self, GCancellable *cancellable, GError **error)
{
  guint64 *offset = &self->scanned;
  Ahead ahead = { 0 };

  while (*offset < self->size)
    {
      ChunkStart start = { 0 };
      gsize length = read_start (self, &ahead, *offset, &start);
      guint64 end = *offset + sizeof start.header + start.header.length;
      gboolean sound = is_sound (&start);

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (self->unpacked > GB_INPUT_RATIO_ALLOWANCE + self->size * RATIO_LIMIT)
        return gb_fail (error, GB_ERROR_LIMIT,
                        _ ("The capture unpacks to more than %d times its size"), RATIO_LIMIT);
      if (self->is_growing && (!sound || end > self->size))
        break;
      if (sound)
        {
          add_chunk (self, *offset, &start);
          *offset = (end + 7) & ~(guint64) 7;
          continue;
        }
      *offset = find_chunk (self, *offset + 8);
      self->cut = length < sizeof start;
      self->n_damaged += !self->cut;
    }
  return TRUE;
}

static void
measure_again (GbCaptureIndex *self)
{
  struct stat status;

  if (fstat (self->fd, &status) == 0)
    self->size = status.st_size;
}

static gboolean
scan_all (GbCaptureIndex *self, GCancellable *cancellable, GError **error)
{
  guint64 now = g_get_monotonic_time () * 1000;

  self->is_growing = self->header.ending == GB_CAPTURE_OPEN && gb_is_file_claimed (self->fd);
  if (self->is_growing && self->header.stop_time == 0 && now > self->header.start_time)
    self->header.stop_time = now;
  measure_again (self);
  self->cut = self->scanned > self->size;
  if (!scan (self, cancellable, error))
    return FALSE;
  self->cut |= self->size < self->header.final_size;
  if (!self->is_growing)
    return TRUE;
  measure_again (self);
  return scan (self, cancellable, error);
}

void
gb_capture_index_catch_up (GbCaptureIndex *self)
{
  measure_again (self);
  self->unpacked = 0;
  scan (self, NULL, NULL);
}

static int
compare_pieces (gconstpointer a, gconstpointer b)
{
  const GbPiece *x = a, *y = b;
  guint64 left = (guint64) x->buffer.stream << 32 | x->buffer.sequence;
  guint64 right = (guint64) y->buffer.stream << 32 | y->buffer.sequence;

  return left != right ? (left > right) - (left < right) : (int) x->kind - (int) y->kind;
}

void
gb_capture_index_order (GbCaptureIndex *self)
{
  GbPiece *pieces = (GbPiece *) self->pieces->data;
  guint kept = 0;

  self->total = 0;
  g_array_sort (self->pieces, compare_pieces);
  for (guint i = 0; i < self->pieces->len; i++)
    if (kept == 0 || pieces[i].kind == GB_PIECE_SIDE
        || pieces[i].buffer.stream != pieces[kept - 1].buffer.stream
        || pieces[i].buffer.sequence != pieces[kept - 1].buffer.sequence)
      {
        pieces[kept++] = pieces[i];
        self->total += pieces[i].stored;
      }
  g_array_set_size (self->pieces, kept);
}

void
gb_capture_index_forget (GbCaptureIndex *self, guint64 stamp)
{
  GbPiece *pieces = (GbPiece *) self->pieces->data;
  guint kept = 0, past = 0;

  for (guint i = 0; i < self->pieces->len; i++)
    if (pieces[i].kind != GB_PIECE_COPIED && pieces[i].skip < pieces[i].length)
      pieces[kept++] = pieces[i];
  g_array_set_size (self->pieces, kept);
  g_ptr_array_set_size (self->copies, 0);

  /* The first reading stays, for the overall rate. */
  while (past + 3 < self->clock->len
         && g_array_index (self->clock, GbClockReading, past + 3).stamp < stamp)
    past++;
  if (past > 0)
    g_array_remove_range (self->clock, 1, past);
}

/* ---- Checkpoints */

static void
pass_piece (GbPiece *piece, GbState *state)
{
  GB_STATE_INDEX (state, piece->length, GB_SIDE_CHUNK_LIMIT + 1);
  GB_STATE_INDEX (state, piece->skip, piece->length);
  GB_STATE_NUMBER (state, piece->stored);
  GB_STATE_NUMBER (state, piece->offset);
  GB_STATE_NUMBER (state, piece->buffer.process);
  GB_STATE_NUMBER (state, piece->buffer.stream);
  GB_STATE_NUMBER (state, piece->buffer.sequence);
  GB_STATE_NUMBER (state, piece->buffer.stamp);
  GB_STATE_NUMBER (state, piece->buffer.pid);
  GB_STATE_NUMBER (state, piece->buffer.tid);
  piece->kind = piece->buffer.stream != 0 ? GB_PIECE_PACKED : GB_PIECE_SIDE;
}

void
gb_capture_index_pass_state (GbCaptureIndex *self, GbState *state)
{
  gboolean restores = gb_state_restores (state);
  guint n;

  GB_STATE_INDEX (state, self->scanned, G_MAXINT64);
  GB_STATE_NUMBER (state, self->n_damaged);
  GB_STATE_NUMBER (state, self->n_missing);
  g_array_set_size (self->extents, gb_state_pass (state, self->extents->len, GB_MAX_EXTENTS));
  for (guint i = 0; i < self->extents->len; i++)
    GB_STATE_INDEX (state, g_array_index (self->extents, guint64, i), G_MAXINT64 / 2);
  n = gb_state_pass_length (state, self->clock->len);
  for (guint i = 0; i < n; i++)
    {
      GbClockReading reading =
          restores ? (GbClockReading){ 0 } : g_array_index (self->clock, GbClockReading, i);

      GB_STATE_NUMBER (state, reading.stamp);
      GB_STATE_NUMBER (state, reading.time);
      if (restores)
        add_reading (self, &reading);
    }
  n = gb_state_pass_length (state, self->pieces->len);
  for (guint i = 0; i < n; i++)
    {
      GbPiece piece = restores ? (GbPiece){ 0 } : g_array_index (self->pieces, GbPiece, i);

      pass_piece (&piece, state);
      if (restores)
        add_piece (self, &piece);
    }
}

gboolean
gb_capture_index_read_rest (GbCaptureIndex *self, GCancellable *cancellable, GError **error)
{
  if (!scan_all (self, cancellable, error))
    return FALSE;
  for (guint i = 0; i < self->extents->len; i++)
    read_extent (self, g_array_index (self->extents, guint64, i));
  return TRUE;
}

guint64
gb_capture_index_find_unread (const GbCaptureIndex *self)
{
  guint64 offset = self->scanned;

  for (guint i = 0; i < self->pieces->len; i++)
    offset = MIN (offset, g_array_index (self->pieces, GbPiece, i).offset);
  return offset;
}

static void
make_hole (GbCaptureIndex *self, guint64 until)
{
  if (until > self->given_back)
    fallocate (self->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, self->given_back,
               until - self->given_back);
  self->given_back = MAX (self->given_back, until);
}

void
gb_capture_index_give_back (GbCaptureIndex *self, guint64 offset)
{
  offset -= offset % GB_BUFFER_SIZE;
  for (guint i = 0; i < self->extents->len; i++)
    {
      guint64 extent = g_array_index (self->extents, guint64, i);

      if (extent >= offset)
        break;
      make_hole (self, extent);
      self->given_back = MAX (self->given_back, extent + GB_EXTENT_SIZE);
    }
  make_hole (self, offset);
}

char *
gb_capture_index_dup_rows (int fd)
{
  g_autofree char *path = NULL, *folder = NULL;
  struct
  {
    GbCaptureHeader header;
    GbCaptureDebt debt;
  } start;

  if (gb_read_at (fd, 0, &start, sizeof start) < sizeof start
      || memcmp (start.header.magic, GB_CAPTURE_MAGIC, sizeof start.header.magic) != 0
      || start.header.first_chunk < sizeof start || start.debt.magic != GB_DEBT_MAGIC)
    return NULL;
  start.debt.name[sizeof start.debt.name - 1] = '\0';
  path = gb_find_file_name (fd);
  folder = g_path_get_dirname (path ?: "");
  return g_build_filename (folder, g_strdelimit (start.debt.name, "/", '_'), NULL);
}

/* ---- Opening */

static GbCaptureIndex *
index_new (void)
{
  GbCaptureIndex *self = g_new0 (GbCaptureIndex, 1);

  self->pieces = g_array_new (FALSE, FALSE, sizeof (GbPiece));
  self->extents = g_array_new (FALSE, TRUE, sizeof (guint64));
  self->clock = g_array_new (FALSE, FALSE, sizeof (GbClockReading));
  self->copies = g_ptr_array_new_with_free_func (g_free);
  self->packed = g_byte_array_new ();
  self->unpacker = ZSTD_createDCtx ();
  return self;
}

static gboolean
read_header (GbCaptureIndex *self)
{
  gsize length = gb_read_at (self->fd, 0, &self->header, sizeof self->header);
  gsize least = self->header.flags & GB_CAPTURE_SAMPLED
                    ? sizeof self->header
                    : offsetof (GbCaptureHeader, sample_interval);

  if (!(self->header.flags & GB_CAPTURE_SAMPLED))
    self->header.sample_interval = 0;
  self->given_back = self->scanned = MAX (self->header.first_chunk & ~7u, least);
  return length >= least;
}

GbCaptureIndex *
gb_capture_index_new_followed (int fd)
{
  GbCaptureIndex *self = index_new ();

  self->fd = fd;
  self->is_growing = self->is_followed = TRUE;
  read_header (self);
  return self;
}

GbCaptureIndex *
gb_capture_index_new (GbInput *input, GError **error)
{
  g_autoptr (GbCaptureIndex) self = index_new ();

  if ((self->fd = gb_input_get_fd (input, &self->size, error)) < 0)
    return NULL;
  if (!read_header (self))
    gb_fail (error, GB_ERROR_TRUNCATED, _ ("The capture ends inside its header"));
  else if (self->header.version > GB_CAPTURE_VERSION)
    gb_fail (error, GB_ERROR_NEWER,
             _ ("This file was written by a newer Goldbar: it has format version %d, and this "
                "Goldbar reads up to version %d"),
             (int) MIN (self->header.version, G_MAXINT), GB_CAPTURE_VERSION);
  else if (self->header.page_size < 512 || self->header.page_size > GB_BUFFER_SIZE
           || (self->header.page_size & (self->header.page_size - 1)) != 0
           || (self->header.flags & GB_CAPTURE_SAMPLED
               && self->header.sample_interval - 1 >= GB_LARGEST_SAMPLE_INTERVAL))
    gb_fail (error, GB_ERROR_DAMAGED, _ ("The capture's header is damaged"));
  else if ((self->rows = gb_capture_index_dup_rows (self->fd)) != NULL)
    {
      self->is_followed = TRUE;
      self->is_growing = self->header.ending == GB_CAPTURE_OPEN && gb_is_file_claimed (self->fd);
      return g_steal_pointer (&self);
    }
  else if (scan_all (self, gb_input_get_cancellable (input), error))
    return g_steal_pointer (&self);
  return NULL;
}

void
gb_capture_index_free (GbCaptureIndex *self)
{
  if (self == NULL)
    return;
  g_array_unref (self->pieces);
  g_free (self->rows);
  g_array_unref (self->extents);
  g_array_unref (self->clock);
  g_ptr_array_unref (self->copies);
  g_byte_array_unref (self->packed);
  ZSTD_freeDCtx (self->unpacker);
  g_free (self);
}

gboolean
gb_capture_index_load (GbCaptureIndex *self, const GbPiece *piece, guint8 *data)
{
  if (piece->kind == GB_PIECE_COPIED)
    {
      memcpy (data, self->copies->pdata[piece->offset], piece->length);
      return TRUE;
    }
  if (piece->kind == GB_PIECE_LIVE)
    return gb_read_at (self->fd, piece->offset, data, piece->length) == piece->length;
  g_byte_array_set_size (self->packed, piece->stored);
  return gb_read_at (self->fd, piece->offset, self->packed->data, piece->stored) == piece->stored
         && ZSTD_decompressDCtx (self->unpacker, data, piece->length, self->packed->data,
                                 piece->stored)
                == piece->length;
}

/* The readings on either side of @value in their column @from or, past the ends, those ends. */
static void
find_neighbours (const GArray *clock, guint64 value, int from, guint *low, guint *high)
{
  const guint64 (*readings)[2] = (const void *) clock->data;

  *low = 0;
  *high = clock->len - 1;
  while (*high - *low > 1 && value >= readings[*low][from] && value < readings[*high][from])
    {
      guint middle = (*low + *high) / 2;

      *(readings[middle][from] <= value ? low : high) = middle;
    }
}

/* Maps @value from one column of the readings to the other: along the line between its neighbours
 * or, past the ends, at the overall rate.  Without two readings the columns are taken to be equal.
 */
static guint64
convert (const GArray *clock, guint64 value, int from)
{
  const guint64 (*readings)[2] = (const void *) clock->data;
  const int to = 1 - from;
  const guint64 *base;
  guint low, high;
  double distance;

  if (clock->len < 2)
    return value;
  find_neighbours (clock, value, from, &low, &high);
  base = value >= readings[high][from] ? readings[high] : readings[low];
  distance = (double) (value >= base[from] ? value - base[from] : base[from] - value)
             * (double) (readings[high][to] - readings[low][to])
             / (double) (readings[high][from] - readings[low][from]);
  distance = MIN (distance, 0x1p62);
  return value >= base[from] ? base[to] + MIN ((guint64) distance, G_MAXUINT64 - base[to])
                             : base[to] - MIN ((guint64) distance, base[to]);
}

GbClockLine
gb_capture_index_get_line (const GbCaptureIndex *self, guint64 stamp)
{
  const GbClockReading *readings = (const GbClockReading *) self->clock->data;
  const GbClockReading *low, *high;
  guint ends[2];
  double slope;

  if (self->clock->len < 2)
    return (GbClockLine){ 0, GB_NO_STAMP, 0, (guint64) 1 << 32 };
  find_neighbours (self->clock, stamp, 0, &ends[0], &ends[1]);
  low = &readings[ends[0]];
  high = &readings[ends[1]];
  slope = (double) (high->time - low->time) / (double) (high->stamp - low->stamp) * 0x1p32;
  slope = MIN (slope, 0x1p62);
  if (stamp < low->stamp)
    return (GbClockLine){ stamp, stamp + 1, convert (self->clock, stamp, 0) };
  return stamp < high->stamp ? (GbClockLine){ low->stamp, high->stamp, low->time, slope }
                             : (GbClockLine){ high->stamp, GB_NO_STAMP, high->time, slope };
}

guint64
gb_capture_index_get_stamp (const GbCaptureIndex *self, guint64 time)
{
  return convert (self->clock, time, 1);
}
