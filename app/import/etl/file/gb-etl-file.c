/* gb-etl-file.c: the chain of buffers, the log header and the clock.
 *
 * Each buffer gives the distance to the next.  Where that chain breaks, the file is searched for
 * the next believable header, so that one bad length costs one buffer.
 */
#include "import/etl/file/gb-etl-file.h"

#include "base/gb-units.h"
#include "base/io/gb-fd.h"
#include "import/etl/file/gb-etl-xca.h"

#include <errno.h>
#include <unistd.h>

#define HEADER_SIZE 72
#define FLAGS_LOST 0x06
#define FLAG_WIDE_CPU 0x20
#define FLAG_COMPRESSED 0x40
#define LAST_BUFFER_TYPE 7
#define MODE_CIRCULAR 0x2
#define MODE_COMPRESSED 0x04000000
#define SEARCH_STEP 4096
#define SEARCH_DEPTH 2
#define SYSTEM_TIME_RATE 10000000
#define FILETIME_OF_1970 G_GINT64_CONSTANT (116444736000000000)

/* Windows allows buffers of 16 MB, and real traces compress about sevenfold. */
#define BUFFER_LIMIT (32 << 20)
#define RATIO_LIMIT 256
#define RATE_LIMIT (16 * GB_SECOND)
#define SECONDS_LIMIT (5 * 365 * 24 * 3600)

struct GbEtlFile
{
  GbInput *input;
  int fd;
  guint64 size;
  GArray *extents;
  int has_hook[GB_ETL_N_HOOKS]; /* atomic during the survey */

  guint32 buffer_size;
  gboolean is_compressed;
  guint compression;
  guint64 rate; /* ticks a second */
  gint64 origin;
  guint32 n_written; /* buffers, if the header's count can be held against the file */
};

typedef struct
{
  guint32 size; /* on disk */
  guint32 used; /* once expanded; both include the header */
  guint cpu;
  guint flags;
} Header;

/* What reading found. */
typedef struct
{
  guint64 n_buffers;
  guint64 n_damaged;
  guint64 n_flagged;
  guint64 n_mistimed;
  guint64 n_early;
  guint64 n_bytes; /* that reading the buffers takes */
  gboolean is_cut;
} Tally;

/* What is past the end of the file reads as zeros. */
static gboolean
read_at (GbEtlFile *self, guint64 offset, void *data, gsize length, GError **error)
{
  gsize done = gb_read_at (self->fd, offset, data, length);

  if (done < length && errno != 0)
    return gb_fail (error, GB_ERROR_FAILED, _ ("The trace cannot be read: %s"), g_strerror (errno));
  memset ((guint8 *) data + done, 0, length - done);
  return TRUE;
}

static gboolean
parse_header (Header *self, const guint8 *bytes)
{
  GbCursor cursor = gb_cursor_make (bytes, HEADER_SIZE);

  self->size = gb_cursor_u32 (&cursor);
  gb_cursor_seek (&cursor, 0x28);
  self->cpu = gb_cursor_u16 (&cursor);
  gb_cursor_seek (&cursor, 0x30);
  self->used = gb_cursor_u32 (&cursor);
  self->flags = gb_cursor_u16 (&cursor);
  self->cpu &= self->flags & FLAG_WIDE_CPU ? 0x7FF : 0xFF;
  return self->size >= HEADER_SIZE && self->size <= BUFFER_LIMIT && self->used >= HEADER_SIZE
         && self->used <= (self->flags & FLAG_COMPRESSED ? BUFFER_LIMIT : self->size)
         && gb_cursor_u16 (&cursor) <= LAST_BUFFER_TYPE;
}

gboolean
gb_etl_probe (const guint8 *head, gsize length)
{
  const guint8 *record = head + HEADER_SIZE;
  Header header;

  return length >= HEADER_SIZE + 8 && (record[2] == 1 || record[2] == 2) && record[3] == 0xC0
         && record[6] == 0 && record[7] == 0 && parse_header (&header, head);
}

void
gb_etl_buffer_clear (GbEtlBuffer *self)
{
  g_free (self->records);
  g_free (self->data);
  *self = (GbEtlBuffer){ 0 };
}

