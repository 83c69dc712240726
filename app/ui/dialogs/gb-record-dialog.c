/* gb-record-dialog.c: asks what to record, follows the recording, and opens the trace.
 *
 * While there is a job, the monitor takes the place of the fields.
 */
#include "base/gb-units.h"
#include "ui/dialogs/gb-form.h"
#include "ui/dialogs/gb-record-job.h"
#include "ui/gb-preferences.h"

#define POLL_MS 150

typedef enum
{
  HEAP,
  COMMIT,
  CUSTOM,
  FREE_STACKS,
  RESIDENT,
  KERNEL,
  PAUSED,
  N_SWITCHES
} Switch;

typedef enum
{
  PROGRAM,
  ARGUMENTS,
  FOLDER,
  N_ENTRIES
} Entry;

typedef enum
{
  ELAPSED,
  EVENTS,
  PROCESSES,
  RESIDENT_SIZE,
  FILE_SIZE,
  N_FIGURES
} Figure;

typedef struct
{
  GbForm form;
  GtkWidget *entries[N_ENTRIES];
  GtkWidget *output;
  char *suggested_output;
  GtkCheckButton *switches[N_SWITCHES];

  GbRecordJob *job;
  GbProgress *progress; /* the meter's, once the trace is being written */
  guint poll_source;
  gboolean was_asked_to_end;
  GtkWidget *monitor;
  GtkWidget *state;
  GtkWidget *advice;
  GtkWidget *figures[N_FIGURES];
  GtkWidget *controls;
  GtkWidget *pause;
  GtkWidget *end;
} RecordDialog;

static const char *const entry_keys[N_ENTRIES] = { "record-program", "record-arguments",
                                                   "record-folder" };

static const char *
get_text (GtkWidget *entry)
{
  return gtk_editable_get_text (GTK_EDITABLE (entry));
}

static void
take_figure (RecordDialog *self, Figure figure, char *text)
{
  gb_widget_set_text (self->figures[figure], text);
  g_free (text);
}

static void
show_status (RecordDialog *self, const GbRecordStatus *status)
{
  guint seconds = status->elapsed / GB_SECOND;
  g_autofree char *trouble = g_strdup_printf (_ ("The capture could not be written: %s"),
                                              g_strerror (status->error_number));

  gb_widget_set_text (self->state, status->pid == 0 ? _ ("Starting…")
                                   : status->ended  ? _ ("Recording has ended")
                                   : status->paused ? _ ("Not recording")
                                                    : _ ("Recording"));
  gb_widget_set_text (self->advice,
                      status->error_number != 0 ? trouble
                      : status->paused
                          ? _ ("The program runs, but what it allocates now is left out.")
                          : _ ("The trace opens when the program ends, or when you finish."));
  take_figure (self, ELAPSED, g_strdup_printf ("%u:%02u", seconds / 60, seconds % 60));
  take_figure (self, EVENTS, gb_format_count ((gint64) status->events));
  take_figure (self, PROCESSES, gb_format_count (status->processes));
  take_figure (self, RESIDENT_SIZE, gb_format_size ((gint64) status->resident, NULL));
  take_figure (self, FILE_SIZE, gb_format_size ((gint64) status->file_size, NULL));

  gtk_button_set_label (GTK_BUTTON (self->pause),
                        status->paused ? _ ("_Start Recording") : _ ("_Stop Recording"));
  gtk_button_set_label (GTK_BUTTON (self->end),
                        self->was_asked_to_end ? _ ("_Kill Program") : _ ("_End Program"));
  gtk_widget_set_sensitive (self->pause, !status->ended);
}

static void
show_saving (RecordDialog *self)
{
  GbProgress *progress = gb_record_job_get_progress (self->job);

  if (self->progress == NULL)
    {
      gb_widget_set_text (self->state, _ ("Saving the trace"));
      gb_widget_set_text (self->advice, _ ("If you cancel, the raw capture is saved instead."));
      gtk_widget_set_visible (self->controls, FALSE);
      self->progress = gb_meter_start (self->form.meter, _ ("Saving"));
    }
  gb_progress_begin (self->progress, gb_progress_get_stage (progress));
  gb_progress_set (self->progress, (guint64) (gb_progress_get_fraction (progress) * 1000), 1000);
}

static gboolean
on_poll (gpointer data)
{
  RecordDialog *self = data;
  GbRecordStatus status;

  if (gb_record_job_get_status (self->job, &status))
    show_status (self, &status);
  else
    show_saving (self);
  return G_SOURCE_CONTINUE;
}

static void
toggle_pause (RecordDialog *self)
{
  GbRecordStatus status;

  gb_record_job_get_status (self->job, &status);
  gb_record_job_request (self->job, status.paused ? GB_RECORD_RESUME : GB_RECORD_PAUSE);
  on_poll (self);
}

static void
end_program (RecordDialog *self)
{
  gb_record_job_request (self->job, self->was_asked_to_end ? GB_RECORD_KILL : GB_RECORD_TERMINATE);
  self->was_asked_to_end = TRUE;
}

