/* gb-comparison.c: a tab's baseline.
 *
 * Another trace gets the window's stack tags, suppressions and symbol paths, or rows would differ
 * for that reason alone.
 */
#include "ui/tab/gb-comparison.h"

#include "ui/window/gb-window-internal.h"

#define GROUP "baseline"

struct _GbComparison
{
  GtkBox parent_instance;
  GbWindow *window;
  GbWorker *worker;
  GtkWidget *label;
  GtkWidget *entry;
  GtkWidget *mistake;
  GtkWidget *controls;
  GbMeter *meter;

  char *path;          /* NULL for the window's own trace */
  GbBaseline baseline; /* its trace is NULL until it is open */
};

G_DEFINE_FINAL_TYPE (GbComparison, gb_comparison, GTK_TYPE_BOX)

typedef struct
{
  char *path;
  GbViewOptions rules;
  GbProgress *progress;
} Job;

static void
job_free (gpointer data)
{
  Job *job = data;

  g_free (job->path);
  gb_view_options_clear (&job->rules);
  g_atomic_rc_box_release (job->progress);
  g_free (job);
}

static gpointer
open_baseline (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  g_autoptr (GbDocument) document = gb_document_open (job->path, job->progress, cancellable, error);

  if (document == NULL
      || !gb_view_options_apply (&job->rules, document, NULL, job->progress, cancellable, error))
    return NULL;
  return g_steal_pointer (&document);
}

/* Takes over @trace, which may be NULL. */
static void
set_trace (GbComparison *self, GbTrace *trace)
{
  g_autoptr (GbTrace) old = self->baseline.trace;

  self->baseline.trace = trace;
  gtk_widget_set_visible (self->controls, trace != NULL);
  if (trace != NULL)
    {
      g_autofree char *range = gb_window_format_range (trace, self->baseline.range);

      gtk_editable_set_text (GTK_EDITABLE (self->entry), range);
      gb_widget_set_text (self->mistake, NULL);
    }
  if (trace != NULL || old != NULL)
    g_signal_emit_by_name (self, "changed");
}

static void
on_opened (gpointer result, const GError *error, gpointer data)
{
  g_autoptr (GbDocument) document = result;
  g_auto (GStrv) warnings = NULL;
  GbComparison *self = data;

  gb_meter_stop (self->meter);
  if (document == NULL)
    {
      gb_window_show_file_error (self->window, self->path, error);
      gb_comparison_stop (self);
      return;
    }
  warnings = gb_document_list_warnings (document);
  for (guint i = 0; warnings[i] != NULL; i++)
    {
      g_autofree char *text = g_strdup_printf (_ ("In the baseline: %s"), warnings[i]);

      gb_window_add_note (self->window, text);
    }
  set_trace (self, gb_document_dup_trace (document));
}

void
gb_comparison_refresh (GbComparison *self)
{
  Job *job;

  if (!gtk_widget_get_visible (GTK_WIDGET (self)))
    return;
  if (self->path == NULL)
    {
      set_trace (self, gb_trace_ref (self->window->trace));
      return;
    }
  job = g_new0 (Job, 1);
  job->path = g_strdup (self->path);
  job->progress = gb_meter_start (self->meter, _ ("Opening the baseline"));
  gb_rules_copy (&job->rules, &self->window->rules);
  gb_worker_run (self->worker, 1, open_baseline, job, job_free, (GDestroyNotify) gb_document_unref,
                 on_opened, self);
}

void
gb_comparison_stop (GbComparison *self)
{
  gb_worker_cancel (self->worker, 1);
  gb_meter_stop (self->meter);
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
  set_trace (self, NULL);
}

void
gb_comparison_start (GbComparison *self, const char *path, GbRange range)
{
  g_autofree char *name = path != NULL ? g_filename_display_basename (path) : NULL;
  g_autofree char *text = path != NULL ? g_strdup_printf (_ ("Comparing: this view minus %s"), name)
                                       : g_strdup (_ ("Comparing: this view minus another range"));

  gb_comparison_stop (self);
  g_free (self->path);
  self->path = g_strdup (path);
  self->baseline.range = range;
  gb_widget_set_text (self->label, text);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
  gb_comparison_refresh (self);
}