static int
compare_records (const void *a, const void *b)
{
  const GbEtlRecord *x = a, *y = b;

  if (x->time != y->time)
    return x->time < y->time ? -1 : 1;
  return (x->header > y->header) - (x->header < y->header);
}

/* FALSE if a damaged record hides the rest. */
static gboolean
parse_records (GbEtlFile *self, GbEtlBuffer *buffer, gsize size, guint cpu, Tally *tally)
{
  const guint64 reach = SECONDS_LIMIT * self->rate;
  gint64 latest = G_MININT64;
  gboolean in_order = TRUE;
  gsize offset = 0;

  while (TRUE)
    {
      GbEtlRecord *record;

      if (buffer->n_records == buffer->max_records)
        {
          buffer->max_records = MAX (64, 2 * buffer->max_records);
          buffer->records = g_renew (GbEtlRecord, buffer->records, buffer->max_records);
        }
      record = &buffer->records[buffer->n_records];
      if (!gb_etl_record_parse (record, buffer->data, size, &offset))
        break;
      if (record->time > self->origin && (guint64) record->time - self->origin > reach)
        {
          tally->n_mistimed++;
          continue;
        }
      record->cpu = cpu;
      in_order &= record->time >= latest;
      latest = record->time;
      buffer->n_records++;
    }
  if (!in_order)
    qsort (buffer->records, buffer->n_records, sizeof *buffer->records, compare_records);
  return offset == size;
}

static gboolean
read_body (GbEtlFile *self, guint64 offset, const Header *header, GbEtlBuffer *buffer, Tally *tally,
           GError **error)
{
  gsize wanted = header->used - HEADER_SIZE;
  gsize stored = MIN (header->size, self->size - offset) - HEADER_SIZE;
  gsize length = MIN (wanted, stored);
  gboolean is_cut = header->size > self->size - offset;

  if (g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error))
    return FALSE;
  if (wanted >= buffer->capacity)
    {
      buffer->capacity = wanted + wanted / 8 + 1;
      g_free (buffer->data);
      buffer->data = g_malloc (buffer->capacity);
    }
  if (header->flags & FLAG_COMPRESSED)
    {
      g_autofree guint8 *packed = g_malloc (stored + 1);

      if (!read_at (self, offset + HEADER_SIZE, packed, stored, error))
        return FALSE;
      length = gb_xca_expand (self->compression, packed, stored, buffer->data, wanted);
      /* What precedes a cut is sound, but there is no telling where damage began. */
      if (length < wanted && !is_cut)
        length = 0;
    }
  else if (!read_at (self, offset + HEADER_SIZE, buffer->data, length, error))
    return FALSE;

  buffer->n_records = 0;
  if ((!parse_records (self, buffer, length, header->cpu, tally) || length < wanted) && !is_cut)
    tally->n_damaged++;
  return TRUE;
}

static gboolean
read_buffer (GbEtlFile *self, guint64 offset, GbEtlBuffer *buffer, Tally *tally, GError **error)
{
  guint8 bytes[HEADER_SIZE];
  Header header;

  if (!read_at (self, offset, bytes, sizeof bytes, error))
    return FALSE;
  if (!parse_header (&header, bytes))
    return gb_fail (error, GB_ERROR_FAILED, _ ("The trace changed while it was being read"));
  return read_body (self, offset, &header, buffer, tally, error);
}

gboolean
gb_etl_file_read (GbEtlFile *self, guint64 offset, GbEtlBuffer *buffer, GError **error)
{
  return read_buffer (self, offset, buffer, &(Tally){ 0 }, error);
}

/* Stricter than parse_header(), since these bytes may be anything.  A buffer of the usual size must
 * start with a record, and any other must lead on to more buffers or to the end of the file. */
