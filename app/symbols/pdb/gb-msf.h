/* gb-msf.h: the container of a PDB, a small file system of numbered streams. */
#pragma once

#include "base/gb-error.h"

typedef struct GbMsf GbMsf;

/* Takes a reference, and checks the whole directory: every block lies within the file, and the
 * streams together are no larger than it.  The compressed container, MSFZ, is read too. */
GbMsf *gb_msf_new (GBytes *bytes, GError **error);
void gb_msf_free (GbMsf *self);

/* Up to @limit bytes from the start of a stream, in one piece; empty if there is no such stream. */
GBytes *gb_msf_read (GbMsf *self, guint32 stream, gsize limit);

/* TRUE if a read came back empty because its compressed data was damaged. */
gboolean gb_msf_has_failed (GbMsf *self);

/* The bytes that there are to read, at most. */
guint64 gb_msf_get_size (GbMsf *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbMsf, gb_msf_free)
