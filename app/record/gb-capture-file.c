/* gb-capture-file.c: appends chunks to a capture.  Each chunk is one write at the end. */
#include "record/gb-capture-file.h"

#include "base/io/gb-fd.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define SIDE_BATCH (1 << 20)

/* Buffers are packed as fast as the program fills them and are read once, so speed comes first. */
#define PACKING_LEVEL (-3)

/* Varied sizes and addresses pack so little that writing them as they are costs less.  After such a
 * buffer, the next few get only a glance. */
#define POOR_RATIO 0.55
#define HASTY_LEVEL (-1000)
#define HASTY_BUFFERS 15

typedef struct
{
  guint64 time;
  guint32 offset;
  guint32 length;
} Waiting;

struct GbCaptureFile
{
  int fd;
  char *path;
  guint64 end;
  int failure;
  guint n_hasty;
  ZSTD_CCtx *packer;
  GByteArray *chunk;
  GByteArray *side; /* side records as they came */
  GArray *waiting;  /* Waiting, for each of them */
};

guint64
gb_capture_now (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (guint64) now.tv_sec * 1000000000 + now.tv_nsec;
}

static gboolean
report (const char *path, int code, GError **error)
{
  if (code != 0)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code), _ ("Cannot write %s: %s"),
                 path, g_strerror (code));
  return code == 0;
}

static gboolean
write_at (GbCaptureFile *self, guint64 offset, const void *data, gsize length)
{
  if (self->failure == 0 && !gb_write_at (self->fd, offset, data, length))
    self->failure = errno;
  return self->failure == 0;
}

/* A store through a mapping into a hole raises SIGBUS if the disk is full. */
static gboolean
reserve (GbCaptureFile *self, guint64 offset, guint64 length)
{
  if (self->failure == 0)
    while ((self->failure = posix_fallocate (self->fd, offset, length)) == EINTR)
      ;
  return self->failure == 0;
}

GbCaptureFile *
gb_capture_file_new_for_fd (int fd, const char *path, guint32 first_chunk, GError **error)
{
  g_autoptr (GbCaptureFile) self = g_new0 (GbCaptureFile, 1);
  GbCaptureHeader header = { .version = GB_CAPTURE_VERSION,
                             .first_chunk = first_chunk,
                             .page_size = sysconf (_SC_PAGESIZE),
                             .start_time = gb_capture_now () };

  self->fd = fd;
  self->path = g_strdup (path);
  self->end = first_chunk;
  self->chunk = g_byte_array_new ();
  self->side = g_byte_array_new ();
  self->waiting = g_array_new (FALSE, FALSE, sizeof (Waiting));
  self->packer = ZSTD_createCCtx ();
  ZSTD_CCtx_setParameter (self->packer, ZSTD_c_compressionLevel, PACKING_LEVEL);
  ZSTD_CCtx_setParameter (self->packer, ZSTD_c_checksumFlag, 1);

  memcpy (header.magic, GB_CAPTURE_MAGIC, sizeof header.magic);
  reserve (self, 0, first_chunk);
  write_at (self, 0, &header, sizeof header);
  return report (path, self->failure, error) ? g_steal_pointer (&self) : NULL;
}

void
gb_capture_file_free (GbCaptureFile *self)
{
  if (self == NULL)
    return;
  close (self->fd);
  ZSTD_freeCCtx (self->packer);
  g_byte_array_unref (self->chunk);
  g_byte_array_unref (self->side);
  g_array_unref (self->waiting);
  g_free (self->path);
  g_free (self);
}

/* Appends @fixed as it is, then @data packed. */
static gboolean
add_chunk (GbCaptureFile *self, GbChunkKind kind, const void *fixed, gsize fixed_size,
           const void *data, gsize length)
{
  GbChunkHeader header = { GB_CHUNK_MAGIC, kind };
  gsize start = sizeof header + fixed_size;
  gsize room = ZSTD_compressBound (length);
  gsize packed = 0;
  gsize total;

  if (self->failure != 0)
    return FALSE;
  g_byte_array_set_size (self->chunk, start + room + 8);
  if (length > 0)
    packed = ZSTD_compress2 (self->packer, self->chunk->data + start, room, data, length);
  if (ZSTD_isError (packed))
    {
      self->failure = ENOMEM;
      return FALSE;
    }
  header.length = fixed_size + packed;
  header.check = gb_chunk_check (&header, fixed, fixed_size);
  memcpy (self->chunk->data, &header, sizeof header);
  memcpy (self->chunk->data + sizeof header, fixed, fixed_size);
  memset (self->chunk->data + start + packed, 0, 8);
  total = (start + packed + 7) & ~(gsize) 7;
  if (!write_at (self, self->end, self->chunk->data, total))
    {
      /* Half a chunk would read as damage. */
      G_GNUC_UNUSED int ignored = ftruncate (self->fd, self->end);

      return FALSE;
    }
  self->end += total;
  return TRUE;
}

