/* gb-capture-code.c: code that lies in no image, and the names that perf maps give it.
 *
 * What is known of a process outlasts it, since Java writes its map only as it exits.
 */
#include "import/capture/gb-capture-code.h"

#include "import/capture/gb-code-name.h"
#include "import/gb-digits.h"

#define LONGEST_NAME 4096
#define MOST_ANCESTORS 16

typedef struct
{
  GbRangeMap *pieces; /* of code; the value is its name */
  GbRangeMap *seen;   /* the byte before each return address; the values are below */
} Space;

enum
{
  SEEN_LOCATION,
  SEEN_NAME,
};

struct GbCaptureCode
{
  GbWriter *writer;
  GbCatalog *catalog;
  GbStrings *names;    /* only those that stacks use go into the trace */
  GHashTable *spaces;  /* by process */
  GHashTable *parents; /* of the processes that were forked */
  GHashTable *retired;
};

static void
space_free (gpointer data)
{
  Space *space = data;

  gb_range_map_free (space->pieces);
  gb_range_map_free (space->seen);
  g_free (space);
}

GbCaptureCode *
gb_capture_code_new (GbWriter *writer)
{
  GbCaptureCode *self = g_new (GbCaptureCode, 1);

  *self = (GbCaptureCode){ writer,
                           gb_writer_get_catalog (writer),
                           gb_strings_new (),
                           g_hash_table_new_full (NULL, NULL, NULL, space_free),
                           g_hash_table_new (NULL, NULL),
                           g_hash_table_new (NULL, NULL) };
  return self;
}

void
gb_capture_code_free (GbCaptureCode *self)
{
  gb_strings_free (self->names);
  g_hash_table_unref (self->spaces);
  g_hash_table_unref (self->parents);
  g_hash_table_unref (self->retired);
  g_free (self);
}

void
gb_capture_code_fork (GbCaptureCode *self, guint32 parent, guint32 child)
{
  g_hash_table_insert (self->parents, GUINT_TO_POINTER (child), GUINT_TO_POINTER (parent));
}

static Space *
get_space (GbCaptureCode *self, guint32 process)
{
  Space *space = g_hash_table_lookup (self->spaces, GUINT_TO_POINTER (process));

  if (space == NULL)
    {
      space = g_new (Space, 1);
      *space = (Space){ gb_range_map_new (), gb_range_map_new () };
      g_hash_table_insert (self->spaces, GUINT_TO_POINTER (process), space);
    }
  return space;
}

/* A forked child runs the code of its parent, but starts a map of its own. */
static guint32
find_name (GbCaptureCode *self, guint32 process, guint64 address)
{
  for (guint i = 0; i < MOST_ANCESTORS && process != 0; i++)
    {
      const Space *space = g_hash_table_lookup (self->spaces, GUINT_TO_POINTER (process));
      const GbSpan *piece = space != NULL ? gb_range_map_find (space->pieces, address) : NULL;

      if (piece != NULL)
        return piece->value[0];
      process = GPOINTER_TO_UINT (g_hash_table_lookup (self->parents, GUINT_TO_POINTER (process)));
    }
  return 0;
}

guint32
gb_capture_code_locate (GbCaptureCode *self, guint32 process, guint64 address)
{
  Space *space = get_space (self, process);
  const GbSpan *known = gb_range_map_find (space->seen, address - 1);
  guint32 location, name;

  if (known != NULL)
    return known->value[SEEN_LOCATION];
  if (address == 0)
    return gb_writer_location (self->writer, 0, 0, FALSE);
  location = gb_writer_add_location (self->writer, 0, address, NULL, 0);
  if ((name = find_name (self, process, address - 1)) != 0)
    gb_code_name_location (self->writer, location, gb_strings_get (self->names, name));
  gb_range_map_insert (space->seen, &(GbSpan){ address - 1, address, { location, name } });
  return location;
}

guint32
gb_capture_code_renew (GbCaptureCode *self, guint32 process, guint32 location)
{
  if (!g_hash_table_contains (self->retired, GUINT_TO_POINTER (location)))
    return location;
  return gb_capture_code_locate (self, process,
                                 gb_catalog_location (self->catalog, location)->offset);
}

