/* gb-etl-file.c: the chain of buffers.
 *
 * Each buffer gives the distance to the next.  Where that chain breaks, the file is searched for
 * the next believable header, so that one bad length costs one buffer.
 */
#include "import/etl/file/gb-etl-file.h"

#include "base/containers/gb-memory.h"
#include "base/io/gb-fd.h"
#include "import/etl/file/gb-etl-xca.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define HEADER_SIZE 72
#define FLAGS_LOST 0x06
#define FLAG_WIDE_CPU 0x20
#define FLAG_COMPRESSED 0x40
#define CPU_MASK 0x7FF
#define LAST_BUFFER_TYPE 7
#define SEARCH_STEP 4096
#define SEARCH_DEPTH 2

/* Windows allows buffers of 16 MB, and real traces compress about sevenfold. */
#define BUFFER_LIMIT (32 << 20)
#define RATIO_LIMIT 256
#define SECONDS_LIMIT (5 * 365 * 24 * 3600)

/* Seconds.  No running system logs nothing for so long. */
#define SILENCE_LIMIT 5

typedef struct
{
  guint32 size; /* on disk */
  guint32 used; /* once expanded; both include the header */
  guint cpu;
  guint flags;
  gint64 sequence;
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
  guint64 n_records;
  gint64 last_sequence;
  gboolean is_cut;
} Tally;

struct GbEtlFile
{
  GbInput *input;
  char *name;
  int fd;
  guint64 size;
  GbEtlHeader header;
  guint compression;
  GArray *extents;
  guint8 *kept; /* every buffer expanded, or NULL */
  guint64 n_expanded;
  GbEtlSurvey *survey;
  Tally tally;
  gint64 end;       /* the raw time of its last record */
  GbEtlClock clock; /* that its times are converted to, unless the rate is 0 */
};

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
  gb_cursor_seek (&cursor, 0x18);
  self->sequence = (gint64) gb_cursor_u64 (&cursor);
  gb_cursor_seek (&cursor, 0x28);
  self->cpu = gb_cursor_u16 (&cursor);
  gb_cursor_seek (&cursor, 0x30);
  self->used = gb_cursor_u32 (&cursor);
  self->flags = gb_cursor_u16 (&cursor);
  self->cpu &= self->flags & FLAG_WIDE_CPU ? CPU_MASK : 0xFF;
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
  g_free (self->room);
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
parse_records (GbEtlFile *self, GbEtlBuffer *buffer, guint cpu, Tally *tally)
{
  const gsize size = buffer->length;
  const guint64 reach = SECONDS_LIMIT * self->header.clock.rate;
  const gint64 origin = self->header.clock.origin;
  gint64 latest = G_MININT64;
  gboolean in_order = TRUE;
  gsize offset = 0;

  buffer->n_records = 0;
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
      if (record->time > origin && (guint64) record->time - origin > reach)
        {
          tally->n_mistimed++;
          continue;
        }
      record->cpu = cpu;
      record->file = 0;
      in_order &= record->time >= latest;
      latest = record->time;
      buffer->n_records++;
    }
  if (!in_order)
    qsort (buffer->records, buffer->n_records, sizeof *buffer->records, compare_records);
  return offset == size;
}

/* Fills @data with what follows a buffer's header, expanded, and sets @length to how much it got.
 */
static gboolean
read_body (GbEtlFile *self, guint64 offset, const Header *header, guint8 *data, gsize *length,
           GError **error)
{
  gsize wanted = header->used - HEADER_SIZE;
  gsize stored = MIN (header->size, self->size - offset) - HEADER_SIZE;
  g_autofree guint8 *packed = NULL;

  if (!(header->flags & FLAG_COMPRESSED))
    return read_at (self, offset + HEADER_SIZE, data, *length = MIN (wanted, stored), error);
  if (!read_at (self, offset + HEADER_SIZE, packed = g_malloc (stored + 1), stored, error))
    return FALSE;
  *length = gb_xca_expand (self->compression, packed, stored, data, wanted);
  /* What precedes a cut is sound, but there is no telling where damage began. */
  if (*length < wanted && header->size <= self->size - offset)
    *length = 0;
  return TRUE;
}

static guint8 *
make_room (GbEtlBuffer *buffer, gsize size)
{
  if (size >= buffer->capacity)
    {
      buffer->capacity = size + size / 8 + 1;
      g_free (buffer->room);
      buffer->room = g_malloc (buffer->capacity);
    }
  return buffer->room;
}

