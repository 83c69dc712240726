/* gb-footprint-page.c: the footprint report as a tree whose rows lead to their tables. */
#include "base/gb-units.h"
#include "base/io/gb-output.h"
#include "export/footprint/gb-footprint-writer.h"
#include "ui/dialogs/gb-dialogs.h"
#include "ui/pages/gb-tab-page.h"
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

typedef struct
{
  GbTabPage page;
  Study *study;     /* the one in sight, or NULL */
  GbTrace *other;   /* the last other trace compared with */
  char *other_path; /* and its file */
  GHashTable *open; /* the paths of the open rows */
  GPtrArray *paths; /* of the rows in the sheet */
  GbFootprintFormat format;
  gboolean is_filling;

  GtkDropDown *snapshot;
  GtkDropDown *baseline; /* none, each snapshot, and perhaps the other trace */
  GbMeter *meter;
  GbSheet *sheet;
  GtkWidget *notes;
} FootprintPage;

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
add_size (GbSheetRows *records, gboolean known, gint64 bytes, gboolean with_sign)
{
  g_autofree char *size = gb_format_size (bytes, NULL);

  gb_sheet_rows_take_cell (records,
                           known ? g_strconcat (with_sign && bytes > 0 ? "+" : "", size, NULL)
                                 : g_strdup (_ ("unknown")));
}

static void
add_nodes (FootprintPage *self, GbSheetRows *records, GPtrArray *nodes, const char *parent,
           guint depth)
{
  const GbFootprint *report = self->study->report;
  const GbFootprintNode *total = report->figures->pdata[0];

  for (guint i = 0; i < nodes->len; i++)
    {
      const GbFootprintNode *node = nodes->pdata[i];
      char *path = g_strconcat (parent, "\n", node->id ?: node->label, NULL);
      gboolean is_open = g_hash_table_contains (self->open, path);
      GbArrow arrow = is_open ? GB_ARROW_OPEN : GB_ARROW_CLOSED;

      g_ptr_array_add (self->paths, path);
      gb_sheet_rows_add_row (
          records, (GbSheetRow){ node, depth, node->children->len > 0 ? arrow : GB_ARROW_BLANK,
                                 total->size > 0 ? (float) node->size / (float) total->size : 0 });
      gb_sheet_rows_add_cell (records, node->label);
      add_size (records, node->known, node->size, FALSE);
      if (report->has_baseline)
        {
          gint64 change;
          gboolean has_change = gb_footprint_node_get_change (node, &change);

          add_size (records, node->baseline_known, node->baseline, FALSE);
          add_size (records, has_change, change, TRUE);
        }
      gb_sheet_rows_add_cell (records, node->view != NULL ? _ ("Show") : NULL);
      gb_sheet_rows_add_cell (records, node->help);
      if (is_open)
        add_nodes (self, records, node->children, path, depth + 1);
    }
}

static void
show_rows (FootprintPage *self)
{
  g_autoptr (GbSheetRows) records = gb_sheet_rows_new ();

  gb_sheet_rows_add_column (records, _ ("Figure"), GB_COLUMN_TEXT);
  gb_sheet_rows_add_column (records, _ ("Size"), GB_COLUMN_WEIGHT);
  if (self->study->report->has_baseline)
    {
      gb_sheet_rows_add_column (records, _ ("Baseline"), GB_COLUMN_NUMBER);
      gb_sheet_rows_add_column (records, _ ("Change"), GB_COLUMN_NUMBER);
    }
  gb_sheet_rows_add_column (records, _ ("Rows"), GB_COLUMN_LINK);
  gb_sheet_rows_add_column (records, _ ("Meaning"), GB_COLUMN_WIDE);
  g_ptr_array_set_size (self->paths, 0);
  add_nodes (self, records, self->study->report->figures, "", 0);
  gb_sheet_set_records (self->sheet, records, TRUE);
}

static guint
count_choices (GtkDropDown *drop_down)
{
  return g_list_model_get_n_items (gtk_drop_down_get_model (drop_down));
}

