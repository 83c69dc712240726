/* gb-export-pprof.c: the gzipped protocol buffer that pprof reads (profile.proto).
 *
 * The fields of a message may come in any order, so everything is streamed: a string, and the
 * function and location of a frame, are written when they are first needed.
 */
#include "export/gb-export.h"

#include "analysis/trace/gb-estimates.h"
#include "analysis/view/gb-profile-view.h"
#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "base/gb-units.h"
#include "export/gb-escape.h"
#include "export/gb-row-writer.h"
#include "export/gb-weights.h"

#include <zlib.h>

enum
{
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_SAMPLE = 2,
  PROFILE_LOCATION = 4,
  PROFILE_FUNCTION = 5,
  PROFILE_STRING = 6,
  PROFILE_DURATION = 10,
  PROFILE_PERIOD_TYPE = 11,
  PROFILE_PERIOD = 12,
  PROFILE_DEFAULT_SAMPLE_TYPE = 14,
  SAMPLE_LOCATIONS = 1,
  SAMPLE_VALUES = 2,
  SAMPLE_LABEL = 3,
  LOCATION_LINE = 4,
  FUNCTION_FILE = 4,
};

typedef struct
{
  FILE *stream;
  z_stream zip;
  GString *pending;    /* fields of the profile, not yet compressed */
  GHashTable *strings; /* to their index */
  GbIntern *functions; /* of Pairs: a name and a file */
  GbIntern *locations; /* a function and a line */
  guint32 n_functions; /* written so far */
  guint32 n_locations;
  GbTrace *trace;
  int site; /* the group column that has the exact stack, or -1 */
  gboolean is_site_asked;
} Profile;

typedef struct
{
  guint32 first;
  guint32 second;
} Pair;

static void
put_varint (GString *out, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (out, (char) (value | 0x80));
  g_string_append_c (out, (char) value);
}

static void
put_number (GString *out, guint field, guint64 value)
{
  put_varint (out, field << 3);
  put_varint (out, value);
}

/* Empties @bytes. */
static void
put_bytes (GString *out, guint field, GString *bytes)
{
  put_varint (out, field << 3 | 2);
  put_varint (out, bytes->len);
  g_string_append_len (out, bytes->str, bytes->len);
  g_string_truncate (bytes, 0);
}

/* A ValueType, Label or Line: each is two numbers, in the fields 1 and 2. */
static void
put_pair (GString *out, guint field, guint64 first, guint64 second)
{
  g_autoptr (GString) pair = g_string_new (NULL);

  put_number (pair, 1, first);
  put_number (pair, 2, second);
  put_bytes (out, field, pair);
}

static guint
intern (Profile *self, const char *text)
{
  guint index = g_hash_table_size (self->strings);
  g_autoptr (GString) shown = NULL;
  gpointer known;

  if (g_hash_table_lookup_extended (self->strings, text, NULL, &known))
    return GPOINTER_TO_UINT (known);
  g_hash_table_insert (self->strings, g_strdup (text), GUINT_TO_POINTER (index));
  shown = g_string_new (NULL);
  gb_escape_terminal (shown, text);
  put_bytes (self->pending, PROFILE_STRING, shown);
  return index;
}

/* @file may be NULL. */
static guint
locate (Profile *self, const char *frame, const char *file, guint line)
{
  Pair source = { intern (self, *frame != '\0' ? frame : "?"), intern (self, file ?: "") };
  guint32 function = gb_intern_add (self->functions, &source);
  guint32 location = gb_intern_add (self->locations, &(Pair){ function, line });
  g_autoptr (GString) message = NULL;

  if (location <= self->n_locations)
    return location;
  message = g_string_new (NULL);
  if (function > self->n_functions)
    {
      put_number (message, 1, self->n_functions = function);
      put_number (message, 2, source.first);
      put_number (message, FUNCTION_FILE, source.second);
      put_bytes (self->pending, PROFILE_FUNCTION, message);
    }
  put_number (message, 1, self->n_locations = location);
  put_pair (message, LOCATION_LINE, function, line);
  put_bytes (self->pending, PROFILE_LOCATION, message);
  return location;
}

/* A flip shows part of the exact stack: its outer frames backwards, or its inner ones. */
static void
put_stack (Profile *self, GString *out, GbFlip flip, const GbValue *stack, const GbValue *site)
{
  g_autoptr (GArray) exact = site != NULL ? gb_trace_list_frames (self->trace, site->number) : NULL;

  for (guint i = stack->n_frames; i > 0; i--)
    {
      GbFrameInfo frame = { 0 };

      if (exact != NULL)
        frame = g_array_index (exact, GbFrameInfo,
                               flip == GB_FLIP_CALLERS ? stack->n_frames - i
                                                       : exact->len - stack->n_frames + i - 1);
      put_varint (out, locate (self, stack->frames[i - 1], frame.file, frame.line));
    }
  if (stack->n_frames == 0)
    put_varint (out, locate (self, "n/a", NULL, 0));
}

