/* gb-live-link.h: how one Goldbar reaches another that is recording.
 *
 * The recorder listens on a local socket that is named after its capture's inode.  A reader sends
 * one GbLiveRequest, and gets one GbLiveReply.  A granted request for a head is followed by two
 * descriptors: the head's, and that of the growing store.
 */
#pragma once

#include "store/gb-store.h"

#define GB_LIVE_VERSION 1

typedef enum
{
  GB_ASK_MARK,
  GB_ASK_SNAPSHOT, /* of the resident set, with a mark */
  GB_ASK_HOLDERS,
  GB_ASK_HEAD,
} GbAsk;

typedef struct
{
  guint32 version;
  guint32 ask;
  char name[1024];
} GbLiveRequest;

typedef struct
{
  char refusal[1024]; /* a sentence, or empty */
} GbLiveReply;

/* Unlike g_socket_new(), it leaves SIGPIPE as it is, for a recorded program to inherit. */
GSocket *gb_live_link_new_socket (GError **error);

/* NULL, with errno set, if @capture is no file. */
GSocketAddress *gb_live_link_dup_address (const char *capture);

/* The capture that stands for @path: that of a recording to it that is in progress or, if there is
 * no such file, of one that was killed.  @path may be such a capture itself.  Otherwise NULL. */
char *gb_live_link_find_capture (const char *path, gboolean *is_growing);

/* Both fail with G_IO_ERROR_CONNECTION_CLOSED if no recorder answers for @capture. */
gboolean gb_live_link_ask (const char *capture, GbAsk ask, const char *name, GError **error);
GbStore *gb_live_link_open (const char *capture, GCancellable *cancellable, GError **error);
