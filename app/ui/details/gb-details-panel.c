/* gb-details-panel.c: describes the row at the cursor, beside the graph and the table. */
#include "ui/details/gb-details-panel.h"

#include "analysis/schema/gb-names.h"
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "ui/details/gb-source-view.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-prose.h"
#include "ui/widgets/gb-widgets.h"

#define CHANNEL 1
#define MAX_FRAMES 300
#define MAX_LISTED_LINES 200

struct _GbDetailsPanel
{
  GtkBox parent_instance;

  GtkWidget *title;
  GtkWidget *facts;
  GtkWidget *place;
  GtkStack *stack;
  GbProse *prose;
  GbSourceView *source;

  GbPivotRows *rows;
  GbWorker *worker;
  char *folder;
  GbQuestion *question; /* of the sight described, or NULL */
  GbField weight;
  guint picks;
  guint n_awaited; /* requests for the row's query; only the last is still about this row */
};

typedef struct
{
  GbQuestion *question;
  GbOrigin origin;
  GbField weight;
  char *frame;
  char *query;
  char *folder;
} Job;

G_DEFINE_FINAL_TYPE (GbDetailsPanel, gb_details_panel, GTK_TYPE_BOX)

static void
start_text (GbDetailsPanel *self)
{
  gb_prose_clear (self->prose);
  gb_widget_show_text (self->place, NULL);
  gtk_stack_set_visible_child_name (self->stack, "text");
}

static void
put_stack (GbDetailsPanel *self, const char *title, GArray *frames)
{
  if (frames->len > 0)
    gb_prose_add (self->prose, "heading", "%s", title);
  for (guint i = 0; i < MIN (frames->len, MAX_FRAMES); i++)
    {
      const GbFrameInfo *frame = &g_array_index (frames, GbFrameInfo, frames->len - 1 - i);
      g_autofree char *brief =
          self->question->view->full_names ? NULL : gb_shorten_function (frame->label);

      gb_prose_add (self->prose, NULL, "%s", brief ?: frame->label);
      if (frame->file != NULL && frame->file[0] != '\0')
        gb_prose_add (self->prose, "place", "%s:%u", frame->file, frame->line);
    }
  if (frames->len > MAX_FRAMES)
    gb_prose_add (self->prose, "dim", "…");
}

static void
put_tenant (GbDetailsPanel *self, GbTrace *trace, const GbTenant *tenant)
{
  g_autofree char *size = gb_format_size ((gint64) tenant->origin.size, NULL);
  g_autofree char *start = gb_axis_format_instant (trace, tenant->start);
  g_autofree char *end = gb_axis_format_instant (trace, tenant->end);
  const char *tags = tenant->is_subject ? "hot" : NULL;

  if (tenant->end < 0)
    gb_prose_add (self->prose, tags, _ ("%s from %s, never freed"), size, start);
  else if (g_strcmp0 (tenant->ended_by, "free") == 0)
    gb_prose_add (self->prose, tags, _ ("%s from %s to %s"), size, start, end);
  else
    gb_prose_add (self->prose, tags, _ ("%s from %s to %s (%s)"), size, start, end,
                  tenant->ended_by);

  if (tenant->function != NULL)
    gb_prose_add (self->prose, "place", "%s", tenant->function);
}

static void
put_history (GbDetailsPanel *self, const GbBlockDetails *details)
{
  g_autofree char *earlier = gb_format_count ((gint64) details->n_earlier);
  g_autofree char *later = gb_format_count ((gint64) details->n_later);

  if (details->history->len == 0)
    return;
  gb_prose_add (self->prose, "heading", "%s", _ ("History of This Address"));
  if (details->n_earlier > 0)
    gb_prose_add (self->prose, "dim", _ ("%s earlier, not listed"), earlier);
  for (guint i = 0; i < details->history->len; i++)
    put_tenant (self, details->trace, &g_array_index (details->history, GbTenant, i));
  if (details->n_later > 0)
    gb_prose_add (self->prose, "dim", _ ("%s later, not listed"), later);
}

static void
on_block_done (gpointer result, const GError *error, gpointer data)
{
  GbDetailsPanel *self = data;
  g_autoptr (GbBlockDetails) details = result;

  start_text (self);
  if (details == NULL)
    {
      gb_prose_add (self->prose, "dim", "%s", error->message);
      return;
    }
  gb_widget_show_text (self->place, details->process);
  put_stack (self,
             self->question->view->table->shape == GB_SHAPE_BLOCKS ? _ ("Allocation Stack")
                                                                   : _ ("Stack"),
             details->stack);
  if (details->stack->len == 0)
    gb_prose_add (self->prose, "dim", "%s", _ ("No stack was recorded for this."));
  put_stack (self, _ ("Free Stack"), details->free_stack);
  put_stack (self, _ ("Stack of the Earlier Block"), details->other_stack);
  put_history (self, details);
}

