/* gb-footprint-page.c: the footprint report as a tree whose rows lead to their tables. */
#include "base/gb-units.h"
#include "base/io/gb-output.h"
#include "export/footprint/gb-footprint-writer.h"
#include "ui/pages/gb-tab-page.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-list-rows.h"
#include "ui/widgets/gb-busy.h"
#include "ui/widgets/gb-dialogs.h"
#include "ui/widgets/gb-meter.h"

#define CHANNEL 1
#define MAX_OWNERS 20

/* A report and what it was made from.  It changes no more once it has been delivered. */
typedef struct
{
  GbTrace *trace;
  char *path;
  char *snapshot;
  GbTrace *other; /* opened from other_path if it is NULL */
  char *other_path;
  char *baseline_snapshot;
  GbProgress *progress;
  GbFootprint *report;
} Study;

#define GB_TYPE_FOOTPRINT_PAGE (gb_footprint_page_get_type ())
G_DECLARE_FINAL_TYPE (GbFootprintPage, gb_footprint_page, GB, FOOTPRINT_PAGE, GbTabPage)

struct _GbFootprintPage
{
  GbTabPage page;

  Study *study;     /* the one in sight, or NULL */
  GbTrace *other;   /* the last other trace compared with */
  char *other_path; /* and its file */
  GbFootprintFormat format;
  gboolean is_filling;

  GtkDropDown *snapshot;
  GtkDropDown *baseline; /* none, each snapshot, and perhaps the other trace */
  GbMeter *meter;
  GbGrid *grid;
  GbListRows *rows;
  GtkWidget *notes;
};

G_DEFINE_FINAL_TYPE (GbFootprintPage, gb_footprint_page, GB_TYPE_TAB_PAGE)

static void
study_clear (gpointer data)
{
  Study *self = data;

  gb_trace_unref (self->trace);
  g_clear_pointer (&self->other, gb_trace_unref);
  g_clear_pointer (&self->report, gb_footprint_free);
  g_atomic_rc_box_release (self->progress);
  g_free (self->path);
  g_free (self->snapshot);
  g_free (self->other_path);
  g_free (self->baseline_snapshot);
}

static void
study_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, study_clear);
}

static gpointer
run_study (gpointer data, GCancellable *cancellable, GError **error)
{
  Study *self = data;
  GbFootprintOptions options = { self->snapshot, NULL, self->baseline_snapshot, MAX_OWNERS };

  if (self->other_path != NULL && self->other == NULL)
    {
      g_autoptr (GbDocument) document =
          gb_document_open (self->other_path, self->progress, cancellable, error);

      if (document == NULL)
        return NULL;
      self->other = gb_document_dup_trace (document);
    }
  options.baseline = self->baseline_snapshot != NULL ? self->trace : self->other;
  self->report = gb_footprint_new (self->trace, &options, cancellable, error);
  return self->report != NULL ? g_atomic_rc_box_acquire (self) : NULL;
}

static void
add_size (GbRecords *records, gboolean known, gint64 bytes, gboolean with_sign)
{
  g_autofree char *size = gb_format_size (bytes, NULL);

  gb_records_take_cell (records, known ? g_strconcat (with_sign && bytes > 0 ? "+" : "", size, NULL)
                                       : g_strdup (_ ("unknown")));
}

static void
add_nodes (GbFootprintPage *self, GbRecords *records, GPtrArray *nodes, guint depth)
{
  const GbFootprint *report = self->study->report;
  const GbFootprintNode *total = report->figures->pdata[0];

  for (guint i = 0; i < nodes->len; i++)
    {
      const GbFootprintNode *node = nodes->pdata[i];

      gb_records_add_row (
          records, (GbRecordRow){ node, depth, g_strcmp0 (node->id, "process_private") == 0,
                                  total->size > 0 ? (float) node->size / (float) total->size : 0 });
      gb_records_add_cell (records, node->label);
      add_size (records, node->known, node->size, FALSE);
      if (report->has_baseline)
        {
          gint64 change;
          gboolean has_change = gb_footprint_node_get_change (node, &change);

          add_size (records, node->baseline_known, node->baseline, FALSE);
          add_size (records, has_change, change, TRUE);
        }
      gb_records_add_cell (records, node->view != NULL ? _ ("Show") : NULL);
      gb_records_add_cell (records, node->help);
      add_nodes (self, records, node->children, depth + 1);
    }
}

