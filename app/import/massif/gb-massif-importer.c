/* gb-massif-importer.c: the snapshots that Valgrind's Massif, or `heaptrack_print -M`, writes.
 *
 * A tree's root is the allocator and its children are callers.  Each node gives a row for the bytes
 * that its children do not account for, so a snapshot's heap rows always add up to mem_heap_B.
 * Rows wait for the end of the file, where one dialect puts the unit of time.
 */
#include "base/gb-units.h"
#include "base/io/gb-lines.h"
#include "import/gb-digits.h"
#include "import/gb-importer.h"
#include "import/gb-valgrind-frame.h"

#define TIME_LIMIT 0x1p61
#define CHECK_INTERVAL 65536 /* lines and frames */

enum
{
  SIZE_HEAP,
  SIZE_EXTRA,
  SIZE_STACKS,
  N_SIZES
};

static const struct
{
  const char *prefix;
  const char *kind;
} sizes[N_SIZES] = {
  { "mem_heap_B=", "heap" },
  { "mem_heap_extra_B=", "extra" },
  { "mem_stacks_B=", "stacks" },
};

typedef struct
{
  guint64 size;
  guint32 key;
} Row;

typedef struct
{
  guint64 time;
  gint64 nanoseconds; /* the time, if its unit turns out to be seconds */
  guint end_row;
  gboolean is_peak;
} Snapshot;

typedef struct
{
  guint64 unclaimed; /* bytes that no child has taken */
  guint64 n_awaited; /* children still to come */
  guint32 location;
} Node;

typedef struct
{
  GbInput *input;
  GbWriter *writer;
  GError *error;
  guint work;            /* since the last check */
  GHashTable *locations; /* by label */
  GHashTable *seen;      /* the lines that number snapshots, and the keys of the header */
  GArray *snapshots;
  GArray *rows;
  GArray *path; /* Nodes, from the root */
  char *unit;
  guint32 process;
  guint64 n_skipped;
  guint64 n_incomplete;
  guint64 n_damaged_trees;

  /* The snapshot being read. */
  gboolean is_open;
  Snapshot snapshot;
  GbTraits traits;
  guint64 sizes[N_SIZES];
  guint found; /* a bit for each size, and then one for the time */
  gboolean awaits_root;
  gboolean tree_is_damaged;
} Reader;

static const char *
after (const char *line, const char *prefix)
{
  return strncmp (line, prefix, strlen (prefix)) == 0 ? line + strlen (prefix) : NULL;
}

static gboolean
massif_probe (const guint8 *head, gsize length)
{
  g_autofree char *text = gb_text_decode_head (head, length);
  const char *start = g_strchug (text);

  /* A title or a shell's prompt may come first. */
  if (strstr (start, "\nsnapshot=") != NULL && strstr (start, "\nmem_heap_B=") != NULL)
    return TRUE;
  if (after (start, "desc:") == NULL && after (start, "#--") == NULL
      && after (start, "snapshot=") == NULL && after (start, "cmd:") == NULL)
    return FALSE;
  return strstr (start, "\nmem_heap_B=") != NULL || strstr (start, "\ntime_unit:") != NULL;
}

static guint32
get_location (Reader *self, const char *label)
{
  guint32 location;

  if (after (label, "in ") != NULL && strstr (label, "threshold") != NULL)
    label = "(below Massif's threshold)";
  location = GPOINTER_TO_UINT (g_hash_table_lookup (self->locations, label));
  if (location != 0)
    return location;

  location = gb_import_valgrind_frame (self->writer, label);
  g_hash_table_insert (self->locations, g_strdup (label), GUINT_TO_POINTER (location));
  return location;
}

static void
add_row (Reader *self, guint kind, guint32 stack, guint64 size)
{
  Row row = { size };

  self->traits.kind = gb_writer_string (self->writer, sizes[kind].kind);
  row.key = gb_writer_key (self->writer, self->process, 0, stack,
                           gb_writer_traits (self->writer, &self->traits));
  g_array_append_val (self->rows, row);
}

static void
count_work (Reader *self, guint work)
{
  if ((self->work += work) < CHECK_INTERVAL || self->error != NULL)
    return;
  self->work = 0;
  gb_import_check (self->input, self->writer, self->rows->len + g_hash_table_size (self->seen),
                   &self->error);
}

/* Closes the nodes of the path until @depth are left. */
static void
close_nodes (Reader *self, guint depth)
{
  for (; self->path->len > depth; g_array_set_size (self->path, self->path->len - 1))
    {
      const Node *root = &g_array_index (self->path, Node, 0);
      const Node *node = root + self->path->len - 1;
      guint32 stack = 0;

      self->tree_is_damaged |= node->n_awaited > 0;
      if (self->error != NULL
          || (node->unclaimed == 0 && (node != root || self->sizes[SIZE_HEAP] > 0)))
        continue;
      for (const Node *frame = node; frame > root; frame--)
        stack = gb_writer_stack (self->writer, stack, frame->location);
      add_row (self, SIZE_HEAP, stack, node->unclaimed);
      /* Turned upside down, a chain of n nodes is n stacks that share no frame. */
      count_work (self, self->path->len);
    }
}

