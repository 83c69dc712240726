/* gb-live-host.c: the recorder's end of document/live/gb-live-link.h.  It serves one at a time. */
#include "workflow/live/gb-live-host.h"

#include "base/io/gb-fd.h"
#include "document/live/gb-live-link.h"
#include "store/gb-growth.h"

#include <errno.h>
#include <gio/gunixconnection.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define SECONDS_TO_ASK 2
#define NAMING_INTERVAL (2 * G_TIME_SPAN_SECOND)
#define NAMING_SHARE 50 /* with no readers, naming takes one part in so many of the time */

struct GbLiveHost
{
  GbLiveParts parts;
  GSocket *listener; /* or NULL */
  GCancellable *stop;
  GCancellable *abandon; /* the naming that is under way, too */
  GThread *thread;
  gint64 next_naming;
  gint64 next_head;
};

/* Returns at @deadline, on being stopped or, @for_readers, when one calls.  TRUE in that case. */
static gboolean
wait_until (GbLiveHost *self, gint64 deadline, gboolean for_readers)
{
  GPollFD polls[2] = { { -1 }, { -1, G_IO_IN } };
  gint64 left = deadline - g_get_monotonic_time ();

  if (for_readers && self->listener != NULL)
    polls[1].fd = g_socket_get_fd (self->listener);
  if (left <= 0 || !g_cancellable_make_pollfd (self->stop, &polls[0]))
    return FALSE;
  g_poll (polls, G_N_ELEMENTS (polls), (int) MIN (left / 1000 + 1, G_MAXINT));
  g_cancellable_release_fd (self->stop);
  return polls[1].revents != 0;
}

static void
take_locations (GbCaptureProcesses *processes, GbWriter *writer, gpointer namer)
{
  gb_namer_take (namer, gb_writer_get_catalog (writer));
}

static void
name_ahead (GbLiveHost *self)
{
  gint64 start, end;

  gb_capture_follower_peek (self->parts.follower, take_locations, self->parts.namer);
  start = g_get_monotonic_time ();
  gb_namer_run (self->parts.namer, NULL, self->abandon, NULL);
  end = g_get_monotonic_time ();
  self->next_naming = end + MAX (NAMING_INTERVAL, (end - start) * NAMING_SHARE);
}

/* However eager the readers, the import keeps half of the time. */
static GBytes *
make_head (GbLiveHost *self, int *rows, GError **error)
{
  g_autoptr (GbWriter) head = NULL;
  gint64 start;

  wait_until (self, self->next_head, FALSE);
  start = g_get_monotonic_time ();
  if ((head = gb_capture_follower_new_head (self->parts.follower, rows, error)) == NULL)
    return NULL;
  self->next_head = 2 * g_get_monotonic_time () - start;
  gb_namer_take (self->parts.namer, gb_writer_get_catalog (head));
  if (!gb_namer_run (self->parts.namer, NULL, self->abandon, error))
    return NULL;
  gb_namer_give (self->parts.namer, head);
  return gb_writer_finish_head (head, error);
}

static int
write_head (GbLiveHost *self, int *rows, GError **error)
{
  g_autoptr (GBytes) head = make_head (self, rows, error);
  int fd = head != NULL && *rows >= 0 ? memfd_create ("goldbar-head", MFD_CLOEXEC) : -1;

  if (head == NULL
      || (fd >= 0 && gb_write_at (fd, 0, g_bytes_get_data (head, NULL), g_bytes_get_size (head))))
    return fd;
  gb_fail (error, GB_ERROR_FAILED, _ ("The recording cannot be read yet: %s"), g_strerror (errno));
  if (fd >= 0)
    close (fd);
  return -1;
}

static gboolean
pass_on_wish (GbLiveHost *self, const GbLiveRequest *request, GError **error)
{
  static const GbWishKind wishes[] = { [GB_ASK_MARK] = GB_WISH_MARK,
                                       [GB_ASK_SNAPSHOT] = GB_WISH_SNAPSHOT,
                                       [GB_ASK_HOLDERS] = GB_WISH_HOLDERS };
  g_autofree char *name = g_strndup (request->name, sizeof request->name);
  GbRecordStatus status;

  gb_recorder_get_status (self->parts.recorder, &status);
  if (!status.recording)
    return gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("Recording is paused, or has ended"));
  return gb_recorder_wish (self->parts.recorder, wishes[request->ask], name)
         || gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("This recording makes no scans"));
}

