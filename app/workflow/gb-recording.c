/* gb-recording.c: one recording, from choosing its file to the finished trace. */
#include "workflow/gb-recording.h"

#include "workflow/gb-destination.h"

struct GbRecording
{
  GbDestination *destination;
  GbBinaries *binaries;
  GbRecorder *recorder;
  gboolean started;
};

static void
add_input (GStrvBuilder *inputs, const char *directory, const char *word)
{
  g_autofree char *path = directory == NULL || g_path_is_absolute (word)
                              ? g_strdup (word)
                              : g_build_filename (directory, word, NULL);

  g_strv_builder_add (inputs, path);
}

/* The files that the command names, such as an interpreter's script or the value of --input=. */
static GStrv
list_inputs (const GbRecordOptions *options, const char *program)
{
  g_autoptr (GStrvBuilder) inputs = g_strv_builder_new ();

  add_input (inputs, options->directory, program);
  for (const char *const *word = options->argv + 1; *word != NULL; word++)
    {
      const char *equals = strchr (*word, '=');

      add_input (inputs, options->directory, *word);
      if (equals != NULL)
        add_input (inputs, options->directory, equals + 1);
    }
  g_strv_builder_add (inputs, "/dev/stdin");
  return g_strv_builder_end (inputs);
}

GbRecording *
gb_recording_new (const GbRecordOptions *options, const char *output, gboolean raw, GError **error)
{
  g_autoptr (GbRecording) self = g_new0 (GbRecording, 1);
  g_autofree char *stem = g_path_get_basename (options->argv[0]);
  g_autofree char *named = g_strconcat (stem, raw ? ".capture" : ".goldbar", NULL);
  GbRecordOptions own = *options;

  own.binaries = self->binaries = gb_binaries_new ();
  self->destination = gb_destination_new (output ?: named, output != NULL, error);
  if (self->destination == NULL)
    return NULL;
  self->recorder = gb_recorder_new (&own, gb_destination_get_fd (self->destination),
                                    gb_destination_get_capture (self->destination), error);
  if (self->recorder == NULL
      || !gb_destination_spare (self->destination,
                                list_inputs (options, gb_recorder_get_program (self->recorder)),
                                error))
    return NULL;
  return g_steal_pointer (&self);
}

void
gb_recording_free (GbRecording *self)
{
  if (self == NULL)
    return;
  if (!self->started && self->destination != NULL)
    gb_destination_remove_capture (self->destination);
  gb_recorder_free (self->recorder);
  gb_binaries_free (self->binaries);
  gb_destination_free (self->destination);
  g_free (self);
}

GbRecorder *
gb_recording_get_recorder (GbRecording *self)
{
  return self->recorder;
}

gboolean
gb_recording_run (GbRecording *self, GError **error)
{
  if ((self->started = gb_recorder_run (self->recorder, error)))
    gb_destination_settle (self->destination);
  return self->started;
}

const char *
gb_recording_get_output (GbRecording *self)
{
  return gb_destination_get_output (self->destination);
}

const char *
gb_recording_get_capture (GbRecording *self)
{
  return gb_destination_get_capture (self->destination);
}

char *
gb_recording_describe_end (GbRecording *self)
{
  GbRecordStatus status;

  gb_recorder_get_status (self->recorder, &status);
  if (status.exit_status < 0)
    return g_strdup_printf (_ ("The program runs on, as process %d"), status.pid);
  if (status.signal_number == 0)
    return g_strdup_printf (_ ("The program ended with status %d"), status.exit_status);
  if (sigabbrev_np (status.signal_number) == NULL)
    return g_strdup_printf (_ ("The program was killed by signal %d"), status.signal_number);
  return g_strdup_printf (_ ("The program was killed by signal %d, SIG%s (%s)"),
                          status.signal_number, sigabbrev_np (status.signal_number),
                          g_strsignal (status.signal_number));
}

GbDocument *
gb_recording_convert (GbRecording *self, GbProgress *progress, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (GbDocument) document = NULL;

  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    document =
        gb_document_begin_convert (gb_recording_get_capture (self), gb_recording_get_output (self),
                                   self->binaries, progress, cancellable, error);
  if (document == NULL || !gb_document_end_convert (document, cancellable, error))
    {
      gb_binaries_save (self->binaries);
      /* A child that runs on may have been at the folder meanwhile. */
      gb_destination_settle (self->destination);
      return NULL;
    }
  gb_destination_remove_capture (self->destination);
  return g_steal_pointer (&document);
}

gboolean
gb_recording_keep_raw (GbRecording *self, GError **error)
{
  gb_binaries_save (self->binaries);
  return gb_destination_adopt_capture (self->destination, error);
}