static gboolean
read_node (Reader *self, const char *line)
{
  guint depth = strspn (line, " ");
  const char *c = after (line + depth, "n");
  Node node = { 0 }, *parent;

  if (c == NULL || !gb_scan_decimal (&c, &node.n_awaited) || (c = after (c, ": ")) == NULL
      || !gb_scan_decimal (&c, &node.unclaimed) || *c != ' ' || self->path->len == 0
      || depth > self->path->len || (depth == 0) != self->awaits_root)
    return FALSE;
  if (depth == 0)
    {
      self->awaits_root = FALSE;
      g_array_index (self->path, Node, 0).n_awaited = node.n_awaited;
      return TRUE;
    }

  close_nodes (self, depth);
  parent = &g_array_index (self->path, Node, depth - 1);
  self->tree_is_damaged |= node.unclaimed > parent->unclaimed;
  node.unclaimed = MIN (node.unclaimed, parent->unclaimed);
  parent->unclaimed -= node.unclaimed;
  parent->n_awaited -= parent->n_awaited > 0;
  node.location = get_location (self, c + 1);
  g_array_append_val (self->path, node);
  return TRUE;
}

static void
close_snapshot (Reader *self)
{
  if (self->path->len > 0)
    {
      close_nodes (self, 0);
      add_row (self, SIZE_EXTRA, 0, self->sizes[SIZE_EXTRA]);
      add_row (self, SIZE_STACKS, 0, self->sizes[SIZE_STACKS]);
      self->snapshot.end_row = self->rows->len;
      g_array_append_val (self->snapshots, self->snapshot);
      self->n_damaged_trees += self->tree_is_damaged || self->awaits_root;
    }
  else if (self->is_open)
    self->n_incomplete++;
  self->is_open = self->tree_is_damaged = self->awaits_root = FALSE;
  self->found = 0;
}

static gboolean
read_time (Reader *self, const char *text)
{
  const char *c = text;
  char *end;
  double seconds = g_ascii_strtod (text, &end);

  if (end == text || *end != '\0' || !(seconds >= 0 && seconds < TIME_LIMIT))
    return FALSE;
  if (!gb_scan_decimal (&c, &self->snapshot.time) || *c != '\0')
    self->snapshot.time = seconds;
  if (!gb_parse_time (text, GB_SECOND, &self->snapshot.nanoseconds))
    self->snapshot.nanoseconds = MIN (seconds * GB_SECOND, TIME_LIMIT);
  self->found |= 1 << N_SIZES;
  return TRUE;
}

static gboolean
begin_tree (Reader *self, const char *detail)
{
  Node root = { self->sizes[SIZE_HEAP] };

  self->snapshot.is_peak = g_str_equal (detail, "peak");
  if (self->found != (2 << N_SIZES) - 1
      || !(self->snapshot.is_peak || g_str_equal (detail, "detailed")
           || g_str_equal (detail, "empty")))
    return FALSE;
  self->awaits_root = !g_str_equal (detail, "empty");
  self->traits.detail = gb_writer_string (self->writer, detail);
  g_array_append_val (self->path, root);
  return TRUE;
}

static gboolean
read_snapshot_field (Reader *self, const char *line)
{
  const char *value;

  if ((value = after (line, "time=")) != NULL)
    return read_time (self, value);
  if ((value = after (line, "heap_tree=")) != NULL)
    return begin_tree (self, value);
  for (guint i = 0; i < N_SIZES; i++)
    if ((value = after (line, sizes[i].prefix)) != NULL && gb_scan_decimal (&value, &self->sizes[i])
        && *value == '\0')
      {
        self->found |= 1 << i;
        return TRUE;
      }
  return FALSE;
}

/* A recording has one header, before or after its snapshots, and uses each number once. */
static gboolean
begins_second_recording (Reader *self, const char *line)
{
  static const char *const keys[] = { "desc:", "cmd:", "time_unit:" };
  const char *key = after (line, "snapshot=") != NULL ? line : NULL;

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    if (after (line, keys[i]) != NULL)
      key = keys[i];
  return key != NULL && !g_hash_table_add (self->seen, g_strdup (key)) && self->is_open;
}