static void
answer (GbLiveHost *self, GIOStream *stream, const GbLiveRequest *request)
{
  g_autoptr (GError) error = NULL;
  GbLiveReply reply = { "" };
  int head = -1, rows = -1;

  if (request->version != GB_LIVE_VERSION || request->ask > GB_ASK_HEAD)
    gb_fail (&error, GB_ERROR_NEWER, _ ("Another version of Goldbar is recording this"));
  else if (request->ask == GB_ASK_HEAD)
    head = write_head (self, &rows, &error);
  else
    pass_on_wish (self, request, &error);
  if (error != NULL)
    g_strlcpy (reply.refusal, error->message, sizeof reply.refusal);

  /* A reader that is turned away as the recording ends is left to find the file. */
  if (g_cancellable_is_cancelled (self->stop))
    g_object_set_data_full (G_OBJECT (self->listener), "last", g_object_ref (stream),
                            g_object_unref);
  else if (g_output_stream_write_all (g_io_stream_get_output_stream (stream), &reply, sizeof reply,
                                      NULL, NULL, NULL)
           && head >= 0 && g_unix_connection_send_fd (G_UNIX_CONNECTION (stream), head, NULL, NULL))
    g_unix_connection_send_fd (G_UNIX_CONNECTION (stream), rows, NULL, NULL);
  if (head >= 0)
    close (head);
  if (rows >= 0)
    close (rows);
}

/* Like the capture, the recording is for its owner alone. */
static void
serve (GbLiveHost *self)
{
  g_autoptr (GSocket) socket = g_socket_accept (self->listener, self->stop, NULL);
  g_autoptr (GCredentials) peer = socket != NULL ? g_socket_get_credentials (socket, NULL) : NULL;
  uid_t user = peer != NULL ? g_credentials_get_unix_user (peer, NULL) : (uid_t) -1;
  g_autoptr (GIOStream) stream = NULL;
  GbLiveRequest request;
  gsize length = 0;

  if (socket == NULL)
    wait_until (self, g_get_monotonic_time () + G_TIME_SPAN_SECOND / 10, FALSE);
  if (user != 0 && user != geteuid ())
    return;
  g_socket_set_timeout (socket, SECONDS_TO_ASK);
  stream = G_IO_STREAM (g_socket_connection_factory_create_connection (socket));
  if (g_input_stream_read_all (g_io_stream_get_input_stream (stream), &request, sizeof request,
                               &length, NULL, NULL)
      && length == sizeof request)
    answer (self, stream, &request);
}

static gpointer
run (gpointer data)
{
  GbLiveHost *self = data;

  while (!g_cancellable_is_cancelled (self->stop))
    if (g_get_monotonic_time () >= self->next_naming)
      name_ahead (self);
    else if (wait_until (self, self->next_naming, TRUE))
      serve (self);
  return NULL;
}

static GSocket *
open_listener (const char *capture)
{
  g_autoptr (GSocketAddress) address = gb_live_link_dup_address (capture);
  g_autoptr (GSocket) socket = gb_live_link_new_socket (NULL);

  if (address == NULL || socket == NULL)
    return NULL;
  g_socket_set_blocking (socket, FALSE);
  g_socket_set_listen_backlog (socket, SOMAXCONN);
  return g_socket_bind (socket, address, FALSE, NULL) && g_socket_listen (socket, NULL)
             ? g_steal_pointer (&socket)
             : NULL;
}

GbLiveHost *
gb_live_host_new (const char *capture, const GbLiveParts *parts)
{
  GbLiveHost *self = g_new (GbLiveHost, 1);

  *self =
      (GbLiveHost){ *parts, open_listener (capture), g_cancellable_new (), g_cancellable_new () };
  self->next_naming = g_get_monotonic_time () + NAMING_INTERVAL;
  if ((self->thread = g_thread_try_new ("gb-host", run, self, NULL)) == NULL)
    g_clear_object (&self->listener);
  return self;
}

static void
abandon (GCancellable *cause, gpointer self)
{
  g_cancellable_cancel (((GbLiveHost *) self)->abandon);
}

void
gb_live_host_finish (GbLiveHost *self, GCancellable *cancellable)
{
  gulong handler = cancellable != NULL
                       ? g_cancellable_connect (cancellable, G_CALLBACK (abandon), self, NULL)
                       : 0;

  g_cancellable_cancel (self->stop);
  g_clear_pointer (&self->thread, g_thread_join);
  g_cancellable_disconnect (cancellable, handler);
}

void
gb_live_host_stop (GbLiveHost *self)
{
  abandon (NULL, self);
  gb_live_host_finish (self, NULL);
}

void
gb_live_host_free (GbLiveHost *self)
{
  gb_live_host_stop (self);
  g_clear_object (&self->listener);
  g_object_unref (self->stop);
  g_object_unref (self->abandon);
  g_free (self);
}