static gboolean
add_piece (GbCaptureCode *self, Space *space, const GbSpan *piece)
{
  guint32 name = piece->value[0];
  gboolean has_retired = FALSE;
  const GbSpan *next;
  guint64 at = piece->begin;

  gb_range_map_remove (space->pieces, piece->begin, piece->end, NULL, NULL);
  gb_range_map_insert (space->pieces, piece);
  while ((next = gb_range_map_next (space->seen, at)) != NULL && next->begin < piece->end)
    {
      GbSpan seen = *next;

      at = seen.end;
      if (seen.value[SEEN_NAME] == name)
        continue;
      gb_range_map_remove (space->seen, seen.begin, seen.end, NULL, NULL);
      if (seen.value[SEEN_NAME] != 0)
        {
          g_hash_table_insert (self->retired, GUINT_TO_POINTER (seen.value[SEEN_LOCATION]), NULL);
          has_retired = TRUE;
          continue;
        }
      gb_code_name_location (self->writer, seen.value[SEEN_LOCATION],
                             gb_strings_get (self->names, name));
      seen.value[SEEN_NAME] = name;
      gb_range_map_insert (space->seen, &seen);
    }
  return has_retired;
}

static gboolean
take_number (const char **text, guint64 *number)
{
  *text = gb_scan_skip_blanks (*text);
  *text += g_ascii_strncasecmp (*text, "0x", 2) == 0 ? 2 : 0;
  return gb_scan_hex (text, number) && (**text == ' ' || **text == '\t');
}

/* Each is "START SIZE NAME". */
gboolean
gb_capture_code_read (GbCaptureCode *self, guint32 process, const char *lines, gsize length)
{
  const char *end = lines + length, *stop;
  gboolean has_retired = FALSE;

  for (; lines < end; lines = stop + (stop < end))
    {
      g_autofree char *line = NULL;
      GbSpan piece = { 0 };
      const char *c;
      guint64 size;

      for (stop = lines; stop < end && *stop != '\n' && *stop != '\r'; stop++)
        ;
      c = line = g_strchomp (g_strndup (lines, MIN (stop - lines, LONGEST_NAME)));
      if (!take_number (&c, &piece.begin) || !take_number (&c, &size) || size == 0
          || !g_uint64_checked_add (&piece.end, piece.begin, size))
        continue;
      piece.value[0] = gb_strings_intern (self->names, gb_scan_skip_blanks (c), -1);
      has_retired |= add_piece (self, get_space (self, process), &piece);
    }
  return has_retired;
}

static void
pass_space (GbCaptureCode *self, GbState *state, guint32 process)
{
  guint64 n_names = gb_strings_get_count (self->names);
  Space *space = get_space (self, gb_state_pass (state, process, G_MAXUINT32));

  gb_state_pass_spans (state, space->pieces, (guint64[]){ n_names, 0, 0 });
  gb_state_pass_spans (state, space->seen,
                       (guint64[]){ self->catalog->locations->len, n_names, 0 });
}

void
gb_capture_code_pass_state (GbCaptureCode *self, GbState *state)
{
  g_autofree gpointer *processes = g_hash_table_get_keys_as_array (self->spaces, NULL);
  guint n = gb_state_pass_length (state, gb_strings_get_count (self->names) - 1);

  for (guint i = 1; i <= n; i++)
    {
      const char *name = gb_state_pass_text (
          state, gb_state_restores (state) ? "" : gb_strings_get (self->names, i));

      if (gb_state_restores (state))
        gb_strings_intern (self->names, name, -1);
    }
  n = gb_state_pass_length (state, g_hash_table_size (self->spaces));
  for (guint i = 0; i < n && gb_state_require (state, TRUE); i++)
    pass_space (self, state, gb_state_restores (state) ? 0 : GPOINTER_TO_UINT (processes[i]));
  gb_state_pass_table (state, self->parents, 0);
  gb_state_pass_table (state, self->retired, 0);
}
