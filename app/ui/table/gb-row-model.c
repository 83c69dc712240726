/* gb-row-model.c: a pivot together with its cursor and selection.
 *
 * What is open and selected is also remembered by label, for each grouping, and only when the user
 * changes it.  A row that one zoom hides is therefore still open when the next brings it back.
 */
#include "ui/table/gb-row-model.h"

#include "analysis/trace/gb-estimates.h"
#include "base/gb-units.h"
#include "ui/table/gb-clipping.h"

#define READ_AHEAD 64 /* rows, beyond a screenful on either side */
#define FIRST_LOOK_SHARE 0.5
#define MAX_REMEMBERED_ROWS 200
#define MAX_ANCESTORS 100
#define MAX_QUERIED_ROWS 500
#define MAX_COPIED_ROWS 200000

typedef struct
{
  GVariant *expansion;
  GPtrArray *selected; /* paths */
  GStrv cursor;
} Memory;

struct GbRowModel
{
  GbQuestion *question;
  GbPivot *pivot;
  GHashTable *memories; /* by tree id */
  Memory *memory;       /* that of the question */
  GtkBitset *selection;
  guint64 cursor;
  guint64 anchor;
  guint epoch;
  guint picks;
  gboolean missed;

  /* The rows that were in sight before the last refresh, which a click may have been meant for. */
  GPtrArray *seen; /* paths */
  guint64 seen_top;
  guint seen_epoch;
};

static void
free_memory (gpointer data)
{
  Memory *memory = data;

  g_clear_pointer (&memory->expansion, g_variant_unref);
  g_ptr_array_unref (memory->selected);
  g_strfreev (memory->cursor);
  g_free (memory);
}

GbRowModel *
gb_row_model_new (void)
{
  GbRowModel *self = g_new0 (GbRowModel, 1);

  self->memories = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_memory);
  self->selection = gtk_bitset_new_empty ();
  self->seen = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  self->cursor = self->anchor = GB_NO_ROW;
  return self;
}

void
gb_row_model_free (GbRowModel *self)
{
  g_clear_pointer (&self->pivot, gb_pivot_free);
  g_clear_pointer (&self->question, gb_question_unref);
  g_hash_table_unref (self->memories);
  gtk_bitset_unref (self->selection);
  g_ptr_array_unref (self->seen);
  g_free (self);
}

static void
remember_expansion (GbRowModel *self)
{
  g_clear_pointer (&self->memory->expansion, g_variant_unref);
  self->memory->expansion = g_variant_take_ref (gb_pivot_save_expansion (self->pivot));
  self->epoch++;
}

static void
remember_selection (GbRowModel *self)
{
  Memory *memory = self->memory;
  guint64 n = gtk_bitset_get_size (self->selection);

  g_ptr_array_set_size (memory->selected, 0);
  for (guint i = 0; n <= MAX_REMEMBERED_ROWS && i < n; i++)
    g_ptr_array_add (memory->selected,
                     gb_pivot_dup_path (self->pivot, gtk_bitset_get_nth (self->selection, i)));
  g_clear_pointer (&memory->cursor, g_strfreev);
  if (self->cursor != GB_NO_ROW)
    memory->cursor = gb_pivot_dup_path (self->pivot, self->cursor);
  self->picks++;
}

/* GB_NO_ROW unless the whole of @path exists. */
static guint64
locate (GbPivot *pivot, GStrv path, GCancellable *cancellable)
{
  g_auto (GStrv) found = NULL;
  guint64 row = GB_NO_ROW;

  if (path == NULL || !gb_pivot_reveal (pivot, (const char *const *) path, &row, cancellable, NULL)
      || row == GB_NO_ROW)
    return GB_NO_ROW;
  found = gb_pivot_dup_path (pivot, row);
  return g_strv_length (found) == g_strv_length (path) ? row : GB_NO_ROW;
}