static void
show_rows (GbFootprintPage *self)
{
  g_autoptr (GbRecords) records = gb_records_new ();

  gb_records_add_column (records, _ ("Figure"), GB_HEADING_KEY);
  gb_records_add_column (records, _ ("Size"), GB_HEADING_WEIGHT);
  if (self->study->report->has_baseline)
    {
      gb_records_add_column (records, _ ("Baseline"), GB_HEADING_NUMBER);
      gb_records_add_column (records, _ ("Change"), GB_HEADING_NUMBER);
    }
  gb_records_add_column (records, _ ("Rows"), GB_HEADING_LINK);
  gb_records_add_column (records, _ ("Meaning"), GB_HEADING_WIDE);

  add_nodes (self, records, self->study->report->figures, 0);
  gb_list_rows_set_records (self->rows, records, TRUE);
}

static guint
count_choices (GtkDropDown *drop_down)
{
  return g_list_model_get_n_items (gtk_drop_down_get_model (drop_down));
}

/* The lists only grow, because a drop-down may still be closing on the item just chosen. */
static void
show_choices (GbFootprintPage *self)
{
  const Study *study = self->study;
  GStrv names = study->report->snapshots;
  guint n = g_strv_length (names), baseline = study->other != NULL ? n + 1 : 0;

  self->is_filling = TRUE;
  for (guint i = count_choices (self->snapshot); i < n; i++)
    {
      gb_widget_add_choice (self->snapshot, names[i]);
      gb_widget_add_choice (self->baseline, names[i]);
    }
  if (study->other != NULL && study->other != self->other)
    {
      g_autofree char *name = g_filename_display_basename (study->other_path);

      if (self->other != NULL)
        gtk_string_list_remove (GTK_STRING_LIST (gtk_drop_down_get_model (self->baseline)), n + 1);
      g_clear_pointer (&self->other, gb_trace_unref);
      g_free (self->other_path);
      self->other = gb_trace_ref (study->other);
      self->other_path = g_strdup (study->other_path);
      gb_widget_add_choice (self->baseline, name);
    }
  for (guint i = 0; i < n; i++)
    {
      if (g_strcmp0 (names[i], study->report->snapshot) == 0)
        gtk_drop_down_set_selected (self->snapshot, i);
      if (g_strcmp0 (names[i], study->baseline_snapshot) == 0)
        baseline = i + 1;
    }
  gtk_drop_down_set_selected (self->baseline, baseline);
  gtk_widget_set_sensitive (GTK_WIDGET (self->snapshot), n > 1);
  self->is_filling = FALSE;
}

static void
on_stopped (GbFootprintPage *self)
{
  gb_worker_cancel (self->page.worker, CHANNEL);
  gb_meter_stop (self->meter);
  if (self->study != NULL)
    show_choices (self);
}

static void
on_studied (gpointer result, const GError *error, gpointer data)
{
  GbFootprintPage *self = data;
  Study *old = self->study;
  g_autofree char *notes = NULL;

  if (result == NULL)
    {
      gb_session_fail (self->page.session, error->message);
      on_stopped (self);
      return;
    }
  self->study = result;
  on_stopped (self);
  show_rows (self);
  notes = g_strjoinv ("\n", self->study->report->notes);
  gb_widget_set_text (self->notes, notes);
  gtk_widget_set_visible (self->notes, *notes != '\0');
  g_clear_pointer (&old, study_unref);
}

/* Asks for what the drop-downs say, against the file @new_path if that is not NULL. */
static void
start_study (GbFootprintPage *self, const char *new_path)
{
  Study *study = g_atomic_rc_box_new0 (Study);
  GStrv names = self->study != NULL ? self->study->report->snapshots : NULL;
  guint n = names != NULL ? g_strv_length (names) : 0;
  guint snapshot = gtk_drop_down_get_selected (self->snapshot);
  guint baseline = gtk_drop_down_get_selected (self->baseline);

  study->trace = gb_trace_ref (self->page.trace);
  study->path = g_strdup (gb_session_get_path (self->page.session));
  study->snapshot = snapshot < n ? g_strdup (names[snapshot]) : NULL;
  study->progress = gb_meter_start (self->meter);
  if (new_path != NULL)
    study->other_path = g_strdup (new_path);
  else if (baseline > n && self->other != NULL)
    {
      study->other = gb_trace_ref (self->other);
      study->other_path = g_strdup (self->other_path);
    }
  else if (baseline > 0 && baseline <= n)
    study->baseline_snapshot = g_strdup (names[baseline - 1]);
  gb_worker_run (self->page.worker, CHANNEL, run_study, study, study_unref, study_unref, on_studied,
                 self);
}

static void
refresh (gpointer data)
{
  GbFootprintPage *self = data;

  if (!self->is_filling)
    start_study (self, NULL);
}