/* The lists only grow, because a drop-down may still be closing on the item just chosen. */
static void
show_choices (FootprintPage *self)
{
  const Study *study = self->study;
  GStrv names = study->report->snapshots;
  guint n = g_strv_length (names), baseline = study->other != NULL ? n + 1 : 0;

  self->is_filling = TRUE;
  for (guint i = count_choices (self->snapshot); i < n; i++)
    {
      gb_tab_page_add_choice (self->snapshot, names[i]);
      gb_tab_page_add_choice (self->baseline, names[i]);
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
      gb_tab_page_add_choice (self->baseline, name);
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
on_stopped (FootprintPage *self)
{
  gb_worker_cancel (self->page.worker, CHANNEL);
  gb_meter_stop (self->meter);
  if (self->study != NULL)
    show_choices (self);
}

static void
on_studied (gpointer result, const GError *error, gpointer data)
{
  FootprintPage *self = data;
  Study *old = self->study;
  g_autofree char *notes = NULL;

  if (result == NULL)
    {
      gb_window_show_error (self->page.window, error->message);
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
start_study (FootprintPage *self, const char *new_path)
{
  Study *study = g_atomic_rc_box_new0 (Study);
  GStrv names = self->study != NULL ? self->study->report->snapshots : NULL;
  guint n = names != NULL ? g_strv_length (names) : 0;
  guint snapshot = gtk_drop_down_get_selected (self->snapshot);
  guint baseline = gtk_drop_down_get_selected (self->baseline);

  study->trace = gb_trace_ref (self->page.trace);
  study->path = g_strdup (gb_document_get_path (gb_window_get_document (self->page.window)));
  study->snapshot = snapshot < n ? g_strdup (names[snapshot]) : NULL;
  study->progress = gb_meter_start (self->meter, _ ("Adding up…"));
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
  FootprintPage *self = data;

  if (!self->is_filling)
    start_study (self, NULL);
}

static void
on_other_chosen (GtkWidget *widget, const char *path)
{
  start_study (gb_tab_page_from_widget (widget), path);
}

static void
choose_other (FootprintPage *self)
{
  gb_dialog_open_file (self->page.widget, _ ("Choose a Baseline"), NULL, NULL, on_other_chosen);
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
on_target_chosen (GtkWidget *widget, const char *path)
{
  FootprintPage *self = gb_tab_page_from_widget (widget);
  Saving saving = { g_atomic_rc_box_acquire (self->study), self->format, g_strdup (path) };

  gb_worker_run (self->page.worker, 0, run_saving, g_memdup2 (&saving, sizeof saving), free_saving,
                 g_free, gb_tab_page_report_saved, self);
}

static void
choose_target (FootprintPage *self, GbFootprintFormat format, const char *name)
{
  self->format = format;
  if (self->study != NULL)
    gb_dialog_save_file (self->page.widget, _ ("Save the Report"), name, on_target_chosen);
}

static void
save_html (FootprintPage *self)
{
  choose_target (self, GB_FOOTPRINT_HTML, "footprint.html");
}

static void
save_json (FootprintPage *self)
{
  choose_target (self, GB_FOOTPRINT_JSON, "footprint.json");
}

static void
on_toggled (FootprintPage *self, const GbSheetRow *row)
{
  const char *path =
      self->paths->pdata[row - gb_sheet_rows_row (gb_sheet_get_records (self->sheet), 0)];

  if (!g_hash_table_remove (self->open, path))
    g_hash_table_add (self->open, g_strdup (path));
  show_rows (self);
}

static void
on_activated (FootprintPage *self, const GbSheetRow *row)
{
  const GbFootprintNode *node = row->subject;

  if (node->view != NULL)
    gb_window_open_view (self->page.window, node->view);
}

static void
clear (gpointer data)
{
  FootprintPage *self = data;

  g_clear_pointer (&self->study, study_unref);
  g_clear_pointer (&self->other, gb_trace_unref);
  g_free (self->other_path);
  g_hash_table_unref (self->open);
  g_ptr_array_unref (self->paths);
}

static void
build_toolbar (FootprintPage *self)
{
  GbTabPage *page = &self->page;
  GtkWidget *toolbar = gb_tab_page_add_toolbar (page);

  self->is_filling = TRUE;
  self->snapshot = gb_tab_page_add_drop_down (page, toolbar, _ ("_Snapshot"), G_CALLBACK (refresh));
  self->baseline = gb_tab_page_add_drop_down (page, toolbar, _ ("_Baseline"), G_CALLBACK (refresh));
  gb_tab_page_add_choice (self->baseline, _ ("None"));
  self->is_filling = FALSE;
  gtk_widget_set_tooltip_text (
      gb_tab_page_add_button (page, toolbar, _ ("_Another Trace…"), G_CALLBACK (choose_other)),
      _ ("Take the baseline from another trace"));
  g_object_set (
      gb_tab_page_add_button (page, toolbar, _ ("Save as HT_ML…"), G_CALLBACK (save_html)),
      "hexpand", TRUE, "halign", GTK_ALIGN_END, NULL);
  gb_tab_page_add_button (page, toolbar, _ ("Save as _JSON…"), G_CALLBACK (save_json));
}

static GtkWidget *
create (GbWindow *window)
{
  FootprintPage *self = gb_tab_page_new (window, sizeof *self, refresh, clear);
  GtkWidget *frame, *card;

  self->open = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->paths = g_ptr_array_new_with_free_func (g_free);
  g_hash_table_add (self->open, g_strdup ("\nprocess_private"));
  build_toolbar (self);

  self->sheet = gb_sheet_new (_ ("Footprint"), &frame);
  self->notes = gb_widget_new_paragraph (NULL, "gb-remark");
  self->meter = GB_METER (gb_meter_new (GTK_ORIENTATION_HORIZONTAL));
  card = gb_card_new (NULL, frame);
  gtk_widget_set_vexpand (frame, TRUE);
  gtk_widget_set_visible (self->notes, FALSE);
  gtk_widget_add_css_class (GTK_WIDGET (self->meter), "gb-toolbar");
  gtk_box_append (GTK_BOX (card), self->notes);
  gtk_box_append (GTK_BOX (self->page.widget), card);
  gtk_box_append (GTK_BOX (self->page.widget), GTK_WIDGET (self->meter));
  g_signal_connect_swapped (self->meter, "cancel", G_CALLBACK (on_stopped), self);
  g_object_connect (self->sheet, "swapped-signal::toggled", on_toggled, self,
                    "swapped-signal::activated", on_activated, self, NULL);
  self->page.focus = GTK_WIDGET (self->sheet);
  return self->page.widget;
}

const GbPageType gb_footprint_page = {
  "footprint",
  N_ ("Footprint"),
  N_ ("Who holds physical memory: processes, drivers and the kernel"),
  gb_footprint_is_available,
  create,
};
