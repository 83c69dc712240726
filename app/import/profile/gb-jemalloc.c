/* gb-jemalloc.c: the heap_v2 text that jemalloc dumps, with or without a block of symbols first.
 *
 * Each stack's totals are scaled before they are added up, as jeprof does.  The maps come last, so
 * the stacks wait for them.
 */
#include "base/containers/gb-containers.h"
#include "base/gb-path.h"
#include "base/io/gb-lines.h"
#include "import/gb-digits.h"
#include "import/profile/gb-profile-readers-private.h"

#include <math.h>

#define HEADER "heap_v2/"
#define DELETED " (deleted)"
#define CHECK_INTERVAL 65536 /* lines and frames */

/* As a line of counts has them. */
static const GbMeasure measures[] = { GB_MEASURE_COUNT, GB_MEASURE_SIZE, GB_MEASURE_ALLOCATIONS,
                                      GB_MEASURE_ALLOCATED };

typedef struct
{
  guint64 counts[G_N_ELEMENTS (measures)];
  guint end; /* of its addresses */
} Stack;

typedef struct
{
  guint64 start;
  guint64 end;
  GbModule module;
} Mapping;

typedef struct
{
  GbInput *input;
  GbWriter *writer;
  GArray *stacks;
  GArray *addresses; /* innermost first */
  GArray *mappings;
  GHashTable *named; /* an address of the block of symbols, to its location */
  char *program;
  guint64 interval;
  Stack total;
  guint64 n_skipped;
  gboolean has_header;
  gboolean has_maps;
  gboolean awaits_counts;
} Reader;

gboolean
gb_jemalloc_probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);

  /* Log lines or a shell's prompt may come first. */
  return g_regex_match_simple ("^[ \\t]*" HEADER "[0-9]+\\s*$|\\A\\s*--- symbol\\s*$", text,
                               G_REGEX_MULTILINE, 0);
}

static gboolean
take (const char **text, const char *word)
{
  const char *c = gb_scan_skip_blanks (*text);

  if (strncmp (c, word, strlen (word)) != 0)
    return FALSE;
  *text = gb_scan_skip_blanks (c + strlen (word));
  return TRUE;
}

/* "0x1234 outer--inlined" */
static void
read_symbol (Reader *self, const char *c)
{
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (GbSymbol));
  GbStrings *strings = gb_writer_get_catalog (self->writer)->strings;
  GbModule module = { GB_MODULE_NAMED, gb_writer_string (self->writer, self->program) };
  const char *start;
  guint64 address;

  if (!gb_scan_hex (&c, &address) || (*c != ' ' && *c != '\t') || take (&c, "0x"))
    return;
  for (start = c = gb_scan_skip_blanks (c); *start != '\0'; c++)
    if (*c == '\0'
        || (c[0] == '-' && c[1] == '-' && (c - start < 8 || memcmp (c - 8, "operator", 8) != 0)))
      {
        g_array_append_vals (symbols, &(GbSymbol){ gb_strings_intern (strings, start, c - start) },
                             1);
        start = *c != '\0' ? ++c + 1 : c;
      }
  g_hash_table_insert (self->named, GSIZE_TO_POINTER (address),
                       GUINT_TO_POINTER (gb_writer_add_location (
                           self->writer, module.path ? gb_writer_module (self->writer, &module) : 0,
                           address, (GbSymbol *) symbols->data, symbols->len)));
}

static void
read_preamble (Reader *self, const char *c)
{
  if (take (&c, HEADER))
    self->has_header = gb_scan_decimal (&c, &self->interval) && *c == '\0';
  else if (take (&c, "0x"))
    read_symbol (self, c);
  else if (self->program == NULL && take (&c, "binary="))
    self->program = g_strdup (c);
}

static void
drop_open_stack (Reader *self)
{
  self->n_skipped += self->awaits_counts;
  self->awaits_counts = FALSE;
  g_array_set_size (self->addresses,
                    g_array_index (self->stacks, Stack, self->stacks->len - 1).end);
}

static gboolean
read_addresses (Reader *self, const char *c)
{
  guint64 address;

  drop_open_stack (self);
  while (take (&c, "0x") && gb_scan_hex (&c, &address))
    g_array_append_val (self->addresses, address);
  self->awaits_counts = *c == '\0';
  return self->awaits_counts;
}

/* "1: 256 [0: 0]" */
static gboolean
read_counts (Reader *self, const char *c)
{
  static const char *const marks[] = { ":", "[", ":", "]" };
  Stack stack = { .end = self->addresses->len };

  for (guint i = 0; i < G_N_ELEMENTS (marks); i++)
    if (!gb_scan_decimal (&c, &stack.counts[i]) || !take (&c, marks[i]))
      return self->awaits_counts;
  if (self->awaits_counts)
    g_array_append_val (self->stacks, stack);
  else if (self->stacks->len == 1 && self->n_skipped == 0)
    self->total = stack;
  else
    return FALSE;
  self->awaits_counts = FALSE;
  return TRUE;
}