static gboolean
read_line (Reader *self, const char *line)
{
  const char *value;

  if ((value = after (line, "snapshot=")) != NULL)
    {
      close_snapshot (self);
      self->is_open = TRUE;
      self->traits.snapshot = gb_writer_string (self->writer, value);
    }
  else if ((value = after (line, "desc:")) != NULL)
    gb_writer_set_property (self->writer, "options", gb_scan_skip_blanks (value));
  else if ((value = after (line, "cmd:")) != NULL)
    gb_import_set_command (self->writer, self->process, value, strlen (value));
  else if ((value = after (line, "time_unit:")) != NULL)
    {
      g_free (self->unit);
      self->unit = g_strdup (gb_scan_skip_blanks (value));
    }
  else if (*line != '#' && *line != '\0')
    /* Before the first snapshot, a command may run over several lines. */
    return !self->is_open
           || (self->path->len > 0 ? read_node (self, line) : read_snapshot_field (self, line));
  return TRUE;
}

static void
write_snapshots (Reader *self)
{
  gboolean in_seconds = g_strcmp0 (self->unit, "s") == 0;
  guint next = 0;

  if (self->unit == NULL)
    gb_writer_warn (self->writer, 0, "%s",
                    _ ("The file does not state its unit of time, so times are shown as written"));
  if (!in_seconds)
    gb_writer_set_property (self->writer, GB_PROPERTY_TIME_UNIT,
                            self->unit != NULL && *self->unit != '\0' ? self->unit : "i");

  for (guint i = 0; i < self->snapshots->len; i++)
    {
      const Snapshot *snapshot = &g_array_index (self->snapshots, Snapshot, i);

      gb_writer_set_time (self->writer,
                          in_seconds ? snapshot->nanoseconds : (gint64) snapshot->time);
      if (snapshot->is_peak)
        gb_writer_mark (self->writer, self->process, 0, "peak");
      for (; next < snapshot->end_row; next++)
        {
          const Row *row = &g_array_index (self->rows, Row, next);

          gb_writer_row (self->writer, GB_LAYER_SNAPSHOTS, row->key, 0, row->size, 1);
        }
    }
}

static void
report (Reader *self)
{
  if (self->n_incomplete > 0)
    gb_writer_note_gap (self->writer, &(GbGap){ .count = self->n_incomplete }, "%s",
                        _ ("Snapshots that are cut short or damaged were skipped"));
  if (self->n_damaged_trees > 0)
    gb_writer_note_gap (
        self->writer, &(GbGap){ .count = self->n_damaged_trees }, "%s",
        _ ("Snapshots whose tree is cut short or does not add up keep their totals, "
           "but lack some callers"));
  if (self->n_skipped > 0)
    gb_writer_note_gap (self->writer, &(GbGap){ .count = self->n_skipped }, "%s",
                        _ ("Damaged lines were skipped"));
}

/* Text that went through a web page or a mail has them for its indentation. */
static char *
replace_no_break_spaces (char *line)
{
  char *out = strstr (line, "\u00a0");

  for (const char *c = out; c != NULL; c++)
    if (strncmp (c, "\u00a0", 2) == 0)
      {
        *out++ = ' ';
        c++;
      }
    else if ((*out++ = *c) == '\0')
      break;
  return line;
}

static gboolean
read_lines (Reader *self, GError **error)
{
  g_autoptr (GbLines) lines = gb_lines_new (self->input);
  char *line;

  while (self->error == NULL && (line = gb_lines_next (lines, NULL, &self->error)) != NULL)
    {
      if (begins_second_recording (self, g_strchomp (replace_no_break_spaces (line))))
        {
          gb_import_warn_of_second (self->writer);
          break;
        }
      self->n_skipped += !read_line (self, line);
      count_work (self, 1);
      if (self->error == NULL && self->path->len > GB_STACK_DEPTH_LIMIT)
        gb_import_refuse_depth (&self->error);
    }
  close_snapshot (self);
  if (self->error != NULL)
    {
      g_propagate_error (error, self->error);
      return FALSE;
    }
  return self->snapshots->len > 0
         || gb_fail (error, GB_ERROR_TRUNCATED, _ ("This Massif file holds no whole snapshot"));
}

static gboolean
massif_read (GbInput *input, GbWriter *writer, GError **error)
{
  Reader self = {
    .input = input,
    .writer = writer,
    .locations = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    .snapshots = g_array_new (FALSE, FALSE, sizeof (Snapshot)),
    .rows = g_array_new (FALSE, FALSE, sizeof (Row)),
    .path = g_array_new (FALSE, FALSE, sizeof (Node)),
    .process = gb_writer_add_process (writer, GB_NO_ID, "Unknown"),
  };
  gboolean ok = read_lines (&self, error);

  if (ok)
    {
      write_snapshots (&self);
      report (&self);
    }
  g_hash_table_unref (self.locations);
  g_hash_table_unref (self.seen);
  g_array_unref (self.snapshots);
  g_array_unref (self.rows);
  g_array_unref (self.path);
  g_free (self.unit);
  return ok;
}

const GbImporter gb_massif_importer = { "massif", massif_probe, massif_read };