/* Reads the buffer from the file, into its place among the kept ones if there are any. */
static gboolean
read_buffer (GbEtlFile *self, const GbEtlExtent *extent, GbEtlBuffer *buffer, Tally *tally,
             GError **error)
{
  guint8 bytes[HEADER_SIZE];
  Header header;

  if (g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error)
      || !read_at (self, extent->offset, bytes, sizeof bytes, error))
    return FALSE;
  if (!parse_header (&header, bytes)
      || (self->kept != NULL && header.used - HEADER_SIZE != extent->length))
    return gb_fail (error, GB_ERROR_FAILED, _ ("The trace changed while it was being read"));
  buffer->data = self->kept != NULL ? self->kept + extent->kept_at
                                    : make_room (buffer, header.used - HEADER_SIZE);
  if (!read_body (self, extent->offset, &header, buffer->data, &buffer->length, error))
    return FALSE;
  if ((!parse_records (self, buffer, extent->cpu, tally)
       || buffer->length < header.used - HEADER_SIZE)
      && header.size <= self->size - extent->offset)
    tally->n_damaged++;
  return TRUE;
}

/* Converting times changes the bytes, so that takes a copy. */
static gboolean
read_kept (GbEtlFile *self, const GbEtlExtent *extent, GbEtlBuffer *buffer, GError **error)
{
  buffer->data = self->kept + extent->kept_at;
  buffer->length = extent->length;
  if (self->clock.rate != 0)
    buffer->data = memcpy (make_room (buffer, buffer->length), buffer->data, buffer->length);
  parse_records (self, buffer, extent->cpu, &(Tally){ 0 });
  return !g_cancellable_set_error_if_cancelled (gb_input_get_cancellable (self->input), error);
}

static gint64
convert (const GbEtlFile *self, gint64 ticks)
{
  return self->clock.rate != 0 ? gb_etl_clock_convert (&self->header.clock, &self->clock, ticks)
                               : ticks;
}

/* A stack record starts with the time of its event. */
static void
convert_records (const GbEtlFile *self, GbEtlBuffer *buffer)
{
  for (GbEtlRecord *record = buffer->records; record < buffer->records + buffer->n_records;
       record++)
    {
      GbCursor payload = gb_etl_record_read (record);

      record->time = convert (self, record->time);
      if (gb_etl_record_is_fragment (record) && payload.size >= 8)
        {
          gint64 time = GINT64_TO_LE (convert (self, (gint64) gb_cursor_u64 (&payload)));

          memcpy (buffer->data + (payload.data - buffer->data), &time, sizeof time);
        }
    }
}

gboolean
gb_etl_file_read (GbEtlFile *self, const GbEtlExtent *extent, GbEtlBuffer *buffer, GError **error)
{
  if (self->kept != NULL ? !read_kept (self, extent, buffer, error)
                         : !read_buffer (self, extent, buffer, &(Tally){ 0 }, error))
    return FALSE;
  if (self->clock.rate != 0)
    convert_records (self, buffer);
  return TRUE;
}

/* Stricter than parse_header(), since these bytes may be anything.  A buffer of the usual size must
 * start with a record, and any other must lead on to more buffers or to the end of the file. */
static gboolean
looks_like_buffer (GbEtlFile *self, guint64 offset, const guint8 *bytes)
{
  guint8 next[HEADER_SIZE];
  Header header;

  if (!parse_header (&header, bytes) || header.flags > 0xFF || header.used == HEADER_SIZE
      || (header.flags & FLAG_COMPRESSED ? !self->header.is_compressed
                                         : bytes[HEADER_SIZE + 3] != 0xC0))
    return FALSE;
  if (header.size == self->header.buffer_size)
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
  tally->last_sequence = MAX (tally->last_sequence, header->sequence);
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
    g_array_append_vals (self->extents,
                         &(GbEtlExtent){ offset, .cpu = header->cpu, .kept_at = self->n_expanded,
                                         .length = header->used - HEADER_SIZE },
                         1);
  self->n_expanded += header->used - HEADER_SIZE;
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
  GbEtlSurvey *survey;
  Tally tally;
  GError *error;
} Half;

static gpointer
survey_half (gpointer data)
{
  Half *self = data;
  g_auto (GbEtlBuffer) buffer = { 0 };

  for (guint i = self->first; i < self->beyond; i++)
    {
      GbEtlExtent *extent = &g_array_index (self->file->extents, GbEtlExtent, i);
      gsize n;

      if (self->first == 0)
        gb_progress_set (gb_input_get_progress (self->file->input), i, 5 * (guint64) self->beyond);
      if (!read_buffer (self->file, extent, &buffer, &self->tally, &self->error))
        break;
      extent->length = buffer.length;
      n = buffer.n_records;
      gb_etl_survey_add (self->survey, buffer.records, n);
      for (gsize r = 0; r < n && buffer.records[r].time < self->file->header.clock.origin; r++)
        self->tally.n_early++;
      self->tally.n_records += n;
      extent->first = n > 0 ? buffer.records[0].time : G_MAXINT64;
      extent->last = n > 0 ? buffer.records[n - 1].time : G_MININT64;
    }
  return NULL;
}

