/* gb-live-link.c: the reader's end. */
#include "document/live/gb-live-link.h"

#include "base/io/gb-fd.h"

#include <fcntl.h>
#include <gio/gunixconnection.h>
#include <gio/gunixsocketaddress.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECONDS_TO_ANSWER 120

GSocket *
gb_live_link_new_socket (GError **error)
{
  struct sigaction before;
  GSocket *socket;

  sigaction (SIGPIPE, NULL, &before);
  socket = g_socket_new (G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, error);
  sigaction (SIGPIPE, &before, NULL);
  return socket;
}

GSocketAddress *
gb_live_link_dup_address (const char *capture)
{
  g_autofree char *name = NULL;
  struct stat status;

  if (stat (capture, &status) != 0)
    return NULL;
  name = g_strdup_printf ("goldbar/%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT,
                          (guint64) status.st_dev, (guint64) status.st_ino);
  return g_unix_socket_address_new_with_type (name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
}

static gboolean
is_claimed (const char *path)
{
  int fd = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  gboolean claimed = fd >= 0 && gb_is_file_claimed (fd);

  if (fd >= 0)
    close (fd);
  return claimed;
}

char *
gb_live_link_find_capture (const char *path, gboolean *is_growing)
{
  g_autofree char *target = realpath (path, NULL);
  g_autofree char *latest = NULL;

  if ((*is_growing = g_str_has_suffix (path, ".capture") && is_claimed (path)))
    return g_strdup (path);
  for (guint n = 1;; n++)
    {
      g_autofree char *capture = n == 1 ? g_strdup_printf ("%s.capture", target ?: path)
                                        : g_strdup_printf ("%s.%u.capture", target ?: path, n);

      if (!g_file_test (capture, G_FILE_TEST_IS_REGULAR))
        return g_file_test (path, G_FILE_TEST_EXISTS) ? NULL : g_steal_pointer (&latest);
      if ((*is_growing = is_claimed (capture)))
        return g_steal_pointer (&capture);
      g_free (latest);
      latest = g_steal_pointer (&capture);
    }
}

/* Anyone can listen under any name. */
static gboolean
is_owner (GSocket *socket, const char *capture)
{
  g_autoptr (GCredentials) peer = g_socket_get_credentials (socket, NULL);
  uid_t user = peer != NULL ? g_credentials_get_unix_user (peer, NULL) : (uid_t) -1;
  struct stat status;

  return user == 0 || user == geteuid () || (stat (capture, &status) == 0 && user == status.st_uid);
}

static void
report_silence (GCancellable *cancellable, const GError *cause, GError **error)
{
  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    gb_fail (error, GB_ERROR_UNAVAILABLE, _ ("The Goldbar that is recording this does not answer"));
  else if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED,
                         _ ("The recording has ended"));
}

static GIOStream *
send_request (const char *capture, const GbLiveRequest *request, GCancellable *cancellable,
              GError **error)
{
  g_autoptr (GSocketAddress) address = gb_live_link_dup_address (capture);
  g_autoptr (GSocket) socket = gb_live_link_new_socket (error);
  g_autoptr (GIOStream) stream = NULL;
  g_autoptr (GError) cause = NULL;
  GbLiveReply reply;
  gsize length = 0;

  if (socket == NULL)
    return NULL;
  g_socket_set_timeout (socket, SECONDS_TO_ANSWER);
  stream = G_IO_STREAM (g_socket_connection_factory_create_connection (socket));
  if (address == NULL || !g_socket_connect (socket, address, cancellable, &cause)
      || !is_owner (socket, capture)
      || !g_output_stream_write_all (g_io_stream_get_output_stream (stream), request,
                                     sizeof *request, NULL, cancellable, &cause)
      || !g_input_stream_read_all (g_io_stream_get_input_stream (stream), &reply, sizeof reply,
                                   &length, cancellable, &cause)
      || length < sizeof reply)
    report_silence (cancellable, cause, error);
  else if (reply.refusal[0] != '\0')
    gb_fail (error, GB_ERROR_UNAVAILABLE, "%.*s", (int) sizeof reply.refusal, reply.refusal);
  else
    return g_steal_pointer (&stream);
  return NULL;
}

gboolean
gb_live_link_ask (const char *capture, GbAsk ask, const char *name, GError **error)
{
  GbLiveRequest request = { GB_LIVE_VERSION, ask };
  g_autoptr (GIOStream) stream = NULL;

  g_strlcpy (request.name, name, sizeof request.name);
  stream = send_request (capture, &request, NULL, error);
  return stream != NULL;
}

static GbStore *
open_head (int head, int rows, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (head, FALSE, error);
  g_autoptr (GBytes) bytes = file != NULL ? g_mapped_file_get_bytes (file) : NULL;

  return bytes != NULL ? gb_store_open_head (bytes, rows, error) : NULL;
}

GbStore *
gb_live_link_open (const char *capture, GCancellable *cancellable, GError **error)
{
  g_autoptr (GIOStream) stream =
      send_request (capture, &(GbLiveRequest){ GB_LIVE_VERSION, GB_ASK_HEAD }, cancellable, error);
  g_autoptr (GError) cause = NULL;
  GbStore *store = NULL;
  int fds[] = { -1, -1 };

  if (stream == NULL)
    return NULL;
  for (guint i = 0; i < G_N_ELEMENTS (fds) && cause == NULL; i++)
    fds[i] = g_unix_connection_receive_fd (G_UNIX_CONNECTION (stream), cancellable, &cause);
  if (cause == NULL)
    store = open_head (fds[0], fds[1], error);
  else
    report_silence (cancellable, cause, error);
  for (guint i = 0; i < G_N_ELEMENTS (fds); i++)
    if (fds[i] >= 0)
      close (fds[i]);
  return store;
}