/* Closing the dialog also means this, so that no key throws a recording away. */
static gboolean
finish (RecordDialog *self)
{
  if (self->job != NULL)
    gb_record_job_request (self->job, GB_RECORD_FINISH);
  return self->job != NULL;
}

static void
forget_job (RecordDialog *self)
{
  g_clear_handle_id (&self->poll_source, g_source_remove);
  g_clear_pointer (&self->progress, g_atomic_rc_box_release);
  g_clear_pointer (&self->job, gb_record_job_unref);
}

static void
show_monitor (RecordDialog *self, gboolean shown)
{
  if (self->form.dialog != NULL)
    {
      gtk_window_set_focus (self->form.dialog, NULL);
      gtk_window_set_default_size (self->form.dialog, -1, -1);
    }
  gtk_widget_set_visible (self->form.fields, !shown);
  gtk_widget_set_visible (self->form.buttons, !shown);
  gtk_widget_set_visible (self->monitor, shown);
  gtk_widget_set_visible (self->controls, shown);
}

static void
on_recorded (gpointer result, const GError *error, gpointer data)
{
  RecordDialog *self = data;
  g_autofree char *output = g_strdup (gb_record_job_get_output (self->job));
  g_autofree char *message = result;

  forget_job (self);
  gb_meter_stop (self->form.meter);
  if (message != NULL)
    gb_form_open_result (&self->form, output, "summary", message);
  else
    {
      show_monitor (self, FALSE);
      gb_form_complain (&self->form, self->entries[PROGRAM], error->message);
    }
}

/* NULL, after a complaint, if the fields make no command. */
static GStrv
dup_command (RecordDialog *self)
{
  g_autofree char *program = gb_form_dup_path (self->entries[PROGRAM]);
  g_autofree char *quoted = program != NULL ? g_shell_quote (program) : NULL;
  g_autofree char *line = g_strjoin (" ", quoted, get_text (self->entries[ARGUMENTS]), NULL);
  GStrv words = NULL;

  if (program == NULL)
    gb_form_complain (&self->form, self->entries[PROGRAM], _ ("Name the program to record"));
  else if (!g_shell_parse_argv (line, NULL, &words, NULL))
    gb_form_complain (&self->form, self->entries[ARGUMENTS],
                      _ ("The arguments end inside quotes, or with a backslash"));
  return words;
}

static GbRecordOptions
read_switches (RecordDialog *self)
{
  gboolean on[N_SWITCHES];

  for (Switch i = 0; i < N_SWITCHES; i++)
    on[i] = gtk_check_button_get_active (self->switches[i]);
  return (GbRecordOptions){ .heap = on[HEAP],
                            .commit = on[COMMIT],
                            .custom = on[CUSTOM],
                            .free_stacks = on[FREE_STACKS],
                            .resident = on[RESIDENT],
                            .kernel = on[KERNEL],
                            .paused = on[PAUSED] };
}

static void
start (RecordDialog *self)
{
  GbRecordOptions options = read_switches (self);
  g_autofree char *folder = gb_form_dup_path (self->entries[FOLDER]), *output = NULL;
  g_auto (GStrv) command = NULL;

  if (self->job != NULL || (command = dup_command (self)) == NULL)
    return;
  if (!options.heap && !options.commit && !options.custom && !options.resident && !options.kernel)
    {
      gb_form_complain (&self->form, NULL, _ ("Choose something to record"));
      return;
    }
  if ((output = gb_form_dup_output (&self->form, self->output)) == NULL)
    return;
  for (Entry i = 0; i < N_ENTRIES; i++)
    gb_preferences_set_string (entry_keys[i], get_text (self->entries[i]));

  options.argv = (const char *const *) command;
  options.directory = folder;
  self->job = gb_record_job_new (&options, output);
  self->was_asked_to_end = FALSE;
  self->poll_source = g_timeout_add (POLL_MS, on_poll, self);
  gb_form_complain (&self->form, NULL, NULL);
  show_monitor (self, TRUE);
  on_poll (self);
  gtk_widget_grab_focus (self->pause);
  gb_worker_run (self->form.worker, 0, gb_record_job_run, gb_record_job_ref (self->job),
                 gb_record_job_unref, g_free, on_recorded, self);
}

/* The output is named after the program until the user names it. */
static void
suggest_output (RecordDialog *self)
{
  const char *program = get_text (self->entries[PROGRAM]), *slash = strrchr (program, '/');
  const char *name = slash != NULL ? slash + 1 : program;

  if (self->suggested_output != NULL
      && !g_str_equal (get_text (self->output), self->suggested_output))
    return;
  g_free (self->suggested_output);
  self->suggested_output = gb_form_suggest_output (*name != '\0' ? name : "trace");
  gtk_editable_set_text (GTK_EDITABLE (self->output), self->suggested_output);
}

