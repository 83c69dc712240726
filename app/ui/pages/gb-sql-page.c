/* gb-sql-page.c: an editor for one read-only query, its result, and the views that it can use.
 *
 * The range follows the graphs each time the page is shown, until the user types one.
 */
#include "base/gb-units.h"
#include "draw/gb-axis.h"
#include "sql/gb-sql.h"

#include "ui/model/gb-filter-words.h"
#include "ui/pages/gb-sql-job.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-list-rows.h"
#include "ui/widgets/gb-actions.h"
#include "ui/widgets/gb-code.h"
#include "ui/widgets/gb-dialogs.h"
#include "ui/widgets/gb-meter.h"

#define CHANNEL_QUERY 1
#define CHANNEL_COPY 2
#define CHANNEL_EXPORT 3

#define GB_TYPE_SQL_PAGE (gb_sql_page_get_type ())
G_DECLARE_FINAL_TYPE (GbSqlPage, gb_sql_page, GB, SQL_PAGE, GbTabPage)

struct _GbSqlPage
{
  GbTabPage page;

  GbSqlJob *shown; /* the answer in the sheet, or NULL */
  GbRowFormat format;
  char *followed_range; /* as last put into the entry */

  GtkWidget *editor;
  GtkTextBuffer *query;
  GtkEditable *range;
  GtkWidget *result_buttons;
  GbListRows *rows;
  GMenu *examples;
  GtkBox *views;
  GtkWidget *status;
  GbMeter *meter;
};

G_DEFINE_FINAL_TYPE (GbSqlPage, gb_sql_page, GB_TYPE_TAB_PAGE)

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
set_status (GbSqlPage *self, const char *text, gboolean is_mistake)
{
  gb_widget_set_text (self->status, text);
  gb_widget_set_class (self->status, "error", is_mistake);
}

static char *
dup_query (GbSqlPage *self)
{
  char *text;

  g_object_get (self->query, "text", &text, NULL);
  return text;
}

static void
forget_mistake (GbSqlPage *self)
{
  GtkTextIter start, end;

  gtk_text_buffer_get_bounds (self->query, &start, &end);
  gtk_text_buffer_remove_tag_by_name (self->query, "mistake", &start, &end);
}

static void
show_mistake (GbSqlPage *self, const GbSqlJob *job)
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
describe_answer (GbSqlPage *self, const GbSqlJob *job)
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
  if (job->records->columns->len > GB_LIST_MAX_COLUMNS)
    {
      g_string_append (text, "  ·  ");
      g_string_append_printf (text, _ ("Only the first %d columns are shown"), GB_LIST_MAX_COLUMNS);
    }
  set_status (self, text->str, FALSE);
}

/* A query and an export may both be waiting. */
static void
settle (GbSqlPage *self)
{
  if (!gb_worker_is_busy (self->page.worker))
    gb_meter_stop (self->meter);
}

static void
on_answered (gpointer result, const GError *error, gpointer data)
{
  GbSqlPage *self = data;
  GbSqlJob *job = result;

  settle (self);
  g_clear_pointer (&self->shown, gb_sql_job_unref);
  self->shown = job;
  gb_list_rows_set_records (self->rows, job->records, FALSE);
  gtk_widget_set_sensitive (self->result_buttons, job->records != NULL);
  if (job->records != NULL)
    describe_answer (self, job);
  else
    show_mistake (self, job);
}

static void
start (GbSqlPage *self, const char *stage, GbJobFunc func, GbSqlJob *job,
       GDestroyNotify free_result, GbJobDone done)
{
  g_object_set (self->meter, "stage", stage, NULL);
  g_atomic_rc_box_release (gb_meter_start (self->meter));
  gb_worker_run (self->page.worker, job->output != NULL ? CHANNEL_EXPORT : CHANNEL_QUERY, func, job,
                 gb_sql_job_unref, free_result, done, self);
}

static void
run (gpointer data)
{
  GbSqlPage *self = data;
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
  GbSqlPage *self = data;

  if (!gb_meter_is_running (self->meter))
    return;
  gb_worker_cancel (self->page.worker, CHANNEL_QUERY);
  gb_worker_cancel (self->page.worker, CHANNEL_EXPORT);
  gb_meter_stop (self->meter);
  gb_session_say (self->page.session, _ ("The query was cancelled"));
}

typedef struct
{
  GbRecords *records;
  GtkBitset *rows;
} Copying;

static void
free_copying (gpointer data)
{
  gb_records_unref (((Copying *) data)->records);
  gtk_bitset_unref (((Copying *) data)->rows);
  g_free (data);
}

static gpointer
format_rows (gpointer data, GCancellable *cancellable, GError **error)
{
  Copying *copying = data;

  return gb_records_format (copying->records, copying->rows);
}

static void
on_formatted (gpointer result, const GError *error, gpointer data)
{
  GbTabPage *page = data;
  g_autofree char *text = result;

  settle (data);
  gdk_clipboard_set_text (gtk_widget_get_clipboard (data), text);
  gb_session_say (page->session, _ ("Copied to the clipboard"));
}

static void
copy_rows (GbSqlPage *self, gboolean selected_only)
{
  const GbVisibleRows *sight = gb_row_source_get_visible (self->rows);
  Copying copying;

  if (sight == NULL)
    return;
  copying = (Copying){ g_atomic_rc_box_acquire (gb_list_rows_get_records (self->rows)),
                       selected_only && !gtk_bitset_is_empty (sight->selection)
                           ? gtk_bitset_copy (sight->selection)
                           : gtk_bitset_new_range (0, sight->page->n_total) };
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
  gb_session_report_saved (result, error, GB_TAB_PAGE (data)->session);
}

