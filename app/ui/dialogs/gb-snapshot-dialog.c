/* gb-snapshot-dialog.c: saves the resident set of the machine or of some processes. */
#include "ui/dialogs/gb-snapshot-dialog.h"

#include "ui/widgets/gb-meter.h"
#include "workflow/gb-take-snapshot.h"

#include <unistd.h>

struct _GbSnapshotDialog
{
  GbForm form;

  GtkWidget *fields;
  GtkCheckButton *some;
  GtkWidget *pids;
  GtkWidget *name;
  GbPathEntry *output;
  GtkWidget *root_hint;
  GbMeter *meter;
};

G_DEFINE_FINAL_TYPE (GbSnapshotDialog, gb_snapshot_dialog, GB_TYPE_FORM)

typedef struct
{
  GArray *pids;
  char *name;
  char *output;
  GbProgress *progress;
} Job;

static void
free_job (gpointer data)
{
  Job *job = data;

  g_array_unref (job->pids);
  g_atomic_rc_box_release (job->progress);
  g_free (job->name);
  g_free (job->output);
  g_free (job);
}

static gpointer
run_job (gpointer data, GCancellable *cancellable, GError **error)
{
  Job *job = data;
  GbSnapshotOptions options = { job->name, (const guint32 *) job->pids->data, job->pids->len };

  if (!gb_take_snapshot (&options, job->output, job->progress, cancellable, error))
    return NULL;
  return g_strdup (job->output);
}

static void
set_busy (GbSnapshotDialog *self, gboolean busy)
{
  /* An entry that is made insensitive would never learn that it lost the focus. */
  gtk_window_set_focus (GTK_WINDOW (self), NULL);
  gtk_widget_set_sensitive (self->fields, !busy);
}

static void
on_taken (gpointer result, const GError *error, gpointer data)
{
  g_autofree char *path = result;
  GbSnapshotDialog *self = data;

  gb_meter_stop (self->meter);
  set_busy (self, FALSE);
  if (path != NULL)
    gb_form_finish (self, "saved", path);
  else
    gb_form_complain (self, self->pids, error->message);
}

static void
take (GbSnapshotDialog *self)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (guint32));
  const char *name = gtk_editable_get_text (GTK_EDITABLE (self->name));

  char *output;
  Job *job;

  if (gb_worker_is_busy (self->form.worker))
    return;
  if (gtk_check_button_get_active (self->some)
      && !gb_parse_pids (gtk_editable_get_text (GTK_EDITABLE (self->pids)), pids))
    {
      gb_form_complain (self, self->pids, _ ("Enter process ids, parted by spaces or commas"));
      return;
    }
  if ((output = gb_form_dup_output (self, self->output)) == NULL)
    return;

  job = g_new (Job, 1);
  *job = (Job){ g_steal_pointer (&pids), *name != '\0' ? g_strdup (name) : NULL, output,
                gb_meter_start (self->meter) };
  gb_form_complain (self, NULL, NULL);
  set_busy (self, TRUE);
  gb_worker_run (self->form.worker, 0, run_job, job, free_job, g_free, on_taken, self);
}

static void
on_pids_typed (GbSnapshotDialog *self)
{
  gtk_check_button_set_active (self->some, TRUE);
}

static void
gb_snapshot_dialog_class_init (GbSnapshotDialogClass *klass)
{
  g_type_ensure (GB_TYPE_METER);
  gb_template_use (klass, "dialogs/gb-snapshot-dialog.ui");
  gb_template_bind (klass, GbSnapshotDialog, fields);
  gb_template_bind (klass, GbSnapshotDialog, some);
  gb_template_bind (klass, GbSnapshotDialog, pids);
  gb_template_bind (klass, GbSnapshotDialog, name);
  gb_template_bind (klass, GbSnapshotDialog, output);
  gb_template_bind (klass, GbSnapshotDialog, root_hint);
  gb_template_bind (klass, GbSnapshotDialog, meter);
  gtk_widget_class_bind_template_callback (klass, take);
  gtk_widget_class_bind_template_callback (klass, on_pids_typed);
  gtk_widget_class_bind_template_callback (klass, gtk_window_close);
  gb_template_bind (klass, GbForm, mistake);
}

static void
gb_snapshot_dialog_init (GbSnapshotDialog *self)
{
  gb_form_init_template (self);
  gb_path_entry_suggest (self->output, "snapshot");
  gtk_widget_set_visible (self->root_hint, geteuid () != 0);
}
