/* gb-details-panel.c: describes the row at the cursor, beside the summary table.
 *
 * It is one read-only text, so any part can be selected and copied.  Styles are tags, never markup.
 */
#include "ui/pane/gb-details-panel.h"

#include "analysis/report/gb-details.h"
#include "base/gb-units.h"
#include "draw/gb-axis.h"

#define CHANNEL 1
#define MIN_WIDTH 380
#define MAX_FRAMES 300
#define MAX_SOURCE_LINES 1000
#define MAX_TEXT_BYTES 1000

struct _GbDetailsPanel
{
  GtkWidget parent_instance;

  GbRowLoader *feed;
  GbWorker *worker;
  char *folder;
  GtkTextBuffer *buffer;
  const GbTable *table;
  guint picks; /* of the sight described */
  GbField weight;
  guint n_awaited; /* requests for the row's query; only the last is still about this row */
  gboolean wants_query;
  gboolean shows_process; /* among the cells */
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

G_DEFINE_FINAL_TYPE (GbDetailsPanel, gb_details_panel, GTK_TYPE_WIDGET)

/* @tags are names split by spaces. */
G_GNUC_PRINTF (3, 4)
static void
put (GbDetailsPanel *self, const char *tags, const char *format, ...)
{
  g_auto (GStrv) names = g_strsplit (tags, " ", 2);
  g_autofree char *text = NULL;
  g_autofree char *valid = NULL;
  va_list arguments;
  GtkTextIter end;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  valid = g_utf8_make_valid (text, -1);
  gtk_text_buffer_get_end_iter (self->buffer, &end);
  gtk_text_buffer_insert_with_tags_by_name (self->buffer, &end, valid, -1, names[0],
                                            names[0] != NULL ? names[1] : NULL, NULL);
}

static void
put_fact (GbDetailsPanel *self, const char *name, const char *value)
{
  put (self, "dim fact", "%s\t", name);
  put (self, "fact", "%.*s\n", MAX_TEXT_BYTES, value);
}

static void
put_stack (GbDetailsPanel *self, const char *title, GArray *frames)
{
  if (frames->len == 0)
    return;
  put (self, "heading", "%s\n", title);
  for (guint i = 0; i < MIN (frames->len, MAX_FRAMES); i++)
    {
      const GbFrameInfo *frame = &g_array_index (frames, GbFrameInfo, frames->len - 1 - i);

      put (self, "", "%.*s\n", MAX_TEXT_BYTES, frame->label);
      if (frame->file != NULL && frame->file[0] != '\0')
        put (self, "dim place", "%.*s:%u\n", MAX_TEXT_BYTES, frame->file, frame->line);
    }
  if (frames->len > MAX_FRAMES)
    put (self, "dim", "…\n");
}

static void
put_tenant (GbDetailsPanel *self, GbTrace *trace, const GbTenant *tenant)
{
  g_autofree char *size = gb_format_size ((gint64) tenant->origin.size, NULL);
  g_autofree char *start = gb_axis_format_instant (trace, tenant->start);
  g_autofree char *end = gb_axis_format_instant (trace, tenant->end);
  const char *tags = tenant->is_subject ? "hot" : "";

  if (tenant->end < 0)
    put (self, tags, _ ("%s from %s, never freed"), size, start);
  else if (g_strcmp0 (tenant->ended_by, "free") == 0)
    put (self, tags, _ ("%s from %s to %s"), size, start, end);
  else
    put (self, tags, _ ("%s from %s to %s (%s)"), size, start, end, tenant->ended_by);
  put (self, tags, "\n");
  if (tenant->function != NULL)
    put (self, "dim place", "%.*s\n", MAX_TEXT_BYTES, tenant->function);
}

static void
put_history (GbDetailsPanel *self, const GbBlockDetails *details)
{
  g_autofree char *earlier = gb_format_count ((gint64) details->n_earlier);
  g_autofree char *later = gb_format_count ((gint64) details->n_later);

  if (details->history->len == 0)
    return;
  put (self, "heading", "%s\n", _ ("History of This Address"));
  if (details->n_earlier > 0)
    put (self, "dim", _ ("%s earlier, not listed\n"), earlier);
  for (guint i = 0; i < details->history->len; i++)
    put_tenant (self, details->trace, &g_array_index (details->history, GbTenant, i));
  if (details->n_later > 0)
    put (self, "dim", _ ("%s later, not listed\n"), later);
}

static void
on_block_done (gpointer result, const GError *error, gpointer data)
{
  GbDetailsPanel *self = data;
  g_autoptr (GbBlockDetails) details = result;

  if (details == NULL)
    {
      put (self, "dim note", "%s\n", error->message);
      return;
    }
  if (details->process != NULL && !self->shows_process)
    put_fact (self, _ ("Process"), details->process);
  put_stack (self, self->table->shape == GB_SHAPE_BLOCKS ? _ ("Allocation Stack") : _ ("Stack"),
             details->stack);
  if (details->stack->len == 0)
    put (self, "dim note", "%s\n", _ ("No stack was recorded for this."));
  put_stack (self, _ ("Free Stack"), details->free_stack);
  put_stack (self, _ ("Stack of the Earlier Block"), details->other_stack);
  put_history (self, details);
}

static void
put_source_line (GbDetailsPanel *self, const GbSourceLine *line)
{
  GbValue weight = { .type = gb_field_get_type (&self->weight), .number = line->weight };
  g_autofree char *amount =
      line->is_context ? g_strdup ("") : gb_value_format (&weight, GB_SECOND, NULL);
  g_autoptr (GString) text = g_string_new (line->text);

  g_string_replace (text, "\t", "  ", 0);
  if (line->file == NULL)
    put (self, "code", "%10s  %s\n", amount, _ ("at no known line"));
  else if (line->text == NULL)
    put (self, "code", _ ("%10s  at line %u\n"), amount, line->line);
  else
    put (self, line->is_context ? "code dim" : "code hot", "%10s %5u  %s\n", amount, line->line,
         text->str);
}

static void
on_source_done (gpointer result, const GError *error, gpointer data)
{
  GbDetailsPanel *self = data;
  g_autoptr (GbSourceDetails) details = result;
  g_autofree char *title = gb_field_dup_title (&self->weight, self->table);
  const GbSourceLine *lines = details != NULL ? (GbSourceLine *) details->lines->data : NULL;

  if (details == NULL || details->lines->len == 0 || lines[0].file == NULL)
    {
      put (self, "dim note", "%s\n",
           details == NULL ? error->message
                           : _ ("No source lines are known. They come from debug information."));
      return;
    }

  put (self, "heading", _ ("%s by Source Line\n"), title);
  for (guint i = 0; i < MIN (details->lines->len, MAX_SOURCE_LINES); i++)
    {
      if (lines[i].file != NULL && (i == 0 || g_strcmp0 (lines[i].file, lines[i - 1].file) != 0))
        {
          put (self, "note", "%.*s\n", MAX_TEXT_BYTES, lines[i].file);
          if (lines[i].text == NULL)
            put (self, "dim", "%s\n", _ ("This file is not on this machine."));
        }
      else if (lines[i].text != NULL && lines[i].line > lines[i - 1].line + 1)
        put (self, "code dim", "%16s\n", "...");
      put_source_line (self, &lines[i]);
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
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);
  g_auto (GStrv) queries = result;

  if (--self->n_awaited == 0 && queries != NULL && sight != NULL && sight->picks == self->picks
      && self->wants_query)
    gb_worker_run (self->worker, CHANNEL, run_source, new_job (self, sight, queries[0]), free_job,
                   (GDestroyNotify) gb_source_details_free, on_source_done, self);
}

static void
put_cells (GbDetailsPanel *self, const GbView *view, const GbPage *page)
{
  const GbRow *row = page->rows;

  put (self, "title", "%.*s\n", MAX_TEXT_BYTES, row->label != NULL ? row->label : "");
  for (guint i = 0; i < page->n_cells && view->columns[i] != NULL; i++)
    {
      g_autofree char *title = NULL;
      GbField field;

      if (row->cells[i].text[0] == '\0'
          || !gb_field_parse (&field, view->table, view->columns[i], NULL)
          || gb_field_get_type (&field) == GB_TYPE_STACK)
        continue;
      title = gb_field_dup_title (&field, view->table);
      put_fact (self, title, row->cells[i].text);
    }
}

static gboolean
has_source (const GbVisibleRows *sight)
{
  const GbView *view = sight->question->view;
  const GbRow *row = sight->cursor_row->rows;

  return row->kind == GB_ROW_FRAME && !view->by_module && sight->weight.column != NULL
         && sight->question->baseline.trace == NULL
         && g_str_equal (view->group[row->column], "stack");
}

void
gb_details_panel_update (GbDetailsPanel *self)
{
  const GbVisibleRows *sight = gb_row_loader_get_visible (self->feed);

  gb_worker_cancel (self->worker, CHANNEL);
  gtk_text_buffer_set_text (self->buffer, "", 0);
  self->wants_query = FALSE;
  if (sight == NULL || sight->cursor_row == NULL)
    {
      put (self, "dim", "%s",
           _ ("Select a function to see its source lines, or a single block to see its stacks and "
              "the history of its address."));
      return;
    }

  self->table = sight->question->view->table;
  self->weight = sight->weight;
  self->picks = sight->picks;
  self->shows_process =
      g_strv_contains ((const char *const *) sight->question->view->columns, "process");
  put_cells (self, sight->question->view, sight->cursor_row);
  if (sight->cursor_row->rows->kind == GB_ROW_LEAF)
    gb_worker_run (self->worker, CHANNEL, run_block, new_job (self, sight, NULL), free_job,
                   (GDestroyNotify) gb_block_details_free, on_block_done, self);
  else if (has_source (sight))
    {
      self->wants_query = TRUE;
      self->n_awaited++;
      gb_row_loader_list_queries (self->feed, TRUE, on_query, self);
    }
}

static void
gb_details_panel_dispose (GObject *object)
{
  GbDetailsPanel *self = GB_DETAILS_PANEL (object);
  GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self));

  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_object (&self->feed);
  g_clear_pointer (&self->folder, g_free);
  g_clear_pointer (&child, gtk_widget_unparent);
  G_OBJECT_CLASS (gb_details_panel_parent_class)->dispose (object);
}