static void
recall_selection (GbRowModel *self, GCancellable *cancellable)
{
  guint64 n_rows;

  /* Locating a row may open others and so move those already found. */
  do
    {
      n_rows = gb_pivot_get_n_rows (self->pivot);
      gtk_bitset_remove_all (self->selection);
      for (guint i = 0; i < self->memory->selected->len; i++)
        {
          guint64 row = locate (self->pivot, self->memory->selected->pdata[i], cancellable);

          if (row < G_MAXUINT)
            gtk_bitset_add (self->selection, row);
        }
      self->cursor = self->anchor = locate (self->pivot, self->memory->cursor, cancellable);
    }
  while (n_rows != gb_pivot_get_n_rows (self->pivot));
  self->picks++;
}

static Memory *
find_memory (GbRowModel *self, const GbQuestion *question)
{
  g_autofree char *id = gb_question_dup_tree_id (question);
  Memory *memory = g_hash_table_lookup (self->memories, id);

  if (memory == NULL)
    {
      memory = g_new0 (Memory, 1);
      memory->selected = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
      g_hash_table_insert (self->memories, g_steal_pointer (&id), memory);
    }
  return memory;
}

static GbPivot *
new_pivot (const GbQuestion *question, GCancellable *cancellable, GError **error)
{
  return gb_pivot_new_for_reading (question->trace, question->view,
                                   gb_question_get_baseline (question), cancellable, error);
}

/* No one of many snapshots holds much of their sum, so there the measure is an average one. */
static gboolean
open_first_look (GbPivot *pivot, const GbView *view, GCancellable *cancellable, GError **error)
{
  guint64 n = g_strcmp0 (view->group[0], "snapshot") == 0 ? gb_pivot_get_n_rows (pivot) : 1;

  return gb_pivot_expand_heaviest (pivot, FIRST_LOOK_SHARE / MAX (n, 1), cancellable, error);
}

static gboolean
ask (GbRowModel *self, const GbRowStep *step, GCancellable *cancellable, GError **error)
{
  Memory *memory = find_memory (self, step->question);
  g_autoptr (GbPivot) pivot = NULL;

  /* Free first: two pivots of a large trace would double the memory in use. */
  g_clear_pointer (&self->pivot, gb_pivot_free);
  pivot = new_pivot (step->question, cancellable, error);
  if (pivot == NULL)
    return FALSE;

  if (step->expansion != NULL)
    {
      g_autoptr (GVariant) closed = g_variant_take_ref (gb_pivot_save_expansion (pivot));

      if (g_variant_is_of_type (step->expansion, g_variant_get_type (closed)))
        {
          g_clear_pointer (&memory->expansion, g_variant_unref);
          memory->expansion = g_variant_ref (step->expansion);
        }
    }
  if (memory->expansion != NULL
          ? !gb_pivot_restore_expansion (pivot, memory->expansion, cancellable, error)
          : !open_first_look (pivot, step->question->view, cancellable, error))
    return FALSE;

  self->pivot = g_steal_pointer (&pivot);
  g_clear_pointer (&self->question, gb_question_unref);
  self->question = g_atomic_rc_box_acquire (step->question);
  self->memory = memory;
  self->epoch++;
  recall_selection (self, cancellable);
  return TRUE;
}

static void
pick (GbRowModel *self, guint64 row, GbPick how)
{
  if (row >= MIN (gb_pivot_get_n_rows (self->pivot), G_MAXUINT))
    return;
  gb_row_source_pick (self->selection, &self->cursor, &self->anchor, row, how);
  remember_selection (self);
}

static void
move (GbRowModel *self, gint64 distance, GbPick how)
{
  gint64 last = (gint64) gb_pivot_get_n_rows (self->pivot) - 1;
  gint64 from = self->cursor != GB_NO_ROW ? (gint64) self->cursor : -1;

  if (last >= 0)
    pick (self, CLAMP (from + distance, 0, last), how);
}

/* Where @other is after the rows just below @row were @removed and @added. */
static guint64
renumber (guint64 other, guint64 row, guint64 removed, guint64 added)
{
  if (other == GB_NO_ROW || other <= row)
    return other;
  return other <= row + removed ? row : other - removed + added;
}