/* "START-END r-xp OFFSET DEVICE INODE PATH" */
static void
read_mapping (Reader *self, char *line)
{
  Mapping mapping = { .module = { GB_MODULE_ELF, .seen = gb_input_get_time (self->input) } };
  const char *c = gb_scan_skip_blanks (line);
  gboolean is_code;

  /* Whatever is at the path now is another file. */
  if (g_str_has_suffix (line, DELETED))
    {
      line[strlen (line) - strlen (DELETED)] = '\0';
      mapping.module.seen = 1;
    }
  if (!gb_scan_hex (&c, &mapping.start) || !take (&c, "-") || !gb_scan_hex (&c, &mapping.end)
      || strnlen (c = gb_scan_skip_blanks (c), 5) < 5 || mapping.end <= mapping.start)
    return;
  is_code = c[2] == 'x';
  c = gb_scan_skip_blanks (c + 4);
  if (!is_code || !gb_scan_hex (&c, &mapping.module.mapped_from))
    return;
  for (guint field = 0; field < 2; field++)
    c += strspn (c, " \t"), c += strcspn (c, " \t");
  if (*(c = gb_scan_skip_blanks (c)) == '\0')
    return;
  mapping.module.path = gb_writer_string (self->writer, c);
  mapping.module.mapped_size = mapping.end - mapping.start;
  g_array_append_val (self->mappings, mapping);
  if (self->program == NULL && *c == '/' && strstr (gb_base_name (c), ".so") == NULL)
    self->program = g_strdup (c);
}

static gboolean
read_line (Reader *self, char *line)
{
  const char *c = line;

  if (!self->has_header)
    read_preamble (self, line);
  else if (self->has_maps)
    read_mapping (self, line);
  else if (take (&c, "@"))
    return read_addresses (self, c);
  else if (take (&c, "t*:"))
    return read_counts (self, c);
  else if (take (&c, "MAPPED_LIBRARIES:"))
    self->has_maps = TRUE;
  else
    return *line == '\0' || (take (&c, "t") && g_ascii_isdigit (*c)) || take (&c, "<jemalloc>");
  return TRUE;
}