static gboolean
looks_like_buffer (GbEtlFile *self, guint64 offset, const guint8 *bytes)
{
  guint8 next[HEADER_SIZE];
  Header header;

  if (!parse_header (&header, bytes) || header.flags > 0xFF || header.used == HEADER_SIZE
      || (header.flags & FLAG_COMPRESSED ? !self->is_compressed : bytes[HEADER_SIZE + 3] != 0xC0))
    return FALSE;
  if (header.size == self->buffer_size)
    return TRUE;
  for (guint i = 0; i < SEARCH_DEPTH && (offset += header.size) != self->size; i++)
    if (!read_at (self, offset, next, sizeof next, NULL) || !parse_header (&header, next))
      return FALSE;
  return TRUE;
}

/* Moves @offset to the next buffer or the end.  @is_blank tells if only zeros lay past @from. */
static gboolean
search (GbEtlFile *self, guint64 *offset, guint64 from, gboolean *is_blank, GError **error)
{
  guint8 bytes[SEARCH_STEP + HEADER_SIZE + 8];

  *is_blank = TRUE;
  while (*offset < self->size)
    {
      if (g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error)
          || !read_at (self, *offset, bytes, sizeof bytes, error))
        return FALSE;
      for (gsize i = 0; i < SEARCH_STEP && *offset < self->size; i++, ++*offset)
        {
          if (*offset + HEADER_SIZE < self->size && looks_like_buffer (self, *offset, bytes + i))
            return TRUE;
          *is_blank &= bytes[i] == 0 || *offset < from;
        }
    }
  return TRUE;
}

static gboolean
add_buffer (GbEtlFile *self, guint64 offset, const Header *header, Tally *tally, GError **error)
{
  gboolean is_compressed = (header->flags & FLAG_COMPRESSED) != 0;

  tally->n_buffers++;
  tally->n_flagged += (header->flags & FLAGS_LOST) != 0;
  tally->n_bytes += header->used + (is_compressed ? MIN (header->size, self->size - offset) : 0);
  if (tally->n_bytes > RATIO_LIMIT * self->size + 4 * BUFFER_LIMIT)
    return gb_fail (error, GB_ERROR_LIMIT,
                    _ ("The trace's buffers expand to more than %d times the file's size"),
                    RATIO_LIMIT);
  if (is_compressed && self->compression > GB_XCA_XPRESS_HUFFMAN)
    return gb_fail (error, GB_ERROR_FORMAT,
                    _ ("The trace is compressed with Windows' method %u; Goldbar reads LZNT1, "
                       "XPRESS and XPRESS Huffman"),
                    self->compression);
  if (header->used > HEADER_SIZE)
    g_array_append_vals (self->extents, &(GbEtlExtent){ offset }, 1);
  return !g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error);
}

static gboolean
follow_chain (GbEtlFile *self, Tally *tally, GError **error)
{
  guint64 offset = 0;
  guint64 sound = 0; /* where the last buffer ends at the earliest, should its size be wrong */

  while (offset != self->size)
    {
      guint8 bytes[HEADER_SIZE];
      guint64 expected = offset;
      gboolean is_blank;
      Header header;

      if (!read_at (self, offset, bytes, sizeof bytes, error))
        return FALSE;
      if (offset + HEADER_SIZE <= self->size && parse_header (&header, bytes))
        {
          if (!add_buffer (self, offset, &header, tally, error))
            return FALSE;
          sound = offset + (header.flags & FLAG_COMPRESSED ? HEADER_SIZE : header.used);
          offset += header.size;
          continue;
        }

      offset = MIN (sound, self->size);
      if (!search (self, &offset, expected, &is_blank, error))
        return FALSE;
      if (offset == self->size && expected + HEADER_SIZE > self->size)
        tally->is_cut = TRUE;
      else /* zeros at the end are space that was set aside and never used */
        tally->n_damaged += offset < self->size || !is_blank;
    }
  return TRUE;
}

/* One thread's half of the first reading of the records. */
typedef struct
{
  GbEtlFile *file;
  guint first;
  guint beyond;
  Tally tally;
  GError *error;
} Survey;