static void
list_lines (GbDetailsPanel *self, const GbSourceDetails *details)
{
  gb_prose_add (self->prose, "dim", "%s", _ ("This file is not on this machine."));
  for (guint i = 0; i < MIN (details->lines->len, MAX_LISTED_LINES); i++)
    {
      const GbSourceLine *line = &g_array_index (details->lines, GbSourceLine, i);
      g_autofree char *amount = gb_axis_format_value (
          line->weight, gb_field_get_type (&self->weight), details->is_estimate);

      if (line->file == NULL)
        gb_prose_add (self->prose, NULL, _ ("%s at no known line"), amount);
      else
        gb_prose_add (self->prose, NULL, _ ("%s at %s:%u"), amount, line->file, line->line);
    }
}

/* The heaviest line, and what of the row's weight is not in sight. */
static void
show_place (GbDetailsPanel *self, const GbSourceDetails *details)
{
  g_autofree char *title = gb_field_dup_title (&self->weight, self->question->view->table);
  g_autofree char *name = g_filename_display_basename (details->heaviest->file), *rest = NULL;
  g_autofree char *path = g_filename_display_name (details->heaviest->file);
  g_autoptr (GString) text = g_string_new (NULL);
  gint64 elsewhere = 0;

  for (guint i = 0; details->text != NULL && i < details->lines->len; i++)
    {
      const GbSourceLine *line = &g_array_index (details->lines, GbSourceLine, i);

      if (g_strcmp0 (line->file, details->heaviest->file) != 0
          || ABS ((gint64) line->line - details->heaviest->line) > GB_SOURCE_REACH)
        elsewhere += line->weight;
    }
  rest = gb_axis_format_value (elsewhere, gb_field_get_type (&self->weight), details->is_estimate);
  /* Translators: a column such as At Peak, and a file. */
  g_string_printf (text, _ ("%s by line of %s"), title, name);
  if (elsewhere != 0)
    g_string_append_printf (g_string_append (text, " · "), _ ("%s elsewhere"), rest);
  gb_widget_show_text (self->place, text->str);
  gtk_widget_set_tooltip_text (self->place, path);
}

static void
on_source_done (gpointer result, const GError *error, gpointer data)
{
  GbDetailsPanel *self = data;
  g_autoptr (GbSourceDetails) details = result;

  if (details == NULL || details->text == NULL)
    start_text (self);
  if (details == NULL || details->heaviest == NULL)
    {
      gb_prose_add (self->prose, "dim", "%s",
                    details == NULL
                        ? error->message
                        : _ ("No source lines are known. They come from debug information."));
      return;
    }
  show_place (self, details);
  if (details->text == NULL)
    list_lines (self, details);
  else
    {
      gb_source_view_show (self->source, details, gb_field_get_type (&self->weight));
      gtk_stack_set_visible_child_name (self->stack, "source");
    }
}

static gpointer
run_block (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  return gb_block_details_new (job->question->trace, job->question->view->table, &job->origin,
                               cancellable, error);
}

static gpointer
run_source (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;

  return gb_source_details_new (job->question->trace, job->question->view, job->query, job->frame,
                                &job->weight, job->folder, cancellable, error);
}

static Job *
new_job (GbDetailsPanel *self, const GbVisibleRows *sight, const char *query)
{
  Job *job = g_new (Job, 1);

  *job = (Job){ g_atomic_rc_box_acquire (sight->question),
                sight->cursor_row->rows->origin,
                sight->weight,
                g_strdup (sight->cursor_row->rows->label),
                g_strdup (query),
                g_strdup (self->folder) };
  return job;
}

static void
free_job (gpointer data)
{
  Job *job = data;

  gb_question_unref (job->question);
  g_free (job->frame);
  g_free (job->query);
  g_free (job->folder);
  g_free (job);
}

static void
on_query (gpointer result, const GError *error, gpointer data)
{
  GbDetailsPanel *self = data;
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  g_auto (GStrv) queries = result;

  if (--self->n_awaited == 0 && queries != NULL && sight != NULL && sight->picks == self->picks
      && self->question != NULL && self->weight.column != NULL)
    gb_worker_run (self->worker, CHANNEL, run_source, new_job (self, sight, queries[0]), free_job,
                   (GDestroyNotify) gb_source_details_free, on_source_done, self);
}

