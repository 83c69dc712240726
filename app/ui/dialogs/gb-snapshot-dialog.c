/* gb-snapshot-dialog.c: saves the resident set of the machine or of some processes, and opens it.
 */
#include "ui/dialogs/gb-form.h"
#include "workflow/gb-take-snapshot.h"

#include <unistd.h>

typedef struct
{
  GbForm form;
  GtkCheckButton *some;
  GtkWidget *pids;
  GtkWidget *name;
  GtkWidget *output;
} SnapshotDialog;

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
set_busy (GbForm *form, gboolean busy)
{
  /* An entry that is made insensitive would never learn that it lost the focus. */
  gtk_window_set_focus (form->dialog, NULL);
  gtk_widget_set_sensitive (form->fields, !busy);
  gtk_widget_set_visible (form->buttons, !busy);
}

static void
on_taken (gpointer result, const GError *error, gpointer data)
{
  g_autofree char *path = result;
  GbForm *form = data;

  gb_meter_stop (form->meter);
  set_busy (form, FALSE);
  if (path != NULL)
    gb_form_open_result (form, path, "footprint", NULL);
  else
    gb_form_complain (form, ((SnapshotDialog *) form)->pids, error->message);
}

static void
take (SnapshotDialog *self)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (guint32));
  const char *name = gtk_editable_get_text (GTK_EDITABLE (self->name));
  GbForm *form = &self->form;
  char *output;
  Job *job;

  if (gb_worker_is_busy (form->worker))
    return;
  if (gtk_check_button_get_active (self->some)
      && !gb_parse_pids (gtk_editable_get_text (GTK_EDITABLE (self->pids)), pids))
    {
      gb_form_complain (form, self->pids, _ ("Enter process ids, parted by spaces or commas"));
      return;
    }
  if ((output = gb_form_dup_output (form, self->output)) == NULL)
    return;

  job = g_new (Job, 1);
  *job = (Job){ g_steal_pointer (&pids), *name != '\0' ? g_strdup (name) : NULL, output,
                gb_meter_start (form->meter, _ ("Taking the snapshot")) };
  gb_form_complain (form, NULL, NULL);
  set_busy (form, TRUE);
  gb_worker_run (form->worker, 0, run_job, job, free_job, g_free, on_taken, form);
}

static void
on_pids_typed (SnapshotDialog *self)
{
  gtk_check_button_set_active (self->some, TRUE);
}

void
gb_snapshot_dialog_show (GbWindow *window)
{
  SnapshotDialog *self = gb_form_new (window, sizeof *self, NULL);
  GbForm *form = &self->form;
  GtkWidget *all = gtk_check_button_new_with_mnemonic (_ ("The whole _machine"));
  g_autofree char *output = gb_form_suggest_output ("snapshot");

  self->some = GTK_CHECK_BUTTON (gtk_check_button_new_with_mnemonic (_ ("_Only some processes")));
  gtk_check_button_set_group (self->some, GTK_CHECK_BUTTON (all));
  gtk_check_button_set_active (GTK_CHECK_BUTTON (all), TRUE);
  gb_form_add_row (form, _ ("Memory of"),
                   gb_widget_new_box (GTK_ORIENTATION_HORIZONTAL, 12, NULL, all, self->some, NULL));
  self->pids = gb_form_add_entry (form, _ ("_Process ids"), _ ("As pidof prints them"));
  self->name = gb_form_add_entry (form, _ ("_Name"), _ ("Optional"));
  self->output = gb_form_add_path (form, _ ("Save _as"), NULL, GB_PATH_OUTPUT);
  gtk_editable_set_text (GTK_EDITABLE (self->output), output);
  gb_form_add_hint (form, "",
                    _ ("A snapshot holds the names of processes and files, but no memory "
                       "contents, environment or arguments."));
  if (geteuid () != 0)
    gb_form_add_hint (form, "",
                      _ ("Without root, some memory cannot be seen, and the snapshot says what is "
                         "missing. For all of it, run sudo goldbar snapshot."));
  g_signal_connect_swapped (self->pids, "changed", G_CALLBACK (on_pids_typed), self);
  gb_form_present (form, _ ("Take Snapshot"), _ ("_Take Snapshot"), G_CALLBACK (take));
  gtk_widget_grab_focus (self->pids);
}