static gpointer
run_survey (gpointer data)
{
  Survey *self = data;
  GbEtlBuffer buffer = { 0 };

  for (guint i = self->first; i < self->beyond; i++)
    {
      GbEtlExtent *extent = &g_array_index (self->file->extents, GbEtlExtent, i);

      if (self->first == 0)
        gb_progress_set (gb_input_get_progress (self->file->input), i, 5 * (guint64) self->beyond);
      if (!read_buffer (self->file, extent->offset, &buffer, &self->tally, &self->error))
        break;
      for (gsize r = 0; r < buffer.n_records; r++)
        {
          int *seen = &self->file->has_hook[buffer.records[r].hook];

          if (!g_atomic_int_get (seen))
            g_atomic_int_set (seen, TRUE);
          self->tally.n_early += buffer.records[r].time < self->file->origin;
          extent->first = buffer.records[0].time;
          extent->last = buffer.records[r].time;
        }
    }
  gb_etl_buffer_clear (&buffer);
  return NULL;
}

static gboolean
survey_buffers (GbEtlFile *self, Tally *tally, GError **error)
{
  guint n = self->extents->len, middle = n < GB_ETL_MANY_BUFFERS ? n : n / 2;
  Survey halves[] = { { self, 0, middle }, { self, middle, n } };
  GThread *thread = middle < n ? g_thread_new ("etl survey", run_survey, &halves[1]) : NULL;
  gboolean good = TRUE;

  run_survey (&halves[0]);
  if (thread != NULL)
    g_thread_join (thread);

  for (Survey *half = halves; half < halves + 2; half++)
    {
      tally->n_damaged += half->tally.n_damaged;
      tally->n_mistimed += half->tally.n_mistimed;
      tally->n_early += half->tally.n_early;
      if (half->error != NULL)
        g_propagate_error (good ? error : NULL, half->error);
      good &= half->error == NULL;
    }
  return good;
}

static void
set_start_time (GbWriter *writer, gint64 filetime)
{
  g_autoptr (GDateTime) start = NULL;
  g_autofree char *text = NULL;

  if (filetime > FILETIME_OF_1970)
    start = g_date_time_new_from_unix_utc ((filetime - FILETIME_OF_1970) / SYSTEM_TIME_RATE);
  if (start != NULL && (text = g_date_time_format_iso8601 (start)) != NULL)
    gb_writer_set_property (writer, "start_time", text);
}

static guint64
header_field (GbCursor *payload, gsize offset, gsize width)
{
  gb_cursor_seek (payload, offset);
  return gb_cursor_uint (payload, width);
}

static void
set_clock (GbEtlFile *self, GbCursor *payload, gsize tail, GbWriter *writer)
{
  guint clock = header_field (payload, tail + 24, 4);

  if (clock == 2)
    self->rate = SYSTEM_TIME_RATE;
  else if (clock == 3)
    self->rate = header_field (payload, 52, 4) * 1000000;
  else
    self->rate = header_field (payload, tail + 8, 8);
  if (self->rate == 0 || self->rate > RATE_LIMIT)
    {
      gb_writer_warn (writer, 0,
                      _ ("The trace does not say how fast its clock runs: times assume 10 MHz"));
      self->rate = SYSTEM_TIME_RATE;
    }
}

static void
report_loss (GbWriter *writer, guint32 count, const char *property, const char *warning)
{
  char text[16];

  if (count == 0)
    return;
  g_snprintf (text, sizeof text, "%u", count);
  gb_writer_set_property (writer, property, text);
  gb_writer_warn (writer, count, "%s", warning);
}