const GbBaseline *
gb_comparison_get_baseline (GbComparison *self, const char **path)
{
  *path = NULL;
  if (self->baseline.trace == NULL)
    return NULL;
  *path = self->path != NULL ? self->path : gb_document_get_path (self->window->document);
  return &self->baseline;
}

void
gb_comparison_save (GbComparison *self, GKeyFile *state)
{
  g_autofree char *uri = self->path != NULL ? g_filename_to_uri (self->path, NULL, NULL) : NULL;

  if (!gtk_widget_get_visible (GTK_WIDGET (self)))
    return;
  if (uri != NULL)
    g_key_file_set_string (state, GROUP, "file", uri);
  gb_window_save_range (state, GROUP, self->baseline.range);
}

void
gb_comparison_restore (GbComparison *self, GKeyFile *state)
{
  g_autofree char *uri = g_key_file_get_string (state, GROUP, "file", NULL);
  g_autofree char *path = uri != NULL ? g_filename_from_uri (uri, NULL, NULL) : NULL;

  if (g_key_file_has_group (state, GROUP) && (uri == NULL || path != NULL))
    gb_comparison_start (self, path, gb_window_load_range (state, GROUP));
}

static void
on_range_entered (GbComparison *self)
{
  const char *text = gtk_editable_get_text (GTK_EDITABLE (self->entry));
  g_autoptr (GError) error = NULL;
  GbRange range = GB_RANGE_WHOLE;

  if (*text != '\0' && !gb_range_parse (&range, self->baseline.trace, text, &error))
    {
      gb_widget_set_text (self->mistake, error->message);
      return;
    }
  self->baseline.range = range;
  set_trace (self, gb_trace_ref (self->baseline.trace));
}

static void
gb_comparison_dispose (GObject *object)
{
  GbComparison *self = GB_COMPARISON (object);

  g_clear_pointer (&self->worker, gb_worker_free);
  g_clear_pointer (&self->baseline.trace, gb_trace_unref);
  g_clear_pointer (&self->path, g_free);
  G_OBJECT_CLASS (gb_comparison_parent_class)->dispose (object);
}

static void
gb_comparison_class_init (GbComparisonClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gb_comparison_dispose;
  g_signal_new ("changed", GB_TYPE_COMPARISON, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);
}

static void
gb_comparison_init (GbComparison *self)
{
  GtkWidget *stop = gtk_button_new_with_label (_ ("Stop Comparing"));

  self->worker = gb_worker_new ();
  self->label = gb_widget_new_label (NULL, "gb-strong");
  self->meter = GB_METER (gb_meter_new (GTK_ORIENTATION_HORIZONTAL));
  self->entry =
      g_object_new (GTK_TYPE_ENTRY, "placeholder-text", _ ("The whole trace"), "tooltip-text",
                    _ ("FROM:TO, as times or the names of marks. Press Enter to apply."),
                    "max-width-chars", 24, NULL);
  gb_widget_set_name (self->entry, _ ("Baseline range"));
  self->mistake = gb_widget_new_label (NULL, "error");
  gtk_widget_set_hexpand (self->mistake, TRUE);
  self->controls = gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 8, NULL,
                                      gb_widget_new_label (_ ("Baseline range"), NULL), self->entry,
                                      self->mistake, stop, NULL);
  gtk_widget_set_visible (self->controls, FALSE);
  g_signal_connect_swapped (self->entry, "activate", G_CALLBACK (on_range_entered), self);
  g_signal_connect_swapped (stop, "clicked", G_CALLBACK (gb_comparison_stop), self);
  g_signal_connect_swapped (self->meter, "cancel", G_CALLBACK (gb_comparison_stop), self);

  gtk_widget_add_css_class (GTK_WIDGET (self), "gb-comparison");
  gtk_box_append (GTK_BOX (self), self->label);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->meter));
  gtk_box_append (GTK_BOX (self), self->controls);
}

GtkWidget *
gb_comparison_new (GbWindow *window)
{
  GbComparison *self = g_object_new (GB_TYPE_COMPARISON, "spacing", 18, "visible", FALSE, NULL);

  self->window = window;
  return GTK_WIDGET (self);
}