static void
compress_pending (Profile *self, int flush)
{
  guint8 buffer[16384];

  self->zip.next_in = (guint8 *) self->pending->str;
  self->zip.avail_in = self->pending->len;
  do
    {
      self->zip.next_out = buffer;
      self->zip.avail_out = sizeof buffer;
      deflate (&self->zip, flush);
      fwrite (buffer, 1, sizeof buffer - self->zip.avail_out, self->stream);
    }
  while (self->zip.avail_out == 0);
  g_string_truncate (self->pending, 0);
}

static void
put_header (Profile *self, GbTrace *trace, const GbView *view)
{
  gint64 duration = MIN (view->range.to, gb_trace_get_duration (trace)) - view->range.from;
  const GbSampling *sampling = gb_trace_find_sampling (trace, view->table);

  intern (self, "");
  if (sampling != NULL)
    {
      guint name = intern (self, "space");

      put_pair (self->pending, PROFILE_PERIOD_TYPE, name, intern (self, "bytes"));
      put_number (self->pending, PROFILE_PERIOD, sampling->interval);
    }
  for (guint i = 0; view->columns[i] != NULL; i++)
    {
      guint name = intern (self, view->columns[i]);
      GbField field;
      gboolean is_size = gb_field_parse (&field, view->table, view->columns[i], NULL)
                         && gb_field_get_type (&field) == GB_TYPE_BYTES;

      put_pair (self->pending, PROFILE_SAMPLE_TYPE, name,
                intern (self, is_size ? "bytes" : "count"));
    }
  put_number (self->pending, PROFILE_DEFAULT_SAMPLE_TYPE, intern (self, view->columns[0]));
  if (gb_trace_get_time_scale (trace) == GB_SECOND && duration > 0)
    put_number (self->pending, PROFILE_DURATION, duration);
}

static void
put_sample (Profile *self, const GbView *view, const GbValue *values, gint64 time_scale)
{
  g_autoptr (GString) sample = g_string_new (NULL);
  g_autoptr (GString) part = g_string_new (NULL);
  const GbValue *site = self->site >= 0 ? &values[self->site] : NULL;

  for (guint i = 0; view->group[i] != NULL; i++, values++)
    if (g_str_equal (view->group[i], gb_view_get_stack_column (view)))
      {
        put_stack (self, part, view->flip, values, site);
        put_bytes (sample, SAMPLE_LOCATIONS, part);
      }
    else if (!values->absent && (values != site || self->is_site_asked))
      {
        guint key = intern (self, view->group[i]);

        gb_value_append_plain (values, time_scale, part);
        put_pair (sample, SAMPLE_LABEL, key, intern (self, part->str));
        g_string_truncate (part, 0);
      }
  for (guint i = 0; view->columns[i] != NULL; i++)
    put_varint (part, values[i].absent ? 0 : values[i].number);
  put_bytes (sample, SAMPLE_VALUES, part);
  put_bytes (self->pending, PROFILE_SAMPLE, sample);
}

/* Lines belong to exact stacks, so the view is grouped by those too.  A limit counts the groups
 * that were asked for, so with one there are no lines. */
static void
ask_for_sites (Profile *self, GbView *view)
{
  self->is_site_asked = g_strv_contains ((const char **) view->group, "site");
  if (view->by_module || !g_str_equal (gb_view_get_stack_column (view), "stack")
      || (view->limit > 0 && !self->is_site_asked))
    return;
  gb_view_place_column (view, "site", TRUE, G_MAXUINT);
  self->site = (int) g_strv_length (view->group) - 1;
}

gboolean
gb_export_pprof (FILE *stream, GbTrace *trace, const GbView *view, GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (GbView) weighed = gb_view_copy_weights (view, TRUE, error);
  g_autoptr (GbResult) result = NULL;
  g_autoptr (GString) pending = g_string_new (NULL);
  g_autoptr (GHashTable) strings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) function_list = gb_array_new_numbered (sizeof (Pair));
  g_autoptr (GArray) location_list = gb_array_new_numbered (sizeof (Pair));
  g_autoptr (GbIntern) functions = gb_intern_new (function_list, sizeof (Pair));
  g_autoptr (GbIntern) locations = gb_intern_new (location_list, sizeof (Pair));
  Profile self = { .stream = stream,
                   .pending = pending,
                   .strings = strings,
                   .functions = functions,
                   .locations = locations,
                   .trace = trace,
                   .site = -1 };
  GError *failure = NULL;
  const GbValue *values;

  if (weighed == NULL)
    return FALSE;
  gb_view_fit (weighed, trace);
  ask_for_sites (&self, weighed);
  if (!(result = gb_result_new (trace, weighed, NULL, cancellable, error)))
    return FALSE;

  /* Adding 16 to the window's bits asks for gzip's wrapper. */
  if (deflateInit2 (&self.zip, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY)
      != Z_OK)
    return gb_fail (error, GB_ERROR_FAILED, _ ("There is no memory to compress the profile"));
  put_header (&self, trace, weighed);
  while (!ferror (stream) && (values = gb_result_next (result, &failure)) != NULL)
    {
      put_sample (&self, weighed, values, gb_trace_get_time_scale (trace));
      compress_pending (&self, Z_NO_FLUSH);
    }
  compress_pending (&self, Z_FINISH);
  deflateEnd (&self.zip);
  if (failure == NULL)
    return gb_stream_check (stream, error);
  g_propagate_error (error, failure);
  return FALSE;
}
