/* gb-record-dialog.c: asks what to record, and starts it. */
#include "ui/dialogs/gb-record-dialog.h"

#include "ui/dialogs/gb-record-limits.h"
#include "ui/model/gb-settings.h"

struct _GbRecordDialog
{
  GbForm form;

  GbPathEntry *program;
  GtkEditable *arguments;
  GbPathEntry *folder;
  GbPathEntry *output;
  GtkCheckButton *heap;
  GtkCheckButton *commit;
  GtkCheckButton *custom;
  GtkCheckButton *free_stacks;
  GtkCheckButton *resident;
  GtkCheckButton *kernel;
  GtkCheckButton *paused;
  GtkCheckButton *holders;
  GbRecordLimits *limits;
};

G_DEFINE_FINAL_TYPE (GbRecordDialog, gb_record_dialog, GB_TYPE_FORM)

#define is_on(name) gtk_check_button_get_active (self->name)

/* NULL, after a complaint, if the fields make no command. */
static GStrv
dup_command (GbRecordDialog *self)
{
  g_autofree char *program = gb_path_entry_dup_path (self->program);
  g_autofree char *quoted = program != NULL ? g_shell_quote (program) : NULL;
  g_autofree char *line = g_strjoin (" ", quoted, gtk_editable_get_text (self->arguments), NULL);
  GStrv words = NULL;

  if (program == NULL)
    gb_form_complain (self, self->program, _ ("Name the program to record"));
  else if (!g_shell_parse_argv (line, NULL, &words, NULL))
    gb_form_complain (self, self->arguments,
                      _ ("The arguments end inside quotes, or with a backslash"));
  return words;
}

/* Saves the fields that are offered again next time, or fills them. */
static void
remember (GbRecordDialog *self, gboolean save)
{
  static const char *const keys[] = { "record-program", "record-arguments", "record-folder" };
  gpointer fields[] = { self->program, self->arguments, self->folder };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      g_autofree char *last = g_settings_get_string (gb_settings_get (), keys[i]);

      if (!save)
        gtk_editable_set_text (fields[i], last);
      else
        gb_settings_change (keys[i], g_variant_new_string (gtk_editable_get_text (fields[i])));
    }
}

static void
start (GbRecordDialog *self)
{
  g_autofree char *folder = gb_path_entry_dup_path (self->folder), *output = NULL;
  g_auto (GStrv) command = dup_command (self);
  GbRecordOptions options = { .argv = (const char *const *) command,
                              .directory = folder,
                              .heap = is_on (heap),
                              .commit = is_on (commit),
                              .custom = is_on (custom),
                              .free_stacks = is_on (free_stacks),
                              .resident = is_on (resident),
                              .kernel = is_on (kernel),
                              .paused = is_on (paused),
                              .holders = is_on (holders) };

  if (command == NULL)
    return;
  if (!options.heap && !options.commit && !options.custom && !options.resident && !options.kernel)
    gb_form_complain (self, NULL, _ ("Choose something to record"));
  else if (options.holders && !options.heap)
    gb_form_complain (self, self->holders, _ ("Holders need the heap to be recorded"));
  else if (gb_record_limits_apply (self->limits, &options)
           && (output = gb_form_dup_output (self, self->output)) != NULL)
    {
      remember (self, TRUE);
      gb_form_record (self, &options, output);
    }
}

static void
suggest_output (GbRecordDialog *self)
{
  const char *program = gtk_editable_get_text (GTK_EDITABLE (self->program)),
             *slash = strrchr (program, '/');
  const char *name = slash != NULL ? slash + 1 : program;

  gb_path_entry_suggest (self->output, *name != '\0' ? name : "trace");
}

static void
gb_record_dialog_class_init (GbRecordDialogClass *klass)
{
  g_type_ensure (GB_TYPE_RECORD_LIMITS);
  gb_template_use (klass, "dialogs/gb-record-dialog.ui");
  gb_template_bind (klass, GbRecordDialog, program);
  gb_template_bind (klass, GbRecordDialog, arguments);
  gb_template_bind (klass, GbRecordDialog, folder);
  gb_template_bind (klass, GbRecordDialog, output);
  gb_template_bind (klass, GbRecordDialog, heap);
  gb_template_bind (klass, GbRecordDialog, commit);
  gb_template_bind (klass, GbRecordDialog, custom);
  gb_template_bind (klass, GbRecordDialog, free_stacks);
  gb_template_bind (klass, GbRecordDialog, resident);
  gb_template_bind (klass, GbRecordDialog, kernel);
  gb_template_bind (klass, GbRecordDialog, paused);
  gb_template_bind (klass, GbRecordDialog, holders);
  gb_template_bind (klass, GbRecordDialog, limits);
  gtk_widget_class_bind_template_callback (klass, start);
  gtk_widget_class_bind_template_callback (klass, suggest_output);
  gb_template_bind (klass, GbForm, mistake);
}

static void
gb_record_dialog_init (GbRecordDialog *self)
{
  gb_form_init_template (self);
  remember (self, FALSE);
  suggest_output (self);
}