/* Lets the first half see how each processor's last tick goes on in the second. */
static void
survey_seam (Half *self)
{
  GArray *extents = self->file->extents;
  g_auto (GbEtlBuffer) buffer = { 0 };
  guint8 is_done[CPU_MASK + 1] = { 0 };

  for (guint i = self->beyond; i < extents->len && self->error == NULL; i++)
    {
      const GbEtlExtent *extent = &g_array_index (extents, GbEtlExtent, i);

      if (!is_done[extent->cpu] && gb_etl_file_read (self->file, extent, &buffer, &self->error))
        gb_etl_survey_add (self->survey, buffer.records, buffer.n_records);
      is_done[extent->cpu] = TRUE;
    }
}

static gboolean
survey_buffers (GbEtlFile *self, GError **error)
{
  guint n = self->extents->len, middle = n < GB_ETL_MANY_BUFFERS ? n : n / 2;
  g_autoptr (GbEtlSurvey) second = middle < n ? gb_etl_survey_new () : NULL;
  Half halves[] = { { self, 0, middle, self->survey }, { self, middle, n, second } };
  GThread *thread = middle < n ? g_thread_new ("etl survey", survey_half, &halves[1]) : NULL;
  gboolean good = TRUE;

  survey_half (&halves[0]);
  if (thread != NULL)
    {
      g_thread_join (thread);
      if (halves[1].error == NULL)
        survey_seam (&halves[0]);
      gb_etl_survey_combine (self->survey, second);
    }
  gb_etl_survey_finish (self->survey);

  for (Half *half = halves; half < halves + 2; half++)
    {
      self->tally.n_damaged += half->tally.n_damaged;
      self->tally.n_mistimed += half->tally.n_mistimed;
      self->tally.n_early += half->tally.n_early;
      self->tally.n_records += half->tally.n_records;
      if (half->error != NULL)
        g_propagate_error (good ? error : NULL, half->error);
      good &= half->error == NULL;
    }
  return good;
}

static void
settle_extents (GbEtlFile *self)
{
  GbEtlExtent *extents = (GbEtlExtent *) self->extents->data;
  guint n_kept = 0;

  self->end = self->header.clock.origin;
  for (guint i = 0; i < self->extents->len; i++)
    if (extents[i].first <= extents[i].last)
      {
        self->end = MAX (self->end, extents[i].last);
        extents[n_kept++] = extents[i];
      }
  g_array_set_size (self->extents, n_kept);
}

static gboolean
read_log_header (GbEtlFile *self, GError **error)
{
  gsize length = MIN (self->size, HEADER_SIZE + G_MAXUINT16);
  g_autofree guint8 *bytes = g_malloc (length + 1);
  gsize offset = HEADER_SIZE;
  GbEtlRecord record;

  if (!read_at (self, 0, bytes, length, error))
    return FALSE;
  if (!gb_etl_probe (bytes, length) || !gb_etl_record_parse (&record, bytes, length, &offset)
      || !gb_etl_header_parse (&self->header, &record))
    return gb_fail (error, GB_ERROR_TRUNCATED, _ ("The header of the .etl trace is cut short"));
  self->compression = bytes[0x2C] | bytes[0x2D] << 8;
  return TRUE;
}

GbEtlFile *
gb_etl_file_open (GbInput *input, gsize *allowance, GError **error)
{
  g_autoptr (GbEtlFile) self = g_new0 (GbEtlFile, 1);

  self->input = input;
  self->name = g_strdup (gb_input_get_member (input));
  self->extents = g_array_new (FALSE, FALSE, sizeof (GbEtlExtent));
  self->survey = gb_etl_survey_new ();
  self->fd = gb_input_get_fd (input, &self->size, error);
  if (self->fd >= 0 && (self->fd = fcntl (self->fd, F_DUPFD_CLOEXEC, 0)) < 0)
    gb_fail (error, GB_ERROR_FAILED, _ ("The trace cannot be read: %s"), g_strerror (errno));
  if (self->fd < 0 || !read_log_header (self, error))
    return NULL;

  gb_progress_begin (gb_input_get_progress (input), _ ("Reading events"));
  if (!follow_chain (self, &self->tally, error))
    return NULL;
  if (self->n_expanded <= *allowance)
    {
      self->kept = gb_advise_large (g_malloc (self->n_expanded), self->n_expanded);
      *allowance -= self->n_expanded;
    }
  if (!survey_buffers (self, error))
    return NULL;
  settle_extents (self);
  return g_steal_pointer (&self);
}