static void
show_cells (GbDetailsPanel *self, const GbVisibleRows *sight)
{
  const GbRow *row = sight->cursor_row->rows;
  const GbHeading *headings = &g_array_index (sight->headings, GbHeading,
                                              sight->headings->len - sight->cursor_row->n_cells);
  g_autoptr (GString) facts = g_string_new (NULL);

  for (guint i = 0; i < sight->cursor_row->n_cells; i++)
    if (row->cells[i].text[0] != '\0' && headings[i].kind != GB_HEADING_WIDE)
      {
        g_autoptr (GString) fact = g_string_new (NULL);

        /* A line breaks only between facts, so that no number is parted from its unit. */
        g_string_printf (fact, "%s %.200s", headings[i].title, row->cells[i].text);
        g_string_replace (fact, " ", "\u00a0", 0);
        g_string_append_printf (facts, "%s%s", facts->len > 0 ? "\u00a0· " : "", fact->str);
      }
  gb_widget_set_text (self->title, row->shown ?: row->label);
  gb_widget_show_text (self->facts, facts->str);
}

static gboolean
has_source (const GbVisibleRows *sight)
{
  const GbRow *row = sight->cursor_row->rows;
  const GbColumn *column = g_array_index (sight->headings, GbHeading, row->column).field.column;

  return sight->weight.column != NULL && sight->question->baseline.trace == NULL
         && (gb_visible_rows_get_function (sight, row) != NULL
             || (row->kind == GB_ROW_GROUP && column->names == GB_NAMES_LINE));
}

/* What is shown stays until its successor is ready, so that moving through rows does not flicker.
 */
void
gb_details_panel_update (GbDetailsPanel *self)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  gboolean has_row = sight != NULL && sight->cursor_row != NULL;

  gb_worker_cancel (self->worker, CHANNEL);
  g_clear_pointer (&self->question, gb_question_unref);
  self->weight.column = NULL;
  gb_widget_set_text (self->title, _ ("Details"));
  gb_widget_show_text (self->facts, NULL);
  if (has_row)
    {
      self->question = g_atomic_rc_box_acquire (sight->question);
      self->picks = sight->picks;
      show_cells (self, sight);
    }

  if (has_row && sight->cursor_row->rows->kind == GB_ROW_LEAF)
    gb_worker_run (self->worker, CHANNEL, run_block, new_job (self, sight, NULL), free_job,
                   (GDestroyNotify) gb_block_details_free, on_block_done, self);
  else if (has_row && has_source (sight))
    {
      self->weight = sight->weight;
      self->n_awaited++;
      gb_pivot_rows_list_queries (self->rows, TRUE, on_query, self);
    }
  else
    {
      start_text (self);
      gb_prose_add (self->prose, "dim", "%s",
                    _ ("Select a function to see its source lines, or a single block to see its "
                       "stacks and the history of its address."));
    }
}

static void
gb_details_panel_dispose (GObject *object)
{
  GbDetailsPanel *self = GB_DETAILS_PANEL (object);

  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_object (&self->rows);
  g_clear_pointer (&self->folder, g_free);
  g_clear_pointer (&self->question, gb_question_unref);
  G_OBJECT_CLASS (gb_details_panel_parent_class)->dispose (object);
}

static void
gb_details_panel_class_init (GbDetailsPanelClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_details_panel_dispose;
  g_type_ensure (GB_TYPE_PROSE);
  g_type_ensure (GB_TYPE_SOURCE_VIEW);
  gb_template_use (klass, "details/gb-details-panel.ui");
  gb_template_bind (klass, GbDetailsPanel, title);
  gb_template_bind (klass, GbDetailsPanel, facts);
  gb_template_bind (klass, GbDetailsPanel, place);
  gb_template_bind (klass, GbDetailsPanel, stack);
  gb_template_bind (klass, GbDetailsPanel, prose);
  gb_template_bind (klass, GbDetailsPanel, source);
}

static void
gb_details_panel_init (GbDetailsPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gb_widget_mute_while_covered (GTK_WIDGET (self->source));
  self->worker = gb_worker_new ();
  gb_busy_watch (self, &self->worker);
}

GtkWidget *
gb_details_panel_new (GbSession *session, GbPivotRows *rows)
{
  GbDetailsPanel *self = g_object_new (GB_TYPE_DETAILS_PANEL, NULL);

  self->rows = g_object_ref (rows);
  self->folder = g_path_get_dirname (gb_session_get_path (session));
  return GTK_WIDGET (self);
}