static gboolean
read_lines (Reader *self, GError **error)
{
  g_autoptr (GbLines) lines = gb_lines_new (self->input);
  GError *failure = NULL;
  guint64 work = 0;
  gsize length;
  char *line;

  while (failure == NULL && (line = gb_lines_next (lines, &length, &failure)) != NULL)
    {
      if (self->has_header && g_str_has_prefix (line, HEADER))
        {
          gb_import_warn_of_second (self->writer);
          break;
        }
      self->n_skipped += !read_line (self, g_strchomp (line));
      if (self->addresses->len - g_array_index (self->stacks, Stack, self->stacks->len - 1).end
          > GB_STACK_DEPTH_LIMIT)
        gb_import_refuse_depth (&failure);
      else if ((work += 1 + length / 4) >= CHECK_INTERVAL)
        {
          work = 0;
          gb_import_check (self->input, self->writer,
                           self->stacks->len + self->addresses->len / 4 + self->mappings->len,
                           &failure);
        }
    }
  drop_open_stack (self);
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

/* What the pair of blocks and bytes at @counts is to be multiplied by. */
static double
get_scale (const Reader *self, const guint64 *counts)
{
  if (self->interval <= 1 || counts[0] == 0 || counts[1] == 0)
    return 1;
  return -1 / expm1 (-(double) counts[1] / (double) counts[0] / (double) self->interval);
}

/* Without its maps a dump may be from macOS, or cut between two stacks.  Its first line of counts
 * is the plain sum of the others, or since jemalloc 5.3 nearly their scaled sum. */
static gboolean
seems_cut (const Reader *self)
{
  double plain = 0, scaled = 0, total = (double) self->total.counts[1];

  for (guint i = 1; i < self->stacks->len; i++)
    {
      const guint64 *counts = g_array_index (self->stacks, Stack, i).counts;

      plain += (double) counts[1];
      scaled += (double) counts[1] * get_scale (self, counts);
    }
  return !self->has_maps && plain != total
         && (self->interval <= 1 || scaled < 0.99 * total * get_scale (self, self->total.counts));
}

static int
compare_mappings (gconstpointer a, gconstpointer b)
{
  guint64 left = ((const Mapping *) a)->start, right = ((const Mapping *) b)->start;

  return (left > right) - (left < right);
}

static guint32
locate (Reader *self, guint64 address)
{
  guint32 named =
      GPOINTER_TO_UINT (g_hash_table_lookup (self->named, GSIZE_TO_POINTER (address - 1))
                            ?: g_hash_table_lookup (self->named, GSIZE_TO_POINTER (address)));
  const Mapping *mappings = (const Mapping *) self->mappings->data;
  guint low = 0, high = self->mappings->len;

  if (named != 0)
    return named;
  while (low < high)
    if (mappings[(low + high) / 2].start < address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  if (low == 0 || address > mappings[--low].end)
    return gb_writer_location (self->writer, 0, address, FALSE);
  return gb_writer_location (self->writer, gb_writer_module (self->writer, &mappings[low].module),
                             address - mappings[low].start + mappings[low].module.mapped_from,
                             FALSE);
}

/* The fraction that a row loses is carried into the next, so that totals are jeprof's. */
static gboolean
add_stacks (Reader *self, GbSamples *samples, GError **error)
{
  double carried[G_N_ELEMENTS (measures)] = { 0 };

  g_array_sort (self->mappings, compare_mappings);
  for (guint i = 1; i < self->stacks->len; i++)
    {
      const Stack *record = &g_array_index (self->stacks, Stack, i);
      gint64 values[GB_N_MEASURES] = { 0 };
      guint32 stack = 0;

      for (guint at = record->end; at > record[-1].end; at--)
        stack = gb_writer_stack (self->writer, stack,
                                 locate (self, g_array_index (self->addresses, guint64, at - 1)));
      for (guint m = 0; m < G_N_ELEMENTS (measures); m++)
        {
          double whole,
              exact = (double) record->counts[m] * get_scale (self, record->counts + m / 2 * 2);

          carried[m] += modf (MIN (exact, 0x1p62), &whole);
          values[measures[m]] = (gint64) whole + (carried[m] >= 1);
          carried[m] -= carried[m] >= 1;
        }
      if (!gb_samples_add (samples, stack, 0, values, error))
        return FALSE;
    }
  return TRUE;
}

/* It is only in the name: PREFIX.PID.SEQUENCE.KIND.heap. */
static guint32
find_pid (const char *name)
{
  g_autoptr (GRegex) regex =
      g_regex_new ("\\.([0-9]{1,7})\\.[0-9]+\\.(f|[imu][0-9]+)\\.heap", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *digits =
      g_regex_match (regex, name, 0, &match) ? g_match_info_fetch (match, 1) : NULL;

  return digits != NULL ? (guint32) g_ascii_strtoull (digits, NULL, 10) : GB_NO_ID;
}

static gboolean
add_profile (Reader *self, GbSamples *samples, GError **error)
{
  GbProfileHeader header = { GB_MEASURE_BIT (GB_MEASURE_SIZE) | GB_MEASURE_BIT (GB_MEASURE_COUNT),
                             find_pid (gb_base_name (gb_input_get_name (self->input))),
                             self->program ? gb_base_name (self->program) : NULL,
                             .is_sampled = self->interval > 1, .interval = self->interval };
  gboolean is_whole = self->n_skipped == 0 && !seems_cut (self);

  if (!self->has_header || (self->stacks->len == 1 && (!is_whole || !self->has_maps)))
    return gb_fail (error, GB_ERROR_TRUNCATED, _ ("This jemalloc dump holds no whole stack"));

  /* Without prof_accum they are written as 0. */
  for (guint i = 1; i < self->stacks->len; i++)
    if (g_array_index (self->stacks, Stack, i).counts[2] != 0)
      header.measures |=
          GB_MEASURE_BIT (GB_MEASURE_ALLOCATED) | GB_MEASURE_BIT (GB_MEASURE_ALLOCATIONS);
  gb_samples_begin (samples, &header);
  if (!is_whole)
    gb_samples_note_damage (samples, 0);
  if (self->mappings->len == 0 && g_hash_table_size (self->named) == 0)
    gb_writer_warn (self->writer, 0, "%s",
                    _ ("The dump has no map of its libraries, so its addresses have no names"));
  return add_stacks (self, samples, error);
}

gboolean
gb_jemalloc_read (GbInput *input, GbWriter *writer, GbSamples *samples, GError **error)
{
  g_autoptr (GArray) stacks = gb_array_new_numbered (sizeof (Stack));
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (Mapping));
  g_autoptr (GHashTable) named = g_hash_table_new (NULL, NULL);
  Reader self = { input, writer, stacks, addresses, mappings, named };
  gboolean done = read_lines (&self, error) && add_profile (&self, samples, error);

  g_free (self.program);
  return done;
}