static gboolean
read_log_header (GbEtlFile *self, GbWriter *writer, GError **error)
{
  gsize length = MIN (self->size, HEADER_SIZE + G_MAXUINT16);
  g_autofree guint8 *bytes = g_malloc (length + 1);
  g_autofree char *windows = NULL;
  gsize offset = HEADER_SIZE, tail;
  GbEtlRecord record;
  GbCursor payload;

  if (!read_at (self, 0, bytes, length, error))
    return FALSE;
  if (!gb_etl_probe (bytes, length) || !gb_etl_record_parse (&record, bytes, length, &offset)
      || record.end - record.payload < 264 + 2 * record.width)
    return gb_fail (error, GB_ERROR_TRUNCATED, _ ("The header of the .etl trace is cut short"));

  payload = gb_etl_record_read (&record);
  tail = 232 + 2 * record.width;
  self->origin = record.time;
  self->compression = bytes[0x2C] | bytes[0x2D] << 8;
  self->buffer_size = header_field (&payload, 0, 4);
  self->is_compressed = (header_field (&payload, 32, 4) & MODE_COMPRESSED) != 0;
  if (!(header_field (&payload, 32, 4) & MODE_CIRCULAR))
    self->n_written = header_field (&payload, 36, 4);
  set_clock (self, &payload, tail, writer);

  windows = g_strdup_printf ("%u.%u.%u", payload.data[4], payload.data[5],
                             (guint) header_field (&payload, 8, 4));
  gb_writer_set_property (writer, "os_version", windows);
  gb_writer_set_property (writer, "pointer_size", record.width == 8 ? "8" : "4");
  set_start_time (writer, (gint64) header_field (&payload, tail + 16, 8));

  report_loss (writer, header_field (&payload, 48, 4), "events_lost",
               _ ("Windows lost events while recording, so leaks may be overstated"));
  report_loss (writer, header_field (&payload, tail + 28, 4), "buffers_lost",
               _ ("Windows lost whole buffers while recording, so leaks may be overstated"));
  return TRUE;
}

static void
report (GbEtlFile *self, const Tally *tally, GbWriter *writer)
{
  if (tally->n_flagged > 0)
    gb_writer_warn (writer, tally->n_flagged,
                    _ ("Buffers are marked as following lost events, so leaks may be overstated"));
  if (tally->n_damaged > 0)
    gb_writer_warn (writer, tally->n_damaged,
                    _ ("Damaged buffers were skipped from the damage on, so leaks may be "
                       "overstated"));
  if (tally->is_cut)
    gb_writer_warn (writer, 0,
                    _ ("The file is cut short: it was read up to the cut, and leaks may be "
                       "overstated"));
  else if (tally->n_damaged == 0 && tally->n_buffers < self->n_written)
    gb_writer_warn (writer, self->n_written - tally->n_buffers,
                    _ ("Buffers that the header counts are missing: the file may be cut short, and "
                       "leaks overstated"));
  if (tally->n_mistimed > 0)
    gb_writer_warn (writer, tally->n_mistimed, _ ("Records with impossible times were skipped"));
  if (tally->n_early > 0)
    gb_writer_warn (writer, tally->n_early,
                    _ ("Records dated before the start of the trace are shown at time 0"));
}

GbEtlFile *
gb_etl_file_open (GbInput *input, GbWriter *writer, GError **error)
{
  g_autoptr (GbEtlFile) self = g_new0 (GbEtlFile, 1);
  Tally tally = { 0 };

  self->input = input;
  self->extents = g_array_new (FALSE, FALSE, sizeof (GbEtlExtent));
  self->fd = gb_input_get_fd (input, &self->size, error);
  if (self->fd < 0 || !read_log_header (self, writer, error))
    return NULL;

  gb_progress_begin (gb_input_get_progress (input), _ ("Reading events"));
  if (!follow_chain (self, &tally, error) || !survey_buffers (self, &tally, error))
    return NULL;
  report (self, &tally, writer);
  return g_steal_pointer (&self);
}

void
gb_etl_file_free (GbEtlFile *self)
{
  g_array_unref (self->extents);
  g_free (self);
}

GArray *
gb_etl_file_get_extents (GbEtlFile *self)
{
  return self->extents;
}

gboolean
gb_etl_file_has (GbEtlFile *self, GbEtlHook hook)
{
  return self->has_hook[hook];
}

gint64
gb_etl_file_get_time (GbEtlFile *self, gint64 ticks)
{
  guint64 elapsed = ticks > self->origin ? (guint64) ticks - self->origin : 0;

  if (self->rate == SYSTEM_TIME_RATE)
    return (gint64) elapsed * (GB_SECOND / SYSTEM_TIME_RATE);
  return (gint64) (elapsed / self->rate * GB_SECOND
                   + elapsed % self->rate * GB_SECOND / self->rate);
}
