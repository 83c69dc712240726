/* gb-details.c: what there is to know about one block, or one function.
 *
 * An address may have been handed out millions of times, so its history is gathered in one
 * unordered pass that keeps only the nearest blocks.  A source file's path comes from the trace and
 * is not trusted: only a regular file of modest size is read.
 */
#include "analysis/report/gb-details.h"

#include "analysis/series/gb-series.h"
#include "analysis/trace/gb-estimates.h"

#include <sys/stat.h>

#define MAX_SOURCE_BYTES (32 << 20)
#define MAX_LINE_BYTES 300

enum
{
  FIELD_START,
  FIELD_END,
  FIELD_ENDED_BY,
  FIELD_FUNCTION,
};

static void
set_list (GStrv *list, const char *ids)
{
  g_strfreev (*list);
  *list = g_strsplit (ids, ",", -1);
}

static void
clear_tenant (gpointer data)
{
  GbTenant *tenant = data;

  g_free (tenant->ended_by);
  g_free (tenant->function);
}

static int
compare_origins (const GbOrigin *a, const GbOrigin *b)
{
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return (a->address > b->address) - (a->address < b->address);
}

static void
add_tenant (GbBlockDetails *self, const GbOrigin *subject, const GbOrigin *origin,
            const GbValue *values)
{
  int side = compare_origins (origin, subject);
  GArray *history = self->history;
  GbTenant tenant = {
    .origin = *origin,
    .start = values[FIELD_START].number,
    .end = values[FIELD_END].absent ? -1 : values[FIELD_END].number,
    .ended_by = g_strdup (values[FIELD_ENDED_BY].text),
    .function = values[FIELD_FUNCTION].absent ? NULL : g_strdup (values[FIELD_FUNCTION].text),
    .is_subject = side == 0,
  };
  guint at = history->len;
  guint n_on_side = 0;

  while (at > 0 && compare_origins (&g_array_index (history, GbTenant, at - 1).origin, origin) > 0)
    at--;
  g_array_insert_val (history, at, tenant);

  for (guint i = 0; i < history->len; i++)
    n_on_side += compare_origins (&g_array_index (history, GbTenant, i).origin, subject) == side;
  if (side != 0 && n_on_side > GB_HISTORY_REACH)
    {
      g_array_remove_index (history, side < 0 ? 0 : history->len - 1);
      *(side < 0 ? &self->n_earlier : &self->n_later) += 1;
    }
}

static gboolean
read_history (GbBlockDetails *self, const GbTable *table, const GbOrigin *subject,
              GCancellable *cancellable, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (self->trace);
  g_autofree char *filter =
      g_strdup_printf ("[address]:%s0x%" G_GINT64_MODIFIER "x",
                       table->has_whole_blocks ? "=" : "<=", subject->address);
  g_autoptr (GbView) view = gb_view_new (table);
  g_autoptr (GbResult) result = NULL;
  guint32 process = gb_catalog_key (catalog, subject->key)->process;
  GError *failure = NULL;
  const GbValue *values;

  set_list (&view->columns, "start,end,ended_by,function");
  gb_view_add_filter (view, filter);
  result = gb_result_new_unordered (self->trace, view, cancellable, error);
  if (result == NULL)
    return FALSE;

  while ((values = gb_result_next (result, &failure)) != NULL)
    {
      const GbOrigin *origin = gb_result_get_origin (result);

      if (subject->address - origin->address < MAX (origin->size, 1)
          && (table->is_system_wide || gb_catalog_key (catalog, origin->key)->process == process))
        add_tenant (self, subject, origin, values);
    }
  if (failure != NULL)
    g_propagate_error (error, failure);
  return failure == NULL;
}