static gboolean
toggle (GbRowModel *self, guint64 row, gboolean expanded, guint64 *last, GCancellable *cancellable,
        GError **error)
{
  guint64 before = gb_pivot_get_n_rows (self->pivot);
  guint64 n_selected = gtk_bitset_get_size (self->selection);
  guint64 cursor = self->cursor;
  guint64 after, removed, added;
  gboolean done = TRUE;

  if (expanded)
    gb_pivot_collapse (self->pivot, row);
  else
    done = gb_pivot_expand (self->pivot, row, last, cancellable, error);

  /* Even a failure may have opened part of a run. */
  after = gb_pivot_get_n_rows (self->pivot);
  removed = before - MIN (before, after);
  added = after - MIN (before, after);
  if (MAX (before, after) < G_MAXUINT)
    gtk_bitset_splice (self->selection, row + 1, removed, added);
  else
    gtk_bitset_remove_all (self->selection);
  self->cursor = renumber (cursor, row, removed, added);
  self->anchor = renumber (self->anchor, row, removed, added);
  remember_expansion (self);
  if (n_selected != gtk_bitset_get_size (self->selection) || (cursor != row && self->cursor == row))
    remember_selection (self);
  return done;
}

/* The steps that depend on whether a row is open. */
static gboolean
walk (GbRowModel *self, const GbRowStep *step, GCancellable *cancellable, GError **error)
{
  guint64 at = step->kind == GB_ROWS_TOGGLE && step->row != GB_NO_ROW ? step->row : self->cursor;
  g_autoptr (GbPage) page = NULL;
  const GbRow *row;
  guint64 last = at;

  if (at >= gb_pivot_get_n_rows (self->pivot))
    {
      pick (self, 0, GB_PICK_ONLY);
      return TRUE;
    }
  page = gb_pivot_read (self->pivot, at, 1, cancellable, error);
  if (page == NULL)
    return FALSE;
  row = &page->rows[0];

  if (step->kind == GB_ROWS_ASCEND && !row->expanded)
    pick (self, row->parent, GB_PICK_ONLY);
  else if (step->kind == GB_ROWS_DESCEND && row->expanded)
    pick (self, gb_pivot_get_heaviest_child (self->pivot, at), GB_PICK_ONLY);
  else if (row->expandable)
    {
      if (!toggle (self, at, row->expanded, &last, cancellable, error))
        return FALSE;
      if (step->kind == GB_ROWS_DESCEND && last != at)
        pick (self, last, GB_PICK_ONLY);
    }
  return TRUE;
}

static gboolean
cursor_holds (GbRowModel *self, const char *text, GCancellable *cancellable)
{
  g_autoptr (GbPage) page = NULL;
  g_autofree char *label = NULL;
  g_autofree char *wanted = g_utf8_casefold (text, -1);

  if (self->cursor != GB_NO_ROW)
    page = gb_pivot_read (self->pivot, self->cursor, 1, cancellable, NULL);
  if (page == NULL || page->rows[0].label == NULL
      || !g_utf8_validate (page->rows[0].label, -1, NULL))
    return FALSE;
  label = g_utf8_casefold (page->rows[0].label, -1);
  return strstr (label, wanted) != NULL;
}

/* The steps that may open or close rows anywhere. */
static gboolean
jump (GbRowModel *self, const GbRowStep *step, GCancellable *cancellable, GError **error)
{
  guint64 row = GB_NO_ROW;
  gboolean done;

  if (step->kind == GB_ROWS_FIND)
    {
      if (step->distance == 0 && cursor_holds (self, step->text, cancellable))
        return TRUE;
      row = self->cursor;
      done = gb_pivot_find (self->pivot, step->text, step->distance < 0, &row, cancellable, error);
      self->missed = done && row == GB_NO_ROW;
    }
  else if (step->kind == GB_ROWS_REVEAL)
    done =
        gb_pivot_reveal (self->pivot, (const char *const *) step->path, &row, cancellable, error);
  else if (step->kind == GB_ROWS_OPEN_ALL)
    done = gb_pivot_expand_all (self->pivot, G_MAXUINT, cancellable, error);
  else
    {
      GbPivot *closed = new_pivot (self->question, cancellable, error);

      if (closed == NULL)
        return FALSE;
      gb_pivot_free (self->pivot);
      self->pivot = closed;
      gtk_bitset_remove_all (self->selection);
      self->cursor = GB_NO_ROW;
      remember_selection (self);
      done = TRUE;
    }

  if (done && row != GB_NO_ROW)
    pick (self, row, GB_PICK_ONLY);
  else
    recall_selection (self, cancellable);
  remember_expansion (self);
  return done;
}