static void
on_other_chosen (gpointer self, const char *path)
{
  start_study (self, path);
}

static void
choose_other (GbFootprintPage *self)
{
  gb_dialog_open_file (GTK_WIDGET (self), _ ("Choose a Baseline"), NULL, NULL, on_other_chosen,
                       self);
}

typedef struct
{
  Study *study;
  GbFootprintFormat format;
  char *path;
} Saving;

static void
free_saving (gpointer data)
{
  Saving *saving = data;

  study_unref (saving->study);
  g_free (saving->path);
  g_free (saving);
}

static gpointer
run_saving (gpointer data, GCancellable *cancellable, GError **error)
{
  Saving *saving = data;
  const Study *study = saving->study;
  g_autofree char *name = g_filename_display_basename (study->path);
  g_autofree char *other = g_filename_display_basename (study->other_path ?: study->path);
  g_autofree char *text = gb_footprint_render (study->report, saving->format, name,
                                               study->report->has_baseline ? other : NULL);
  g_autoptr (GbOutput) output =
      gb_output_new (saving->path, (const char *[]){ study->path, study->other_path, NULL }, error);

  if (output == NULL)
    return NULL;
  fputs (text, gb_output_get_stream (output));
  return gb_output_commit (output, error) ? g_filename_display_basename (saving->path) : NULL;
}

static void
on_target_chosen (gpointer data, const char *path)
{
  GbFootprintPage *self = data;
  Saving saving = { g_atomic_rc_box_acquire (self->study), self->format, g_strdup (path) };

  gb_worker_run (self->page.worker, 0, run_saving, g_memdup2 (&saving, sizeof saving), free_saving,
                 g_free, gb_session_report_saved, self->page.session);
}

static void
choose_target (GbFootprintPage *self, GbFootprintFormat format, const char *name)
{
  self->format = format;
  if (self->study != NULL)
    gb_dialog_save_file (GTK_WIDGET (self), _ ("Save the Report"), name, on_target_chosen, self);
}

static void
save_html (GbFootprintPage *self)
{
  choose_target (self, GB_FOOTPRINT_HTML, "footprint.html");
}

static void
save_json (GbFootprintPage *self)
{
  choose_target (self, GB_FOOTPRINT_JSON, "footprint.json");
}

static void
on_activated (GbFootprintPage *self)
{
  const GbFootprintNode *node = gb_list_rows_get_subject (self->rows);

  if (node->view != NULL)
    gb_session_open_view (self->page.session, &(GbViewRequest){ node->view, node->label });
}

static void
clear (gpointer data)
{
  GbFootprintPage *self = data;

  g_clear_pointer (&self->study, study_unref);
  g_clear_pointer (&self->other, gb_trace_unref);
  g_free (self->other_path);
  self->is_filling = TRUE;
}

static void
gb_footprint_page_class_init (GbFootprintPageClass *klass)
{
  klass->parent_class.refresh = refresh;
  klass->parent_class.clear = clear;
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_LIST_ROWS);
  g_type_ensure (GB_TYPE_METER);
  gb_template_use (klass, "pages/gb-footprint-page.ui");
  gb_template_bind (klass, GbFootprintPage, snapshot);
  gb_template_bind (klass, GbFootprintPage, baseline);
  gb_template_bind (klass, GbFootprintPage, meter);
  gb_template_bind (klass, GbFootprintPage, grid);
  gb_template_bind (klass, GbFootprintPage, rows);
  gb_template_bind (klass, GbFootprintPage, notes);
  gtk_widget_class_bind_template_callback (klass, choose_other);
  gtk_widget_class_bind_template_callback (klass, save_html);
  gtk_widget_class_bind_template_callback (klass, save_json);
  gtk_widget_class_bind_template_callback (klass, on_stopped);
  gtk_widget_class_bind_template_callback (klass, on_activated);
}

static void
gb_footprint_page_init (GbFootprintPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gb_busy_watch (self, &GB_TAB_PAGE (self)->worker);
  gb_widget_add_choice (self->baseline, _ ("None"));
  gb_observe (self->snapshot, "notify::selected", refresh, self);
  gb_observe (self->baseline, "notify::selected", refresh, self);
  self->page.focus = GTK_WIDGET (self->grid);
}

const GbPageType gb_footprint_page = {
  "footprint",
  N_ ("Footprint"),
  "computer-symbolic",
  N_ ("Who holds physical memory: processes, drivers and the kernel"),
  gb_footprint_is_available,
  gb_footprint_page_get_type,
};
