/* gb-shared-file.h: the file that the launcher and the recorded processes map.
 *
 * It is the capture itself wherever that is safe, so that the capture is complete at every instant.
 */
#pragma once

#include "capture/gb-capture-control.h"
#include "record/gb-capture-file.h"

typedef struct GbSharedFile GbSharedFile;

/* Starts a capture in a duplicate of @fd, the empty file at @path. */
GbSharedFile *gb_shared_file_new (int fd, const char *path, GError **error);
void gb_shared_file_free (GbSharedFile *self);

GbCaptureFile *gb_shared_file_get_capture (GbSharedFile *self);
GbControl *gb_shared_file_get_control (GbSharedFile *self);

/* FALSE if the buffers lie outside the capture, so that only what is packed is in it. */
gboolean gb_shared_file_is_capture (GbSharedFile *self);

/* 0, or an errno. */
int gb_shared_file_add_extent (GbSharedFile *self);

/* NULL past the last.  Any thread may call it. */
GbExtentHead *gb_shared_file_get_extent (GbSharedFile *self, guint index);

/* Brings the capture's header up to the control block's. */
void gb_shared_file_save_header (GbSharedFile *self);

const char *gb_shared_file_get_path (GbSharedFile *self);
GbInvitation gb_shared_file_get_invitation (GbSharedFile *self);

/* A descriptor that shares no lock with ours, or -1. */
int gb_shared_file_reopen (GbSharedFile *self);

/* Sets the variables by which a program finds the file. */
GStrv gb_shared_file_invite (GbSharedFile *self, GStrv environment);