/* Goes down the heaviest path, and without such a column to the last frame of the user's there. */
static gboolean
pick_code (GbRowModel *self, GCancellable *cancellable, GError **error)
{
  const GbView *view = self->question->view;
  guint64 found = 0;

  for (guint64 at = 0; at < gb_pivot_get_n_rows (self->pivot) && view->group[0] != NULL;
       at = gb_pivot_get_heaviest_child (self->pivot, at))
    {
      g_autoptr (GbPage) page = gb_pivot_read (self->pivot, at, 1, cancellable, error);
      GbField key;

      if (page == NULL)
        return FALSE;
      gb_field_parse (&key, view->table, view->group[page->rows->column], NULL);
      if (key.column->names != GB_NAMES_OTHER
          || (page->rows->kind == GB_ROW_FRAME && page->rows->owner == GB_OWNER_MINE))
        found = at;
      if (key.column->names != GB_NAMES_OTHER || page->rows->holds_leaves
          || !page->rows->expandable)
        break;
      if (!page->rows->expanded && !toggle (self, at, FALSE, NULL, cancellable, error))
        return FALSE;
    }
  pick (self, found, GB_PICK_ONLY);
  return TRUE;
}

static void
remember_seen (GbRowModel *self, guint64 top, guint n_rows)
{
  guint64 end = self->pivot != NULL ? MIN (top + n_rows, gb_pivot_get_n_rows (self->pivot)) : 0;

  g_ptr_array_set_size (self->seen, 0);
  for (guint64 row = top; row < end; row++)
    g_ptr_array_add (self->seen, gb_pivot_dup_path (self->pivot, row));
  self->seen_top = top;
  self->seen_epoch = self->epoch;
}

/* Aims a click at where a refresh has put its row meanwhile. */
static GbRowStep
update_step (GbRowModel *self, GbRowStep step, GCancellable *cancellable)
{
  guint64 row;

  if ((step.kind != GB_ROWS_PICK && step.kind != GB_ROWS_TOGGLE) || self->pivot == NULL
      || step.epoch == self->epoch || step.epoch != self->seen_epoch
      || step.row - self->seen_top >= self->seen->len)
    return step;
  row = locate (self->pivot, self->seen->pdata[step.row - self->seen_top], cancellable);
  if (row != GB_NO_ROW)
    {
      step.row = row;
      step.epoch = self->epoch;
    }
  return step;
}

static gboolean
take (GbRowModel *self, const GbRowStep *step, GCancellable *cancellable, GError **error)
{
  g_assert (step->kind == GB_ROWS_ASK || self->question != NULL);
  switch (step->kind)
    {
    case GB_ROWS_LOOK:
      return TRUE;
    case GB_ROWS_PICK:
      if (step->epoch == self->epoch)
        pick (self, step->row, step->how);
      return TRUE;
    case GB_ROWS_PICK_CODE:
      return pick_code (self, cancellable, error);
    case GB_ROWS_MOVE:
      move (self, step->distance, step->how);
      return TRUE;
    case GB_ROWS_SELECT_ALL:
    case GB_ROWS_SELECT_NONE:
      gtk_bitset_remove_all (self->selection);
      if (step->kind == GB_ROWS_SELECT_ALL)
        gtk_bitset_add_range (self->selection, 0,
                              MIN (gb_pivot_get_n_rows (self->pivot), G_MAXUINT));
      remember_selection (self);
      return TRUE;
    case GB_ROWS_TOGGLE:
    case GB_ROWS_DESCEND:
    case GB_ROWS_ASCEND:
      if (step->kind == GB_ROWS_TOGGLE && step->row != GB_NO_ROW && step->epoch != self->epoch)
        return TRUE;
      return walk (self, step, cancellable, error);
    default:
      return jump (self, step, cancellable, error);
    }
}

