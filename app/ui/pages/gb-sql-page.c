/* gb-sql-page.c: an editor for one read-only query, its result, and the views that it can use.
 *
 * The range follows the graphs each time the page is shown, until the user types one.
 */
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "sql/gb-sql.h"
#include "ui/dialogs/gb-dialogs.h"
#include "ui/pages/gb-sql-job.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/widgets/gb-meter.h"

#define CHANNEL_QUERY 1
#define CHANNEL_COPY 2
#define CHANNEL_EXPORT 3

typedef struct
{
  GbTabPage page;
  GbSqlJob *shown; /* the answer in the sheet, or NULL */
  GbRowFormat format;
  char *followed_range; /* as last put into the entry */

  GtkWidget *editor;
  GtkTextBuffer *query;
  GtkEditable *range;
  GtkWidget *result_buttons;
  GbSheet *sheet;
  GtkWidget *status;
  GbMeter *meter;
} SqlPage;

static const struct
{
  const char *title;
  const char *table; /* that the trace must have, or NULL */
  const char *query;
} examples[] = {
  { N_ ("Heap Leaks by Function"), "heap",
    "SELECT function, count(*) AS blocks, sum(leaked) AS bytes\n"
    "FROM heap WHERE ended_by IN ('exit', 'never')\n"
    "GROUP BY function ORDER BY bytes DESC" },
  { N_ ("Peak Commit by Process"), "commit",
    "SELECT process, peak, impacting_size\nFROM pivot('commit', 'process') ORDER BY peak DESC" },
  { N_ ("Short-Lived Heap Blocks"), "heap",
    "SELECT function, count(*) AS blocks, sum(size) AS bytes\n"
    "FROM heap WHERE lifetime < 0.001\nGROUP BY function ORDER BY blocks DESC" },
  { N_ ("Custom Allocators"), "custom",
    "SELECT allocator, count, size, peak, leaked\n"
    "FROM pivot('custom', 'allocator') ORDER BY peak DESC" },
  { N_ ("Pool by Tag"), "pool",
    "SELECT tag, paged, sum(impacting_size) AS bytes\n"
    "FROM pool GROUP BY tag, paged ORDER BY bytes DESC" },
  { N_ ("Resident Pages by Process"), "resident",
    "SELECT snapshot, process, category, sum(size) AS bytes\n"
    "FROM resident GROUP BY 1, 2, 3 ORDER BY bytes DESC" },
  { N_ ("Events by Name"), "events",
    "SELECT event, count(*) AS events\nFROM events GROUP BY event ORDER BY events DESC" },
  { N_ ("Processes"), NULL, "SELECT * FROM processes" },
};

static void
set_status (SqlPage *self, const char *text, gboolean is_mistake)
{
  gb_widget_set_text (self->status, text);
  gtk_widget_set_css_classes (
      self->status, (const char *[]){ "gb-remark", is_mistake ? "gb-mistake" : NULL, NULL });
}

static char *
dup_query (SqlPage *self)
{
  char *text;

  g_object_get (self->query, "text", &text, NULL);
  return text;
}

static void
forget_mistake (SqlPage *self)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (self->query, &start, &end);
  gtk_text_buffer_remove_all_tags (self->query, &start, &end);
}

static void
show_mistake (SqlPage *self, const GbSqlJob *job)
{
  g_autofree char *query = dup_query (self), *text = NULL;
  GtkTextIter start, end;

  set_status (self, job->error->message, TRUE);
  if (job->position == GB_SQL_NO_POSITION || !g_str_equal (query, job->query))
    return;
  gtk_text_buffer_get_iter_at_offset (self->query, &start, (int) job->position);
  text = g_strdup_printf (_ ("%s (line %d, column %d)"), job->error->message,
                          gtk_text_iter_get_line (&start) + 1,
                          gtk_text_iter_get_line_offset (&start) + 1);
  set_status (self, text, TRUE);

  end = start;
  while (gtk_text_iter_forward_char (&end)
         && (g_unichar_isalnum (gtk_text_iter_get_char (&end))
             || gtk_text_iter_get_char (&end) == '_'))
    ;
  gtk_text_buffer_apply_tag_by_name (self->query, "mistake", &start, &end);
  gtk_text_buffer_place_cursor (self->query, &start);
  gtk_text_view_scroll_mark_onscreen (GTK_TEXT_VIEW (self->editor),
                                      gtk_text_buffer_get_insert (self->query));
}