void
gb_etl_file_free (GbEtlFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  gb_etl_survey_free (self->survey);
  g_array_unref (self->extents);
  g_free (self->kept);
  g_free (self->name);
  g_free (self);
}

const char *
gb_etl_file_get_name (GbEtlFile *self)
{
  return self->name;
}

const GbEtlHeader *
gb_etl_file_get_header (GbEtlFile *self)
{
  return &self->header;
}

const GbEtlSurvey *
gb_etl_file_get_survey (GbEtlFile *self)
{
  return self->survey;
}

guint64
gb_etl_file_count_records (GbEtlFile *self)
{
  return self->tally.n_records;
}

GArray *
gb_etl_file_get_extents (GbEtlFile *self)
{
  return self->extents;
}

static void
note_gap (GbWriter *writer, guint64 count, const char *cause)
{
  if (count > 0)
    gb_writer_note_gap (writer, &(GbGap){ .count = count }, "%s", cause);
}

void
gb_etl_file_report (GbEtlFile *self, GbWriter *writer)
{
  const GbEtlHeader *header = &self->header;
  const Tally *tally = &self->tally;

  if (header->is_rate_assumed)
    gb_writer_warn (writer, 0,
                    _ ("The trace does not say how fast its clock runs: times assume 10 MHz"));
  note_gap (writer, tally->n_flagged,
            _ ("Buffers are marked as following lost events, so leaks may be overstated"));
  note_gap (writer, tally->n_damaged,
            _ ("Damaged buffers were skipped from the damage on, so leaks may be overstated"));
  if (tally->is_cut)
    gb_writer_note_gap (writer, &(GbGap){ 0 },
                        _ ("The file is cut short: it was read up to the cut, and leaks may be "
                           "overstated"));
  else if (tally->n_damaged == 0 && tally->n_buffers < header->n_written && !header->is_circular
           && !header->is_in_memory)
    note_gap (writer, header->n_written - tally->n_buffers,
              _ ("Buffers that the header counts are missing: the file may be cut short, and "
                 "leaks overstated"));
  note_gap (writer, tally->n_mistimed, _ ("Records with impossible times were skipped"));
  if (tally->n_early > 0)
    gb_writer_warn (writer, tally->n_early,
                    _ ("Records dated before the start of the trace are shown at time 0"));
}

void
gb_etl_file_set_clock (GbEtlFile *self, const GbEtlClock *clock)
{
  if (gb_etl_clock_is_shared (&self->header.clock, clock))
    return;
  self->clock = *clock;
  for (guint i = 0; i < self->extents->len; i++)
    {
      GbEtlExtent *extent = &g_array_index (self->extents, GbEtlExtent, i);

      extent->first = convert (self, extent->first);
      extent->last = convert (self, extent->last);
    }
}

gint64
gb_etl_file_get_start (GbEtlFile *self)
{
  return convert (self, self->header.clock.origin);
}

gint64
gb_etl_file_get_end (GbEtlFile *self)
{
  return convert (self, MAX (self->end, self->header.end));
}

/* For a file that does not say what was overwritten.  Merging loses the session's mode, but one in
 * memory has no opening rundown, and starts with a silence if it wrapped.  Buffers are numbered
 * from 0. */
static gboolean
may_have_wrapped (GbEtlFile *self, gint64 first_event)
{
  const GbEtlHeader *header = &self->header;
  const Tally *tally = &self->tally;

  if (header->is_circular)
    return tally->last_sequence == 0 || (guint64) tally->last_sequence >= tally->n_buffers
           || header->n_written > tally->n_buffers;
  return header->is_in_memory
         || (gb_etl_survey_has (self->survey, GB_ETL_PROCESS_DC_END)
             && !gb_etl_survey_has (self->survey, GB_ETL_PROCESS_DC_START)
             && first_event > header->clock.origin
             && ((guint64) first_event - header->clock.origin) / header->clock.rate
                    >= SILENCE_LIMIT);
}

gint64
gb_etl_file_get_whole_from (GbEtlFile *self)
{
  gint64 dropped = gb_etl_survey_get_last_dropped (self->survey);
  GbEtlOnset onset = gb_etl_survey_get_onset (self->survey);

  if (dropped > self->header.clock.origin && dropped < self->end)
    return convert (self, dropped + 1);
  if (onset.earliest == G_MAXINT64
      || (gb_etl_survey_has (self->survey, GB_ETL_DROPPED_TIMES)
              ? dropped == 0
              : !may_have_wrapped (self, onset.earliest)))
    return G_MININT64;
  return convert (self, onset.latest);
}