static gboolean
check_pivot (GbRowModel *self, GError **error)
{
  /* Whatever left no pivot has been reported already. */
  if (self->pivot == NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "There is no table");
  return self->pivot != NULL;
}

static gboolean
follows_cursor (const GbRowStep *step)
{
  return step->kind == GB_ROWS_MOVE || step->kind == GB_ROWS_DESCEND || step->kind == GB_ROWS_ASCEND
         || step->kind == GB_ROWS_REVEAL || step->kind == GB_ROWS_FIND || step->kind == GB_ROWS_ASK
         || step->kind == GB_ROWS_OPEN_ALL || step->kind == GB_ROWS_PICK_CODE;
}

/* In a comparison, the data column that gets Before and After beside it; otherwise -1. */
static int
find_compared (const GbVisibleRows *sight)
{
  const GbView *view = sight->question->view;
  GbField field;

  for (int i = 0; sight->question->baseline.trace != NULL && view->columns[i] != NULL; i++)
    if (gb_field_parse (&field, view->table, view->columns[i], NULL)
        && field.column == sight->weight.column && field.aggregate == sight->weight.aggregate)
      return i;
  return -1;
}

static void
add_sides (GbCell **cells, guint n_cells, guint index, const GbQuestion *question)
{
  const GbView *view = question->view;
  GbTrace *traces[] = { question->baseline.trace, question->trace };
  GbValue sides[] = { (*cells)[index].before, (*cells)[index].after };

  *cells = g_renew (GbCell, *cells, n_cells + 2);
  memmove (*cells + index + 2, *cells + index, (n_cells - index) * sizeof (GbCell));
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    {
      g_autofree char *text =
          gb_value_format (&sides[i], 1, gb_view_get_unit (view, view->columns[index]));
      gboolean is_estimate =
          *text != '\0' && gb_trace_find_sampling (traces[i], view->table) != NULL;

      (*cells)[index + i] =
          (GbCell){ .text = g_strconcat (is_estimate ? GB_ESTIMATE_MARK : "", text, NULL) };
    }
}

static GbPage *
read_page (GbRowModel *self, const GbVisibleRows *sight, guint64 first, guint n_rows,
           GCancellable *cancellable, GError **error)
{
  GbPage *page = gb_pivot_read (self->pivot, first, n_rows, cancellable, error);
  int index = find_compared (sight);

  if (page == NULL || index < 0)
    return page;
  for (guint i = 0; i <= page->n_rows; i++)
    add_sides (i < page->n_rows ? &page->rows[i].cells : &page->totals, page->n_cells, index,
               sight->question);
  page->n_cells += 2;
  return page;
}

static GbHeading
make_heading (GbVisibleRows *sight, const char *id, gboolean is_key)
{
  const GbView *view = sight->question->view;
  const char *unit = gb_view_get_unit (view, id), *sort = view->sort;
  GbHeading heading = { id, is_key ? GB_HEADING_KEY : GB_HEADING_TEXT, id };
  g_autofree char *title = NULL, *with_unit = NULL;
  gboolean is_change;
  GbType type;

  if (!gb_field_parse (&heading.field, view->table, id, NULL))
    return heading;
  type = gb_field_get_type (&heading.field);
  title = gb_field_dup_title (&heading.field, view->table);
  is_change =
      !is_key && sight->question->baseline.trace != NULL && gb_field_is_amount (&heading.field);
  if (is_change)
    {
      g_autofree char *plain = title;

      title = g_strdup_printf (_ ("%s Change"), plain);
    }
  with_unit = unit != NULL ? g_strdup_printf ("%s (%s)", title, unit) : NULL;
  heading.title = g_string_chunk_insert (sight->strings, with_unit ?: title);
  heading.help = heading.field.column->help != NULL ? _ (heading.field.column->help) : NULL;

  if (sort != NULL)
    heading.sort = !g_str_equal (sort + (sort[0] == '-'), id) ? 0 : sort[0] == '-' ? -1 : 1;
  else if (!is_key && view->group[0] != NULL)
    heading.sort = -(heading.field.column == sight->weight.column
                     && heading.field.aggregate == sight->weight.aggregate);

  if (!is_key && type == GB_TYPE_STACK)
    heading.kind = GB_HEADING_WIDE;
  else if (!is_key && (type == GB_TYPE_BYTES || type == GB_TYPE_COUNT))
    heading.kind = is_change ? GB_HEADING_CHANGE : GB_HEADING_WEIGHT;
  else if (!is_key && type >= GB_TYPE_ADDRESS)
    heading.kind = GB_HEADING_NUMBER;
  return heading;
}

