/* gb-etl-header.c: the fields after the two names' pointers move with the pointer width. */
#include "import/etl/file/gb-etl-header.h"

#include "base/gb-units.h"

#define MODE_CIRCULAR 0x2
#define MODE_IN_MEMORY 0x400
#define MODE_COMPRESSED 0x04000000
#define FILETIME_OF_1970 G_GINT64_CONSTANT (116444736000000000)
#define RATE_LIMIT (16 * GB_SECOND)

static guint64
read_field (GbCursor *payload, gsize offset, gsize width)
{
  gb_cursor_seek (payload, offset);
  return gb_cursor_uint (payload, width);
}

static guint64
read_rate (GbCursor *payload, gsize tail)
{
  switch (read_field (payload, tail + 24, 4))
    {
    case 2:
      return GB_ETL_FILETIME_RATE;
    case 3:
      return read_field (payload, 52, 4) * 1000000;
    default:
      return read_field (payload, tail + 8, 8);
    }
}

gboolean
gb_etl_header_parse (GbEtlHeader *self, const GbEtlRecord *record)
{
  GbCursor payload = gb_etl_record_read (record);
  gsize tail = 232 + 2 * record->width;
  guint32 mode = read_field (&payload, 32, 4);
  guint64 rate = read_rate (&payload, tail);

  if (payload.size < tail + 32)
    return FALSE;
  self->is_rate_assumed = rate == 0 || rate > RATE_LIMIT;
  self->clock.rate = self->is_rate_assumed ? GB_ETL_FILETIME_RATE : rate;
  self->clock.origin = record->time;
  self->clock.start = (gint64) (read_field (&payload, tail + 16, 8) & G_MAXINT64);
  self->end = gb_etl_clock_convert (&(GbEtlClock){ GB_ETL_FILETIME_RATE }, &self->clock,
                                    (gint64) read_field (&payload, 16, 8));
  self->boot = (gint64) (read_field (&payload, tail, 8) & G_MAXINT64);
  self->buffer_size = read_field (&payload, 0, 4);
  self->n_written = read_field (&payload, 36, 4);
  self->events_lost = read_field (&payload, 48, 4);
  self->buffers_lost = read_field (&payload, tail + 28, 4);
  self->is_compressed = (mode & MODE_COMPRESSED) != 0;
  self->is_circular = (mode & MODE_CIRCULAR) != 0;
  self->is_in_memory = (mode & MODE_IN_MEMORY) != 0;
  self->os_version[0] = payload.data[4];
  self->os_version[1] = payload.data[5];
  self->os_version[2] = read_field (&payload, 8, 4);
  self->width = record->width;
  return TRUE;
}

void
gb_etl_header_describe (const GbEtlHeader *self, GbWriter *writer)
{
  g_autofree char *windows =
      g_strdup_printf ("%u.%u.%u", self->os_version[0], self->os_version[1], self->os_version[2]);
  g_autoptr (GDateTime) start = NULL;
  g_autofree char *text = NULL;

  gb_writer_set_property (writer, "os_version", windows);
  gb_writer_set_property (writer, "pointer_size", self->width == 8 ? "8" : "4");
  if (self->clock.start > FILETIME_OF_1970)
    start = g_date_time_new_from_unix_utc ((self->clock.start - FILETIME_OF_1970)
                                           / GB_ETL_FILETIME_RATE);
  if (start != NULL && (text = g_date_time_format_iso8601 (start)) != NULL)
    gb_writer_set_property (writer, "start_time", text);
}

gint64
gb_etl_clock_get_time (const GbEtlClock *self, gint64 ticks)
{
  guint64 elapsed = ticks > self->origin ? (guint64) ticks - self->origin : 0;

  if (self->rate == GB_ETL_FILETIME_RATE)
    return (gint64) (elapsed * (GB_SECOND / GB_ETL_FILETIME_RATE));
  return (gint64) (elapsed / self->rate * GB_SECOND
                   + elapsed % self->rate * GB_SECOND / self->rate);
}

gint64
gb_etl_clock_convert (const GbEtlClock *self, const GbEtlClock *other, gint64 ticks)
{
  __int128 rate = other->rate;
  __int128 converted = other->origin + (self->start - other->start) * rate / GB_ETL_FILETIME_RATE
                       + ((__int128) ticks - self->origin) * rate / self->rate;

  return (gint64) CLAMP (converted, G_MININT64, G_MAXINT64);
}

/* Start times are exact to a sixty-fourth of a second, and drift a little against the counter. */
gboolean
gb_etl_clock_is_shared (const GbEtlClock *self, const GbEtlClock *other)
{
  __int128 error = (__int128) gb_etl_clock_convert (self, other, self->origin) - self->origin;
  __int128 apart = (__int128) self->origin - other->origin;

  return self->rate == other->rate && ABS (error) < self->rate / 20 + ABS (apart) / 1000;
}