static void
describe_answer (SqlPage *self, const GbSqlJob *job)
{
  guint n_rows = job->records->rows->len;
  g_autofree char *count = gb_format_count (n_rows);
  g_autofree char *seconds = gb_format_time (MAX (job->elapsed / 1000, 1), 1000);
  g_autofree char *range =
      gb_axis_format_range (job->trace, gb_axis_resolve (job->trace, job->range));
  g_autoptr (GString) text = g_string_new (NULL);

  if (job->is_partial)
    g_string_printf (text, _ ("The first %s rows. An export has them all"), count);
  else
    g_string_printf (text, ngettext ("%s row in %s s", "%s rows in %s s", n_rows), count, seconds);
  g_string_append (text, "  ·  ");
  g_string_append_printf (text, _ ("Range %s"), range);
  if (job->records->columns->len > GB_SHEET_MAX_COLUMNS)
    {
      g_string_append (text, "  ·  ");
      g_string_append_printf (text, _ ("Only the first %d columns are shown"),
                              GB_SHEET_MAX_COLUMNS);
    }
  set_status (self, text->str, FALSE);
}

/* A query and an export may both be waiting. */
static void
settle (SqlPage *self)
{
  if (!gb_worker_is_busy (self->page.worker))
    gb_meter_stop (self->meter);
}

static void
on_answered (gpointer result, const GError *error, gpointer data)
{
  SqlPage *self = data;
  GbSqlJob *job = result;

  settle (self);
  g_clear_pointer (&self->shown, gb_sql_job_unref);
  self->shown = job;
  gb_sheet_set_records (self->sheet, job->records, FALSE);
  gtk_widget_set_sensitive (self->result_buttons, job->records != NULL);
  if (job->records != NULL)
    describe_answer (self, job);
  else
    show_mistake (self, job);
}

static void
start (SqlPage *self, const char *stage, GbJobFunc func, GbSqlJob *job, GDestroyNotify free_result,
       GbJobDone done)
{
  g_atomic_rc_box_release (gb_meter_start (self->meter, stage));
  gb_worker_run (self->page.worker, job->output != NULL ? CHANNEL_EXPORT : CHANNEL_QUERY, func, job,
                 gb_sql_job_unref, free_result, done, self);
}

static void
run (gpointer data)
{
  SqlPage *self = data;
  g_autofree char *range_text = g_strstrip (g_strdup (gtk_editable_get_text (self->range)));
  g_autofree char *query = dup_query (self);
  g_autoptr (GError) error = NULL;
  GbRange range = GB_RANGE_WHOLE;

  forget_mistake (self);
  if (*range_text != '\0' && !gb_range_parse (&range, self->page.trace, range_text, &error))
    set_status (self, error->message, TRUE);
  else
    start (self, _ ("Running the query"), gb_sql_job_answer,
           gb_sql_job_new (self->page.trace, range, query), gb_sql_job_unref, on_answered);
}

static void
cancel (gpointer data)
{
  SqlPage *self = data;

  if (!gb_meter_is_running (self->meter))
    return;
  gb_worker_cancel (self->page.worker, CHANNEL_QUERY);
  gb_worker_cancel (self->page.worker, CHANNEL_EXPORT);
  gb_meter_stop (self->meter);
  gb_window_show_message (self->page.window, _ ("The query was cancelled"));
}

typedef struct
{
  GbSheetRows *records;
  guint first;
  guint n;
} Copying;

static void
free_copying (gpointer data)
{
  gb_sheet_rows_unref (((Copying *) data)->records);
  g_free (data);
}

static gpointer
format_rows (gpointer data, GCancellable *cancellable, GError **error)
{
  Copying *copying = data;

  return gb_sheet_rows_format (copying->records, copying->first, copying->n);
}

static void
on_formatted (gpointer result, const GError *error, gpointer data)
{
  GbTabPage *page = data;
  g_autofree char *text = result;

  settle (data);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (page->widget), text);
  gb_window_show_message (page->window, _ ("Copied to the clipboard"));
}

static void
copy_rows (SqlPage *self, gboolean selected_only)
{
  Copying copying = { gb_sheet_get_records (self->sheet) };

  if (copying.records == NULL)
    return;
  if (!selected_only || (copying.n = gb_sheet_get_selection (self->sheet, &copying.first)) == 0)
    copying = (Copying){ copying.records, 0, copying.records->rows->len };
  copying.records = g_atomic_rc_box_acquire (copying.records);
  gb_worker_run (self->page.worker, CHANNEL_COPY, format_rows, g_memdup2 (&copying, sizeof copying),
                 free_copying, g_free, on_formatted, self);
}

static void
copy_selected (gpointer self)
{
  copy_rows (self, TRUE);
}

static void
copy_all (gpointer self)
{
  copy_rows (self, FALSE);
}

static void
on_exported (gpointer result, const GError *error, gpointer data)
{
  settle (data);
  gb_tab_page_report_saved (result, error, data);
}