gboolean
gb_capture_file_add_buffer (GbCaptureFile *self, const GbBufferHeader *header,
                            const guint8 *records)
{
  guint64 start = self->end;
  gboolean added;

  ZSTD_CCtx_setParameter (self->packer, ZSTD_c_compressionLevel,
                          self->n_hasty > 0 ? HASTY_LEVEL : PACKING_LEVEL);
  added = add_chunk (self, GB_CHUNK_BUFFER, header, sizeof *header, records, header->length);
  ZSTD_CCtx_setParameter (self->packer, ZSTD_c_compressionLevel, PACKING_LEVEL);
  if (self->n_hasty > 0)
    self->n_hasty--;
  else if (header->length > GB_BUFFER_SIZE / 2 && self->end - start > header->length * POOR_RATIO)
    self->n_hasty = HASTY_BUFFERS;
  return added;
}

gboolean
gb_capture_file_add_clock (GbCaptureFile *self, const GbClockReading *reading)
{
  return add_chunk (self, GB_CHUNK_CLOCK, reading, sizeof *reading, NULL, 0);
}

guint64
gb_capture_file_add_extent (GbCaptureFile *self)
{
  GbChunkHeader header = { GB_CHUNK_MAGIC, GB_CHUNK_EXTENT };
  guint64 body = self->end + sizeof header;
  guint64 extent = (body + GB_BUFFER_SIZE - 1) / GB_BUFFER_SIZE * GB_BUFFER_SIZE;

  if (self->failure != 0)
    return 0;
  header.length = extent + GB_EXTENT_SIZE - body;
  header.check = gb_chunk_check (&header, NULL, 0);
  reserve (self, self->end, sizeof header + header.length);
  if (!write_at (self, self->end, &header, sizeof header))
    {
      G_GNUC_UNUSED int ignored = ftruncate (self->fd, self->end);

      return 0;
    }
  self->end = extent + GB_EXTENT_SIZE;
  return extent;
}

static int
compare_waiting (gconstpointer a, gconstpointer b)
{
  const Waiting *x = a, *y = b;

  return (x->time > y->time) - (x->time < y->time);
}

gboolean
gb_capture_file_flush (GbCaptureFile *self, GError **error)
{
  if (self->waiting->len > 0)
    {
      g_autoptr (GByteArray) sorted = g_byte_array_sized_new (self->side->len);
      const Waiting *waiting = (const Waiting *) self->waiting->data;
      GbSideChunk chunk = { 0, self->side->len };

      g_array_sort (self->waiting, compare_waiting); /* stable */
      chunk.first_time = waiting[0].time;
      for (guint i = 0; i < self->waiting->len; i++)
        g_byte_array_append (sorted, self->side->data + waiting[i].offset, waiting[i].length);
      add_chunk (self, GB_CHUNK_SIDE, &chunk, sizeof chunk, sorted->data, sorted->len);
      g_array_set_size (self->waiting, 0);
      g_byte_array_set_size (self->side, 0);
    }
  return report (self->path, self->failure, error);
}

void
gb_capture_file_add_side (GbCaptureFile *self, guint32 kind, guint64 time, const void *data,
                          gsize length)
{
  GbSideHeader header = { time, kind, length };
  Waiting waiting = { time, self->side->len, sizeof header + length };

  g_return_if_fail (length <= GB_SIDE_RECORD_LIMIT);
  g_array_append_val (self->waiting, waiting);
  g_byte_array_append (self->side, (const guint8 *) &header, sizeof header);
  if (length > 0)
    g_byte_array_append (self->side, data, length);
  if (self->side->len >= SIDE_BATCH)
    gb_capture_file_flush (self, NULL);
}

void
gb_capture_file_warn (GbCaptureFile *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  gb_capture_file_add_side (self, GB_SIDE_WARNING, gb_capture_now (), text, strlen (text));
}

void
gb_capture_file_note_gap (GbCaptureFile *self, guint32 process, guint32 missed, const char *format,
                          ...)
{
  GbSideGap gap = { process, missed };
  g_autoptr (GString) record = g_string_new_len ((const char *) &gap, sizeof gap);
  va_list args;

  va_start (args, format);
  g_string_append_vprintf (record, format, args);
  va_end (args);
  gb_capture_file_add_side (self, GB_SIDE_GAP, gb_capture_now (), record->str, record->len);
}

void
gb_capture_file_set_property (GbCaptureFile *self, const char *name, const char *value)
{
  g_autoptr (GString) pair = g_string_new (name);

  g_string_append (g_string_append_c (pair, '\0'), value);
  gb_capture_file_add_side (self, GB_SIDE_PROPERTY, gb_capture_now (), pair->str, pair->len);
}

void
gb_capture_file_set_header (GbCaptureFile *self, const GbCaptureHeader *header)
{
  if (!gb_write_at (self->fd, 0, header, sizeof *header) && self->failure == 0)
    self->failure = errno;
}

guint64
gb_capture_file_get_size (GbCaptureFile *self)
{
  return self->end;
}

int
gb_capture_file_get_failure (GbCaptureFile *self)
{
  return self->failure;
}