static void
add_switches (RecordDialog *self, const char *label, Switch first, Switch last)
{
  static const char *const texts[N_SWITCHES][2] = {
    [HEAP] = { N_ ("_Heap"), N_ ("malloc and its family, new and delete") },
    [COMMIT] = { N_ ("Co_mmit"), N_ ("Virtual memory: mmap, munmap, mprotect and brk") },
    [CUSTOM] = { N_ ("C_ustom allocators"),
                 N_ ("What the program reports through goldbar.h or pixmemory.h") },
    [FREE_STACKS] = { N_ ("Free _stacks"), N_ ("Take a stack at each free too, which costs time") },
    [RESIDENT] = { N_ ("Res_ident set"), N_ ("Take a snapshot as each process exits") },
    [KERNEL] = { N_ ("_Kernel memory"),
                 N_ ("What the kernel allocates for the program. This needs privileges") },
    [PAUSED] = { N_ ("Start pause_d"),
                 N_ ("Run the program, but record nothing until you press Start Recording") },
  };
  GtkWidget *row =
      gb_form_add_row (&self->form, label, g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, NULL));

  for (Switch i = first; i <= last; i++)
    {
      self->switches[i] =
          g_object_new (GTK_TYPE_CHECK_BUTTON, "label", _ (texts[i][0]), "use-underline", TRUE,
                        "tooltip-text", _ (texts[i][1]), "active", i <= CUSTOM, NULL);
      gtk_box_append (GTK_BOX (row), GTK_WIDGET (self->switches[i]));
    }
}

static void
build_fields (RecordDialog *self)
{
  GbForm *form = &self->form;

  self->entries[PROGRAM] =
      gb_form_add_path (form, _ ("_Program"), _ ("A file, or a name in PATH"), GB_PATH_FILE);
  self->entries[ARGUMENTS] =
      gb_form_add_entry (form, _ ("Ar_guments"), _ ("Quoted as in a shell, but not expanded"));
  self->entries[FOLDER] =
      gb_form_add_path (form, _ ("_Folder"), _ ("Where the program runs"), GB_PATH_FOLDER);
  self->output = gb_form_add_path (form, _ ("Save _as"), NULL, GB_PATH_OUTPUT);
  add_switches (self, _ ("Events"), HEAP, CUSTOM);
  add_switches (self, _ ("Also"), FREE_STACKS, KERNEL);
  add_switches (self, "", PAUSED, PAUSED);
  gb_form_add_hint (form, "",
                    _ ("Goldbar cannot attach to a program that is already running. To record "
                       "only a later part of a run, start paused."));

  for (Entry i = 0; i < N_ENTRIES; i++)
    {
      g_autofree char *last = gb_preferences_dup_string (entry_keys[i]);

      gtk_editable_set_text (GTK_EDITABLE (self->entries[i]), last != NULL ? last : "");
    }
  g_signal_connect_swapped (self->entries[PROGRAM], "changed", G_CALLBACK (suggest_output), self);
  suggest_output (self);
}

static void
build_monitor (RecordDialog *self)
{
  const char *titles[N_FIGURES] = { _ ("Time"), _ ("Events"), _ ("Processes"), _ ("Resident"),
                                    _ ("Capture") };
  GtkWidget *figures = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, "margin-top", 10, NULL);
  GbForm *form = &self->form;
  GtkWidget *done;

  for (Figure i = 0; i < N_FIGURES; i++)
    {
      self->figures[i] = gb_widget_new_label (NULL, "gb-strong");
      gtk_box_append (GTK_BOX (figures),
                      gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 2, NULL,
                                         gb_widget_new_label (titles[i], "dim-label"),
                                         self->figures[i], NULL));
    }
  self->state = gb_widget_new_label (NULL, "gb-heading");
  self->advice = gb_widget_new_label (NULL, "dim-label");
  self->monitor = gb_widget_new_box (GTK_ORIENTATION_VERTICAL, 4, NULL, self->state, self->advice,
                                     figures, NULL);

  self->controls = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 8);
  self->pause = gb_form_add_button (form, self->controls, "", G_CALLBACK (toggle_pause));
  self->end = gb_form_add_button (form, self->controls, "", G_CALLBACK (end_program));
  done = gb_form_add_button (form, self->controls, _ ("_Finish and Open"), G_CALLBACK (finish));
  g_object_set (self->end, "hexpand", TRUE, "halign", GTK_ALIGN_END, NULL);
  gtk_widget_set_tooltip_text (done, _ ("Open what has been recorded. The program runs on"));
  gtk_widget_add_css_class (done, "suggested-action");
  gtk_box_prepend (GTK_BOX (form->content), self->monitor);
  gtk_box_append (GTK_BOX (form->content), self->controls);
  show_monitor (self, FALSE);
}

static void
clear (gpointer data)
{
  RecordDialog *self = data;

  forget_job (self);
  g_clear_pointer (&self->suggested_output, g_free);
}

void
gb_record_dialog_show (GbWindow *window)
{
  RecordDialog *self = gb_form_new (window, sizeof *self, clear);

  build_fields (self);
  build_monitor (self);
  gb_form_present (&self->form, _ ("Record"), _ ("_Record"), G_CALLBACK (start));
  g_signal_connect_swapped (self->form.dialog, "close-request", G_CALLBACK (finish), self);
  gtk_widget_grab_focus (self->entries[PROGRAM]);
}