static void
list_headings (GbVisibleRows *sight)
{
  const GbView *view = sight->question->view;
  GbHeading heading = { _ ("Gold bar"), GB_HEADING_BAR, NULL,
                        _ ("Rows are grouped by the columns left of the gold bar. Drag a header "
                           "across it, or drag the bar itself.") };

  sight->strings = g_string_chunk_new (256);
  sight->headings = g_array_new (FALSE, FALSE, sizeof heading);
  g_array_append_val (sight->headings, heading);
  for (guint i = 0; view->group[i] != NULL; i++)
    {
      heading = make_heading (sight, view->group[i], TRUE);
      g_array_insert_val (sight->headings, i, heading);
    }
  for (guint i = 0; view->columns[i] != NULL; i++)
    {
      const GbHeading sides[] = {
        { _ ("Before"), GB_HEADING_NUMBER, "before", _ ("In the baseline.") },
        { _ ("After"), GB_HEADING_NUMBER, "after", _ ("In this trace and range.") }
      };

      g_array_append_vals (sight->headings, sides, (int) i == find_compared (sight) ? 2 : 0);
      heading = make_heading (sight, view->columns[i], FALSE);
      g_array_append_val (sight->headings, heading);
    }
}

/* Any ancestor of a row of the page that lies above it is an ancestor of its first row. */
static gboolean
read_ancestors (GbRowModel *self, GbVisibleRows *sight, GCancellable *cancellable, GError **error)
{
  const GbPage *page = sight->page;

  sight->ancestors = g_ptr_array_new_with_free_func ((GDestroyNotify) gb_page_free);
  while (page->n_rows > 0 && page->rows->parent != GB_NO_ROW
         && sight->ancestors->len < MAX_ANCESTORS)
    {
      if ((page = read_page (self, sight, page->rows->parent, 1, cancellable, error)) == NULL)
        return FALSE;
      g_ptr_array_add (sight->ancestors, (gpointer) page);
    }
  return TRUE;
}

GbVisibleRows *
gb_row_model_step (GbRowModel *self, const GbRowStep *step, guint64 top, guint n_shown,
                   guint known_epoch, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbVisibleRows) sight = g_new0 (GbVisibleRows, 1);
  guint margin = n_shown + READ_AHEAD;
  const GbField *weight;
  /* New data for the same question must not scroll the table away from what is being read. */
  gboolean is_refresh = step->kind == GB_ROWS_ASK && self->question != NULL
                        && gb_view_equal (self->question->view, step->question->view);
  GbRowStep updated = update_step (self, *step, cancellable);

  if (step->kind == GB_ROWS_ASK)
    remember_seen (self, top,
                   is_refresh && self->question->trace != step->question->trace ? n_shown + 1 : 0);
  self->missed = FALSE;
  if ((step->kind != GB_ROWS_ASK && !check_pivot (self, error))
      || !(step->kind == GB_ROWS_ASK ? ask (self, step, cancellable, error)
                                     : take (self, &updated, cancellable, error)))
    return NULL;

  sight->question = g_atomic_rc_box_acquire (self->question);
  if ((weight = gb_pivot_get_weight (self->pivot)) != NULL)
    sight->weight = *weight;
  sight->epoch = self->epoch;
  if (self->memory->expansion != NULL)
    sight->expansion = g_variant_ref (self->memory->expansion);
  sight->selection = gtk_bitset_copy (self->selection);
  sight->cursor = self->cursor;
  sight->picks = self->picks;
  sight->has_searched = step->kind == GB_ROWS_FIND;
  if (sight->has_searched && !self->missed
      && !gb_pivot_count_matches (self->pivot, step->text, self->cursor, GB_ROWS_MAX_MATCHES,
                                  &sight->match, &sight->n_matches, cancellable, error))
    return NULL;
  sight->tree_id = gb_question_dup_tree_id (self->question);
  list_headings (sight);
  sight->follow =
      follows_cursor (step) && !is_refresh && self->cursor != GB_NO_ROW && !self->missed;

  if (self->cursor != GB_NO_ROW
      && !(sight->cursor_row = read_page (self, sight, self->cursor, 1, cancellable, error)))
    return NULL;
  if (step->kind == GB_ROWS_LOOK || known_epoch != self->epoch)
    {
      top = MIN (sight->follow ? self->cursor : top, gb_pivot_get_n_rows (self->pivot));
      sight->page = read_page (self, sight, top - MIN (top, margin), n_shown + 2 * margin,
                               cancellable, error);
      if (sight->page == NULL || !read_ancestors (self, sight, cancellable, error))
        return NULL;
    }
  return g_steal_pointer (&sight);
}