GbBlockDetails *
gb_block_details_new (GbTrace *trace, const GbTable *table, const GbOrigin *origin,
                      GCancellable *cancellable, GError **error)
{
  const GbCatalog *catalog = gb_trace_get_catalog (trace);
  const GbKey *key = gb_catalog_key (catalog, origin->key);
  g_autoptr (GbBlockDetails) self = g_new0 (GbBlockDetails, 1);

  self->trace = gb_trace_ref (trace);
  self->process = gb_trace_get_process_label (trace, key->process);
  self->stack = gb_trace_list_frames (trace, key->stack);
  self->free_stack =
      gb_trace_list_frames (trace, gb_catalog_key (catalog, origin->free_key)->stack);
  self->other_stack =
      gb_trace_list_frames (trace, gb_catalog_traits (catalog, key->traits)->other_stack);
  self->history = g_array_new (FALSE, FALSE, sizeof (GbTenant));
  g_array_set_clear_func (self->history, clear_tenant);

  if (table->shape == GB_SHAPE_BLOCKS && origin->address != 0
      && !read_history (self, table, origin, cancellable, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gb_block_details_free (GbBlockDetails *self)
{
  g_array_unref (self->stack);
  g_array_unref (self->free_stack);
  g_array_unref (self->other_stack);
  g_array_unref (self->history);
  gb_trace_unref (self->trace);
  g_free (self);
}

/* Rows with no line information go last. */
static int
compare_lines (gconstpointer first, gconstpointer second)
{
  const GbSourceLine *a = first;
  const GbSourceLine *b = second;

  if (a->file == NULL || b->file == NULL)
    return (a->file == NULL) - (b->file == NULL);
  if (!g_str_equal (a->file, b->file))
    return strcmp (a->file, b->file);
  return (a->line > b->line) - (a->line < b->line);
}

/* Sorts, and adds up the entries of one line. */
static void
merge_lines (GArray *lines)
{
  guint n = 0;

  g_array_sort (lines, compare_lines);
  for (guint i = 0; i < lines->len; i++)
    {
      GbSourceLine line = g_array_index (lines, GbSourceLine, i);
      GbSourceLine *last = n > 0 ? &g_array_index (lines, GbSourceLine, n - 1) : NULL;

      if (last != NULL && compare_lines (last, &line) == 0)
        last->weight += line.weight;
      else
        g_array_index (lines, GbSourceLine, n++) = line;
    }
  g_array_set_size (lines, n);
}

static gboolean
is_at (const GbFrameInfo *frame, const char *place)
{
  gsize length = strlen (frame->file);

  return strncmp (place, frame->file, length) == 0 && place[length] == ':'
         && g_ascii_strtoull (place + length + 1, NULL, 10) == frame->line;
}

static void
add_site (GbSourceDetails *self, guint32 stack, const char *label, gint64 weight)
{
  g_autoptr (GArray) frames = gb_trace_list_frames (self->trace, stack);

  for (guint i = frames->len; i-- > 0;)
    {
      const GbFrameInfo *frame = &g_array_index (frames, GbFrameInfo, i);
      gboolean known = frame->file != NULL && frame->file[0] != '\0' && frame->line > 0;

      if (g_strcmp0 (frame->label, label) == 0 || g_strcmp0 (frame->function, label) == 0
          || (known && is_at (frame, label)))
        {
          GbSourceLine line = { known ? frame->file : NULL, known ? frame->line : 0, weight };

          g_array_append_val (self->lines, line);
          self->total += weight;
          self->own += i + 1 == frames->len ? weight : 0;
          return;
        }
    }
}

static char *
read_source (const char *path)
{
  struct stat status;
  char *contents = NULL;

  /* Files of /proc, which may block for ever, have no size. */
  if (path != NULL && stat (path, &status) == 0 && S_ISREG (status.st_mode) && status.st_size > 0
      && status.st_size <= MAX_SOURCE_BYTES)
    g_file_get_contents (path, &contents, NULL, NULL);
  return contents;
}

static char *
find_source (const char *file, const char *folder)
{
  g_autofree char *nearby = file != NULL && folder != NULL && !g_path_is_absolute (file)
                                ? g_build_filename (folder, file, NULL)
                                : NULL;
  char *contents = read_source (nearby);

  return contents != NULL ? contents : read_source (file);
}

static void
read_text (GbSourceDetails *self, const char *folder)
{
  g_autofree char *contents = NULL;
  GString *text;
  guint number = 1;

  for (guint i = 0; i < self->lines->len; i++)
    {
      const GbSourceLine *line = &g_array_index (self->lines, GbSourceLine, i);

      if (line->file != NULL
          && (self->heaviest == NULL || ABS (line->weight) > ABS (self->heaviest->weight)))
        self->heaviest = line;
    }
  if (self->heaviest == NULL || (contents = find_source (self->heaviest->file, folder)) == NULL)
    return;

  text = g_string_new (NULL);
  self->first_line = MAX (self->heaviest->line, GB_SOURCE_REACH + 1) - GB_SOURCE_REACH;
  for (const char *at = contents;
       *at != '\0' && number <= (guint64) self->heaviest->line + GB_SOURCE_REACH; number++)
    {
      if (number >= self->first_line)
        {
          g_autofree char *line =
              g_utf8_make_valid (at, (gssize) MIN (strcspn (at, "\r\n"), MAX_LINE_BYTES));

          g_string_append_c (g_string_append (text, line), '\n');
        }
      at = strchrnul (at, '\n');
      at += *at != '\0';
    }
  /* An editor would break the line there, and so number the rest wrongly. */
  g_string_replace (text, "\u2029", " ", 0);
  self->text = g_string_free (text, FALSE);
}

gboolean
gb_details_hold_peak (GbTrace *trace, GbView *view, const GbField *weight,
                      GCancellable *cancellable, GError **error)
{
  g_autofree char *query = NULL;

  if (!g_str_equal (weight->column->id, "at_peak"))
    return TRUE;
  if ((query = gb_series_dup_peak_query (trace, view, cancellable, error)) != NULL)
    gb_view_add_filter (view, query);
  return query != NULL;
}

GbSourceDetails *
gb_source_details_new (GbTrace *trace, const GbView *view, const char *query, const char *frame,
                       const GbField *weight, const char *folder, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GbSourceDetails) self = g_new0 (GbSourceDetails, 1);
  g_autoptr (GbView) by_site = gb_view_new (view->table), held = gb_view_copy (view);
  g_autofree char *weight_id = gb_field_dup_id (weight);
  g_autoptr (GbResult) result = NULL;
  GError *failure = NULL;
  const GbValue *values;

  self->trace = gb_trace_ref (trace);
  self->lines = g_array_new (FALSE, FALSE, sizeof (GbSourceLine));
  self->is_estimate =
      gb_field_is_scaled (weight) && gb_trace_find_sampling (trace, view->table) != NULL;

  if (!gb_details_hold_peak (trace, held, weight, cancellable, error))
    return NULL;
  by_site->range = view->range;
  set_list (&by_site->group, "site");
  set_list (&by_site->columns, weight_id);
  for (guint i = 0; held->filters[i] != NULL; i++)
    gb_view_add_filter (by_site, held->filters[i]);
  if (query != NULL)
    gb_view_add_filter (by_site, query);
  result = gb_result_new (trace, by_site, NULL, cancellable, error);
  if (result == NULL)
    return NULL;

  while ((values = gb_result_next (result, &failure)) != NULL)
    if (!values[0].absent)
      add_site (self, (guint32) values[0].number, frame, values[1].number);
  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return NULL;
    }

  merge_lines (self->lines);
  read_text (self, folder);
  return g_steal_pointer (&self);
}

void
gb_source_details_free (GbSourceDetails *self)
{
  g_array_unref (self->lines);
  g_free (self->text);
  gb_trace_unref (self->trace);
  g_free (self);
}
