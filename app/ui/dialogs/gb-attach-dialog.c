/* gb-attach-dialog.c: a list of processes by memory.  None is picked until the user searches or
 * picks. */
#include "ui/dialogs/gb-attach-dialog.h"

#include "base/gb-units.h"
#include "ui/dialogs/gb-record-limits.h"
#include "ui/table/gb-grid.h"
#include "ui/table/gb-list-rows.h"
#include "workflow/gb-candidates.h"

struct _GbAttachDialog
{
  GbForm form;

  GtkEditable *search;
  GbListRows *rows;
  GbPathEntry *output;
  GbRecordLimits *limits;
  GtkWidget *accept;
  GArray *candidates; /* NULL until they are listed */
};

G_DEFINE_FINAL_TYPE (GbAttachDialog, gb_attach_dialog, GB_TYPE_FORM)

static void
show_matches (GbAttachDialog *self)
{
  const char *text = gtk_editable_get_text (self->search);
  g_autoptr (GbRecords) records = gb_records_new ();

  gb_records_add_column (records, _ ("Process"), GB_HEADING_TEXT);
  gb_records_add_column (records, _ ("Process Id"), GB_HEADING_NUMBER);
  gb_records_add_column (records, _ ("Resident"), GB_HEADING_WEIGHT);
  gb_records_add_column (records, _ ("Command"), GB_HEADING_WIDE);
  for (guint i = 0; self->candidates != NULL && i < self->candidates->len; i++)
    {
      const GbCandidate *largest = (GbCandidate *) self->candidates->data, *candidate = largest + i;
      g_autofree char *pid = g_strdup_printf ("%d", candidate->pid);

      if (!g_str_equal (pid, text) && strcasestr (candidate->name, text) == NULL
          && strcasestr (candidate->command, text) == NULL)
        continue;
      gb_records_add_row (
          records, (GbRecordRow){ candidate, .share = (float) candidate->resident
                                                      / (float) MAX (largest->resident, 1) });
      gb_records_add_cell (records, candidate->name);
      gb_records_add_cell (records, pid);
      gb_records_take_cell (records, gb_format_size (candidate->resident, NULL));
      gb_records_add_cell (records, candidate->command);
    }
  gb_list_rows_set_records (self->rows, records, FALSE);
  if (records->rows->len == 1)
    gb_row_source_step (self->rows, &(GbRowStep){ .kind = GB_ROWS_PICK });
}

static void
on_picked (GbAttachDialog *self)
{
  const GbCandidate *candidate = gb_list_rows_get_subject (self->rows);
  g_autofree char *stem =
      g_strdelimit (g_strdup (candidate != NULL ? candidate->name : "trace"), "/", '-');

  gtk_widget_set_sensitive (self->accept, candidate != NULL);
  gb_path_entry_suggest (self->output, stem);
}

static void
attach (GbAttachDialog *self)
{
  const GbCandidate *candidate = gb_list_rows_get_subject (self->rows);
  GbRecordOptions options = { .heap = TRUE, .commit = TRUE, .custom = TRUE };
  g_autofree char *output = NULL;

  if (candidate == NULL || !gb_record_limits_apply (self->limits, &options)
      || (output = gb_form_dup_output (self, self->output)) == NULL)
    return;
  options.pid = candidate->pid;
  gb_form_record (self, &options, output);
}

static gpointer
list_candidates (gpointer data, GCancellable *cancellable, GError **error)
{
  return gb_candidates_list ();
}

static void
on_listed (gpointer result, const GError *error, gpointer data)
{
  GB_ATTACH_DIALOG (data)->candidates = result;
  show_matches (data);
}

static void
gb_attach_dialog_finalize (GObject *object)
{
  g_clear_pointer (&GB_ATTACH_DIALOG (object)->candidates, g_array_unref);
  G_OBJECT_CLASS (gb_attach_dialog_parent_class)->finalize (object);
}

static void
gb_attach_dialog_class_init (GbAttachDialogClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gb_attach_dialog_finalize;
  g_type_ensure (GB_TYPE_GRID);
  g_type_ensure (GB_TYPE_LIST_ROWS);
  g_type_ensure (GB_TYPE_RECORD_LIMITS);
  gb_template_use (klass, "dialogs/gb-attach-dialog.ui");
  gb_template_bind (klass, GbAttachDialog, search);
  gb_template_bind (klass, GbAttachDialog, rows);
  gb_template_bind (klass, GbAttachDialog, output);
  gb_template_bind (klass, GbAttachDialog, limits);
  gb_template_bind (klass, GbAttachDialog, accept);
  gtk_widget_class_bind_template_callback (klass, show_matches);
  gtk_widget_class_bind_template_callback (klass, on_picked);
  gtk_widget_class_bind_template_callback (klass, attach);
  gb_template_bind (klass, GbForm, mistake);
}

static void
gb_attach_dialog_init (GbAttachDialog *self)
{
  gb_form_init_template (self);
  gb_worker_run (self->form.worker, 0, list_candidates, NULL, NULL, (GDestroyNotify) g_array_unref,
                 on_listed, self);
}
