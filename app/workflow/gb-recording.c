/* gb-recording.c: one recording, from choosing its file to the finished trace. */
#include "workflow/gb-recording.h"

#include "analysis/trace/gb-blame.h"
#include "record/snapshot/gb-proc.h"
#include "workflow/gb-destination.h"
#include "workflow/gb-scan-source.h"
#include "workflow/live/gb-growing-file.h"
#include "workflow/live/gb-live-host.h"

#include <fcntl.h>
#include <unistd.h>

enum
{
  KEEP_CAPTURE = 1 << 0,
  HASTY = 1 << 1,
};

struct GbRecording
{
  GbDestination *destination;
  GbBinaries *binaries;
  GbRecorder *recorder;
  gboolean started;
  gboolean keeps_capture;

  /* Any may be NULL: the capture is then imported once it is complete. */
  GbGrowingFile *growing;
  GbCaptureFollower *follower;
  GbNamer *namer;
  GbLiveHost *host;
  int capture; /* the one that is followed; the destination may come to have a copy */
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
  for (const char *const *word = options->pid == 0 ? options->argv + 1 : NULL;
       word != NULL && *word != NULL; word++)
    {
      const char *equals = strchr (*word, '=');

      add_input (inputs, options->directory, *word);
      if (equals != NULL)
        add_input (inputs, options->directory, equals + 1);
    }
  g_strv_builder_add (inputs, "/dev/stdin");
  return g_strv_builder_end (inputs);
}

/* Where the capture is to be imported afterwards, it is followed only for scans, and no rows are
 * kept.  That goes for the kernel's records too, which come too late to be read in order. */
static void
follow (GbRecording *self, const GbRecordOptions *options, gboolean raw)
{
  static const GDebugKey keys[] = { { "keep-capture", KEEP_CAPTURE }, { "hasty", HASTY } };
  guint debug = g_parse_debug_string (g_getenv ("GOLDBAR_RECORD_DEBUG"), keys, G_N_ELEMENTS (keys));
  const char *capture = gb_destination_get_capture (self->destination);
  GbFollowing following = { gb_recorder_get_tap (self->recorder), .rows = -1, .journal = -1 };
  g_autofree char *link = NULL;

  self->capture = fcntl (gb_destination_get_fd (self->destination), F_DUPFD_CLOEXEC, 3);
  self->keeps_capture = debug & KEEP_CAPTURE;
  following.capture = self->capture;
  if (!raw && !options->kernel && !options->system
      && (self->growing = gb_growing_file_new (capture)) != NULL)
    {
      following.rows = self->growing->rows;
      following.journal = self->growing->journal;
      following.makes_no_holes = self->keeps_capture;
      following.name = debug == KEEP_CAPTURE ? NULL : self->growing->name;
      following.keep = options->keep;
      following.is_hasty = debug & HASTY;
    }
  if (self->capture >= 0 && (self->growing != NULL || (options->heap && !options->no_scan)))
    self->follower = gb_capture_follower_new (&following, NULL);
  if (self->follower == NULL || self->growing == NULL)
    return;
  link = g_strdup_printf ("/proc/self/fd/%d", self->capture);
  self->namer = gb_namer_new (link, self->binaries);
  self->host =
      gb_live_host_new (capture, &(GbLiveParts){ self->recorder, self->follower, self->namer });
}

/* Afterwards the capture opens by itself, or with the store that is left beside it. */
static void
stop_following (GbRecording *self)
{
  g_autofree char *rows = NULL;

  if (self->host != NULL)
    gb_live_host_stop (self->host);
  g_clear_pointer (&self->follower, gb_capture_follower_free);
  if (self->growing != NULL && (rows = gb_capture_follower_find_rows (self->capture)) != NULL)
    gb_growing_file_leave_beside (self->growing, gb_recording_get_capture (self));
  g_clear_pointer (&self->growing, gb_growing_file_free);
}

static GbScanSubject *
describe_for_scan (gpointer data, guint32 number, gboolean *is_held_up)
{
  GbRecording *self = data;

  return self->follower != NULL ? gb_describe_for_scan (self->follower, number, is_held_up) : NULL;
}