static void
on_target_chosen (GtkWidget *widget, const char *path)
{
  SqlPage *self = gb_tab_page_from_widget (widget);
  GbSqlJob *job = gb_sql_job_new (self->shown->trace, self->shown->range, self->shown->query);

  job->trace_path = g_strdup (gb_document_get_path (gb_window_get_document (self->page.window)));
  job->output = g_strdup (path);
  job->format = self->format;
  start (self, _ ("Exporting"), gb_sql_job_export, job, g_free, on_exported);
}

static void
export_csv (SqlPage *self)
{
  self->format = GB_FORMAT_CSV;
  gb_dialog_save_file (self->page.widget, _ ("Export"), "query.csv", on_target_chosen);
}

static void
export_json (SqlPage *self)
{
  self->format = GB_FORMAT_JSON;
  gb_dialog_save_file (self->page.widget, _ ("Export"), "query.json", on_target_chosen);
}

/* Replacing the text as one user action lets Ctrl+Z bring the old query back. */
static void
on_example (GSimpleAction *action, GVariant *query, gpointer data)
{
  SqlPage *self = data;
  GtkTextIter start, end;

  gtk_text_buffer_begin_user_action (self->query);
  gtk_text_buffer_get_bounds (self->query, &start, &end);
  gtk_text_buffer_delete (self->query, &start, &end);
  gtk_text_buffer_insert (self->query, &start, g_variant_get_string (query, NULL), -1);
  gtk_text_buffer_end_user_action (self->query);
  run (self);
}

/* The first that suits the trace also goes into the editor. */
static GtkWidget *
build_examples (SqlPage *self)
{
  static const GActionEntry entry = { "example", on_example, "s" };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();
  g_autoptr (GMenu) menu = g_menu_new ();

  for (guint i = 0; i < G_N_ELEMENTS (examples); i++)
    if (examples[i].table == NULL
        || gb_trace_has_table (self->page.trace, gb_table_find (examples[i].table, NULL)))
      {
        if (gtk_text_buffer_get_char_count (self->query) == 0)
          gtk_text_buffer_set_text (self->query, examples[i].query, -1);
        gb_widget_append_item (menu, _ (examples[i].title), "sql.example", examples[i].query, NULL);
      }
  g_action_map_add_action_entries (G_ACTION_MAP (actions), &entry, 1, self);
  gtk_widget_insert_action_group (self->page.widget, "sql", G_ACTION_GROUP (actions));
  return g_object_new (GTK_TYPE_MENU_BUTTON, "label", _ ("E_xamples"), "use-underline", TRUE,
                       "menu-model", menu, NULL);
}

static void
build_toolbar (SqlPage *self)
{
  GbTabPage *page = &self->page;
  GtkWidget *toolbar = gb_tab_page_add_toolbar (page);
  GtkWidget *button = gb_tab_page_add_button (page, toolbar, _ ("R_un"), G_CALLBACK (run));
  GtkWidget *label = gtk_label_new_with_mnemonic (_ ("Ra_nge"));

  gtk_widget_add_css_class (button, "suggested-action");
  gtk_widget_set_tooltip_text (button, _ ("Run the query (Ctrl+Enter)"));
  self->range = g_object_new (GTK_TYPE_ENTRY, "placeholder-text", _ ("Whole trace"), "width-chars",
                              12, "max-width-chars", 24, "tooltip-text",
                              _ ("A:B, in seconds or as the names of marks"), NULL);
  gtk_label_set_mnemonic_widget (GTK_LABEL (label), GTK_WIDGET (self->range));
  gb_widget_set_name (GTK_WIDGET (self->range), _ ("Range"));
  g_signal_connect_swapped (self->range, "activate", G_CALLBACK (run), self);

  self->result_buttons = g_object_new (GTK_TYPE_BOX, "spacing", 6, "hexpand", TRUE, "halign",
                                       GTK_ALIGN_END, "sensitive", FALSE, NULL);
  gb_tab_page_add_button (page, self->result_buttons, _ ("Cop_y All"), G_CALLBACK (copy_all));
  gb_tab_page_add_button (page, self->result_buttons, _ ("Export C_SV…"), G_CALLBACK (export_csv));
  gb_tab_page_add_button (page, self->result_buttons, _ ("Export _JSON…"),
                          G_CALLBACK (export_json));
  gtk_box_append (GTK_BOX (toolbar), build_examples (self));
  gtk_box_append (GTK_BOX (toolbar), label);
  gtk_box_append (GTK_BOX (toolbar), GTK_WIDGET (self->range));
  gtk_box_append (GTK_BOX (toolbar), self->result_buttons);
}