static void
gb_details_panel_class_init (GbDetailsPanelClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_details_panel_dispose;
  gtk_widget_class_set_layout_manager_type (GTK_WIDGET_CLASS (klass), GTK_TYPE_BIN_LAYOUT);
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "detailspanel");
}

static void
create_tags (GtkTextBuffer *buffer)
{
  PangoTabArray *tabs = pango_tab_array_new_with_positions (1, TRUE, PANGO_TAB_LEFT, 140);

  gtk_text_buffer_create_tag (buffer, "title", "weight", PANGO_WEIGHT_BOLD, "pixels-below-lines", 6,
                              NULL);
  gtk_text_buffer_create_tag (buffer, "heading", "weight", PANGO_WEIGHT_BOLD, "pixels-above-lines",
                              12, "pixels-below-lines", 3, NULL);
  gtk_text_buffer_create_tag (buffer, "fact", "tabs", tabs, NULL);
  gtk_text_buffer_create_tag (buffer, "note", "pixels-above-lines", 6, NULL);
  gtk_text_buffer_create_tag (buffer, "place", "left-margin", 28, "scale", 0.9, NULL);
  gtk_text_buffer_create_tag (buffer, "code", "family", "monospace", "scale", 0.9, "indent", -40,
                              NULL);
  /* These two suit a light theme and a dark one alike. */
  gtk_text_buffer_create_tag (buffer, "dim", "foreground", "#85898e", NULL);
  gtk_text_buffer_create_tag (buffer, "hot", "paragraph-background", "rgba(237,181,33,0.22)", NULL);
  pango_tab_array_free (tabs);
}

static void
gb_details_panel_init (GbDetailsPanel *self)
{
  GtkWidget *text =
      g_object_new (GTK_TYPE_TEXT_VIEW, "editable", FALSE, "cursor-visible", FALSE, "accepts-tab",
                    FALSE, "wrap-mode", GTK_WRAP_WORD_CHAR, "left-margin", 12, "right-margin", 12,
                    "top-margin", 8, "bottom-margin", 8, NULL);

  self->worker = gb_worker_new ();
  self->buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (text));
  create_tags (self->buffer);
  gtk_accessible_update_property (GTK_ACCESSIBLE (text), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Details"), -1);
  gtk_widget_set_parent (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", text, "hscrollbar-policy",
                                       GTK_POLICY_NEVER, "width-request", MIN_WIDTH, NULL),
                         GTK_WIDGET (self));
}

GtkWidget *
gb_details_panel_new (GbRowLoader *feed, const char *trace_path)
{
  GbDetailsPanel *self = g_object_new (GB_TYPE_DETAILS_PANEL, NULL);

  self->feed = g_object_ref (feed);
  self->folder = g_path_get_dirname (trace_path);
  return GTK_WIDGET (self);
}