static char *
dup_process_name (GPid pid)
{
  char *name = gb_proc_dup_name ("/proc", pid);

  return name != NULL ? g_strdelimit (name, "/", '-') : g_strdup ("process");
}

GbRecording *
gb_recording_new (const GbRecordOptions *options, const char *output, gboolean raw, GError **error)
{
  g_autoptr (GbRecording) self = g_new0 (GbRecording, 1);
  g_autofree char *stem =
      options->pid != 0 ? dup_process_name (options->pid) : g_path_get_basename (options->argv[0]);
  g_autofree char *named = g_strconcat (stem, raw ? ".capture" : ".goldbar", NULL);
  GbRecordOptions own = *options;

  self->capture = -1;
  own.scan_source = (GbScanSource){ describe_for_scan, self };
  own.binaries = self->binaries = gb_binaries_new ();
  if (options->keep != 0 && (raw || options->kernel || options->system))
    {
      gb_fail (error, GB_ERROR_USAGE, _ ("--keep does not work with --raw, --kernel or --system"));
      return NULL;
    }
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
  follow (self, options, raw);
  return g_steal_pointer (&self);
}

void
gb_recording_free (GbRecording *self)
{
  if (self == NULL)
    return;
  stop_following (self);
  if (!self->started && self->destination != NULL)
    gb_destination_remove_capture (self->destination);
  g_clear_pointer (&self->host, gb_live_host_free);
  g_clear_pointer (&self->namer, gb_namer_free);
  if (self->capture >= 0)
    close (self->capture);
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
  if (status.has_gone)
    return g_strdup (_ ("The program has ended"));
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

static GbDocument *
finish_following (GbRecording *self, GbProgress *progress, GCancellable *cancellable,
                  GError **error)
{
  const char *output = gb_recording_get_output (self);
  g_autoptr (GbDocument) document = NULL;
  GbStore *store;
  GbWriter *writer;

  gb_live_host_finish (self->host, cancellable);
  if ((writer = gb_capture_follower_finish (self->follower, progress, cancellable, error)) == NULL)
    return NULL;
  gb_namer_take (self->namer, gb_writer_get_catalog (writer));
  if (!gb_namer_run (self->namer, progress, cancellable, error))
    return NULL;
  gb_namer_give (self->namer, writer);
  gb_writer_set_blamer (writer, &(GbBlamer){ gb_blame_stacks, progress, cancellable });
  if (!gb_writer_finish (writer, error)
      || (store = gb_store_open_fd (self->growing->rows, error)) == NULL)
    return NULL;
  document = gb_document_new_for_store (gb_recording_get_capture (self), store);
  if (!gb_growing_file_adopt (self->growing, output)
      && !gb_document_save (document, output, cancellable, error))
    return NULL;
  g_clear_pointer (&self->follower, gb_capture_follower_free);
  g_clear_pointer (&self->growing, gb_growing_file_free);
  return g_steal_pointer (&document);
}

static GbDocument *
import_capture (GbRecording *self, GbProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (GbDocument) document =
      gb_document_begin_convert (gb_recording_get_capture (self), gb_recording_get_output (self),
                                 self->binaries, progress, cancellable, error);

  return document != NULL && gb_document_end_convert (document, cancellable, error)
             ? g_steal_pointer (&document)
             : NULL;
}

GbDocument *
gb_recording_convert (GbRecording *self, GbProgress *progress, GCancellable *cancellable,
                      GError **error)
{
  GbDocument *document = NULL;

  if (self->host == NULL)
    stop_following (self);
  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    document = (self->host != NULL ? finish_following : import_capture) (self, progress,
                                                                         cancellable, error);
  if (document == NULL)
    {
      gb_binaries_save (self->binaries);
      /* A child that runs on may have been at the folder meanwhile. */
      gb_destination_settle (self->destination);
      stop_following (self);
      return NULL;
    }
  if (!self->keeps_capture)
    gb_destination_remove_capture (self->destination);
  g_clear_pointer (&self->host, gb_live_host_free);
  return document;
}

gboolean
gb_recording_keep_raw (GbRecording *self, GError **error)
{
  gb_binaries_save (self->binaries);
  stop_following (self);
  return gb_destination_adopt_capture (self->destination, error);
}