static void
on_target_chosen (gpointer data, const char *path)
{
  GbSqlPage *self = data;
  GbSqlJob *job = gb_sql_job_new (self->shown->trace, self->shown->range, self->shown->query);

  job->trace_path = g_strdup (gb_session_get_path (self->page.session));
  job->output = g_strdup (path);
  job->format = self->format;
  start (self, _ ("Exporting"), gb_sql_job_export, job, g_free, on_exported);
}

static void
export_csv (GbSqlPage *self)
{
  self->format = GB_FORMAT_CSV;
  gb_dialog_save_file (GTK_WIDGET (self), _ ("Export"), "query.csv", on_target_chosen, self);
}

static void
export_json (GbSqlPage *self)
{
  self->format = GB_FORMAT_JSON;
  gb_dialog_save_file (GTK_WIDGET (self), _ ("Export"), "query.json", on_target_chosen, self);
}

/* Replacing the text as one user action lets Ctrl+Z bring the old query back. */
static void
on_example (GbSqlPage *self, GVariant *query)
{
  GtkTextIter start, end;

  gtk_text_buffer_begin_user_action (self->query);
  gtk_text_buffer_get_bounds (self->query, &start, &end);
  gtk_text_buffer_delete (self->query, &start, &end);
  gtk_text_buffer_insert (self->query, &start, g_variant_get_string (query, NULL), -1);
  gtk_text_buffer_end_user_action (self->query);
  run (self);
}

/* The first that suits the trace also goes into an empty editor. */
static void
list_examples (GbSqlPage *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (examples); i++)
    if (examples[i].table == NULL
        || gb_trace_has_table (self->page.trace, gb_table_find (examples[i].table, NULL)))
      {
        if (gtk_text_buffer_get_char_count (self->query) == 0)
          gtk_text_buffer_set_text (self->query, examples[i].query, -1);
        gb_widget_append_item (self->examples, _ (examples[i].title), "sql.example",
                               examples[i].query);
      }
}

static void
list_views (GbSqlPage *self)
{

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
      gtk_box_append (self->views,
                      g_object_new (GTK_TYPE_EXPANDER, "label-widget", name, "child",
                                    gb_widget_new_paragraph (parts[1], "dim-label"), NULL));
    }
}

static void
on_shown (GbSqlPage *self)
{
  GbRange range = gb_session_get_range (self->page.session);

  if (!g_str_equal (gtk_editable_get_text (self->range), self->followed_range))
    return;
  g_free (self->followed_range);
  self->followed_range = gb_format_range_to_edit (gb_session_get_trace (self->page.session), range);
  gtk_editable_set_text (self->range, self->followed_range);
}

static void
clear (gpointer data)
{
  GbSqlPage *self = data;

  g_clear_pointer (&self->shown, gb_sql_job_unref);
  g_free (self->followed_range);
}

static void
on_typed (GbSqlPage *self)
{
  g_free (self->page.state);
  self->page.state = dup_query (self);
}

static void
start_page (gpointer data)
{
  GbSqlPage *self = data;

  if (self->page.state != NULL)
    gtk_text_buffer_set_text (self->query, self->page.state, -1);
  list_examples (self);
  list_views (self);
  gb_observe (self->query, "changed", on_typed, self);
}

static void
gb_sql_page_class_init (GbSqlPageClass *klass)
{
  klass->parent_class.start = start_page;
  klass->parent_class.clear = clear;
  g_type_ensure (GTK_SOURCE_TYPE_VIEW);
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_LIST_ROWS);
  g_type_ensure (GB_TYPE_METER);
  gb_template_use (klass, "pages/gb-sql-page.ui");
  gb_template_bind (klass, GbSqlPage, editor);
  gb_template_bind (klass, GbSqlPage, range);
  gb_template_bind (klass, GbSqlPage, result_buttons);
  gb_template_bind (klass, GbSqlPage, rows);
  gb_template_bind (klass, GbSqlPage, status);
  gb_template_bind (klass, GbSqlPage, meter);
  gb_template_bind (klass, GbSqlPage, examples);
  gb_template_bind (klass, GbSqlPage, views);
  gtk_widget_class_bind_template_callback (klass, on_shown);
  gtk_widget_class_bind_template_callback (klass, run);
  gtk_widget_class_bind_template_callback (klass, cancel);
  gtk_widget_class_bind_template_callback (klass, copy_all);
  gtk_widget_class_bind_template_callback (klass, export_csv);
  gtk_widget_class_bind_template_callback (klass, export_json);
}

static void
gb_sql_page_init (GbSqlPage *self)
{
  static const GbAction own[] = { GB_ACTION ("run", run),
                                  GB_ACTION ("cancel", cancel),
                                  GB_ACTION ("copy", copy_selected),
                                  GB_ACTION ("example", on_example, "s"),
                                  { NULL } };
  g_autoptr (GSimpleActionGroup) actions = g_simple_action_group_new ();

  gtk_widget_init_template (GTK_WIDGET (self));
  gb_actions_add (actions, own, self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "sql", G_ACTION_GROUP (actions));
  gb_code_follow_style (GTK_SOURCE_VIEW (self->editor));
  gb_code_set_language (GTK_SOURCE_VIEW (self->editor), "query.sql");
  self->query = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->editor));
  gtk_text_buffer_create_tag (self->query, "mistake", "underline", PANGO_UNDERLINE_ERROR,
                              "background", "rgba(224,27,36,0.2)", NULL);
  self->followed_range = g_strdup ("");
  self->page.focus = self->editor;
}

const GbPageType gb_sql_page = {
  "sql",
  N_ ("SQL"),
  "utilities-terminal-symbolic",
  N_ ("Ask the trace a question in read-only SQL"),
  NULL,
  gb_sql_page_get_type,
};