static GtkWidget *
build_editor (SqlPage *self)
{
  self->editor = g_object_new (GTK_TYPE_TEXT_VIEW, "monospace", TRUE, "accepts-tab", FALSE,
                               "wrap-mode", GTK_WRAP_WORD_CHAR, "left-margin", 10, "right-margin",
                               10, "top-margin", 8, "bottom-margin", 8, NULL);
  self->query = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->editor));
  gtk_widget_add_css_class (self->editor, "gb-editor");
  gb_widget_set_name (self->editor, _ ("Query"));
  gtk_text_buffer_create_tag (self->query, "mistake", "underline", PANGO_UNDERLINE_ERROR,
                              "background", "rgba(224,27,36,0.2)", NULL);
  return gb_card_new (NULL, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", self->editor,
                                          "min-content-height", 120, "vexpand", TRUE, NULL));
}

static GtkWidget *
build_result (SqlPage *self)
{
  GtkWidget *frame, *card;

  self->sheet = gb_sheet_new (_ ("Result"), &frame);
  g_object_set (frame, "vexpand", TRUE, "propagate-natural-height", FALSE, NULL);
  gb_tab_page_bind_key (&self->page, frame, "<Control>c", copy_selected);
  self->status = gb_widget_new_paragraph (_ ("Press Ctrl+Enter to run the query"), "gb-remark");
  g_object_set (self->status, "lines", 4, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  self->meter = GB_METER (gb_meter_new (GTK_ORIENTATION_HORIZONTAL));
  g_object_set (self->meter, "css-classes", (const char *[]){ "gb-remark", "gb-toolbar", NULL },
                NULL);
  g_object_bind_property (self->meter, "visible", self->status, "visible",
                          G_BINDING_INVERT_BOOLEAN);
  g_signal_connect_swapped (self->meter, "cancel", G_CALLBACK (cancel), self);
  card = gb_card_new (NULL, frame);
  gtk_widget_add_css_class (card, "gb-result");
  gtk_box_prepend (GTK_BOX (card), self->status);
  gtk_box_prepend (GTK_BOX (card), GTK_WIDGET (self->meter));
  return card;
}

static GtkWidget *
build_views (SqlPage *self)
{
  GtkWidget *list = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 2, "gb-views", NULL);
  g_auto (GStrv) lines = gb_sql_describe ();

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit_set (lines[i], "()", 3);
      const GbTable *table = gb_table_find (g_strchomp (parts[0]), NULL);
      GtkWidget *name = gb_widget_new_label (parts[0], NULL);

      if (table != NULL && !gb_trace_has_table (self->page.trace, table))
        {
          gtk_widget_set_opacity (name, 0.5);
          gtk_widget_set_tooltip_text (name, _ ("This trace has no such data"));
        }
      gtk_box_append (GTK_BOX (list),
                      g_object_new (GTK_TYPE_EXPANDER, "label-widget", name, "child",
                                    gb_widget_new_paragraph (parts[1], "dim-label"), NULL));
    }
  return gb_card_new (_ ("Views"), g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", list, "vexpand",
                                                 TRUE, "hscrollbar-policy", GTK_POLICY_NEVER,
                                                 "width-request", 200, NULL));
}

static void
on_shown (SqlPage *self)
{
  GbRange range = gb_window_get_range (self->page.window);

  if (!g_str_equal (gtk_editable_get_text (self->range), self->followed_range))
    return;
  g_free (self->followed_range);
  self->followed_range = gb_window_format_range (self->page.trace, range);
  gtk_editable_set_text (self->range, self->followed_range);
}

static void
clear (gpointer data)
{
  SqlPage *self = data;

  g_clear_pointer (&self->shown, gb_sql_job_unref);
  g_free (self->followed_range);
}

static GtkWidget *
create (GbWindow *window)
{
  SqlPage *self = gb_tab_page_new (window, sizeof *self, NULL, clear);
  GtkWidget *work =
      gb_split_new (GTK_ORIENTATION_VERTICAL, build_editor (self), build_result (self));

  self->followed_range = g_strdup ("");
  g_object_set (work, "resize-start-child", FALSE, "resize-end-child", TRUE, NULL);
  build_toolbar (self);
  gtk_box_append (GTK_BOX (self->page.widget),
                  gb_split_new (GTK_ORIENTATION_HORIZONTAL, work, build_views (self)));
  gb_tab_page_bind_key (&self->page, self->page.widget, "<Control>Return|<Control>KP_Enter", run);
  gb_tab_page_bind_key (&self->page, work, "Escape", cancel);
  g_signal_connect_swapped (self->page.widget, "map", G_CALLBACK (on_shown), self);
  self->page.focus = self->editor;
  return self->page.widget;
}

const GbPageType gb_sql_page = {
  "sql", N_ ("SQL"), N_ ("Ask the trace a question in read-only SQL"), NULL, create,
};