static gboolean
check_selection_size (GbRowModel *self, guint limit, GError **error)
{
  g_autofree char *most = gb_format_count (limit);

  return gtk_bitset_get_size (self->selection) <= limit
         || gb_fail (error, GB_ERROR_LIMIT, _ ("That works on at most %s selected rows"), most);
}

GStrv
gb_row_model_list_queries (GbRowModel *self, gboolean cursor_only, GCancellable *cancellable,
                           GError **error)
{
  g_autoptr (GStrvBuilder) queries = g_strv_builder_new ();
  guint64 n = cursor_only ? self->cursor != GB_NO_ROW : gtk_bitset_get_size (self->selection);

  if (!check_pivot (self, error)
      || (!cursor_only && !check_selection_size (self, MAX_QUERIED_ROWS, error)))
    return NULL;
  for (guint i = 0; i < n; i++)
    {
      guint64 row = cursor_only ? self->cursor : gtk_bitset_get_nth (self->selection, i);
      g_autofree char *query = gb_pivot_dup_query (self->pivot, row, cancellable, error);

      if (query == NULL)
        return NULL;
      g_strv_builder_add (queries, query);
    }
  return g_strv_builder_end (queries);
}

static void
append_titles (GString *out, const GbTable *table, GStrv ids)
{
  for (guint i = 0; ids[i] != NULL; i++)
    {
      GbField field;
      g_autofree char *title = gb_field_parse (&field, table, ids[i], NULL)
                                   ? gb_field_dup_title (&field, table)
                                   : g_strdup (ids[i]);

      gb_clipping_add_cell (out, title);
    }
}

char *
gb_row_model_format_selection (GbRowModel *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autoptr (GbPage) page = NULL;
  const GbView *view;
  GtkBitsetIter iter;
  guint at;

  if (!check_pivot (self, error) || !check_selection_size (self, MAX_COPIED_ROWS, error))
    return NULL;
  view = self->question->view;
  append_titles (out, view->table, view->group);
  append_titles (out, view->table, view->columns);
  gb_clipping_end_line (out);

  for (gboolean more = gtk_bitset_iter_init_first (&iter, self->selection, &at); more;
       more = gtk_bitset_iter_next (&iter, &at))
    {
      const GbRow *row;

      if (page == NULL || at >= page->first + page->n_rows)
        {
          g_clear_pointer (&page, gb_page_free);
          page = gb_pivot_read (self->pivot, at, READ_AHEAD, cancellable, error);
          if (page == NULL)
            return NULL;
        }
      row = &page->rows[at - page->first];
      for (guint i = 0; view->group[i] != NULL; i++)
        gb_clipping_add_cell (out, i == row->column && row->label != NULL ? row->label : "");
      for (guint i = 0; i < page->n_cells; i++)
        gb_clipping_add_cell (out, row->cells[i].plain);
      gb_clipping_end_line (out);
    }
  return g_string_free (g_steal_pointer (&out), FALSE);
}
