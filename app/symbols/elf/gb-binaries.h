/* gb-binaries.h: the ELF files of a recording, kept from when they were loaded until they are read.
 *
 * By then their paths may lead nowhere, or to another build.  Any thread may call these.
 */
#pragma once

#include <glib.h>

#define GB_IDENTITY_SIZE 64

typedef struct GbBinaries GbBinaries;

GbBinaries *gb_binaries_new (void);
void gb_binaries_free (GbBinaries *self);

/* Keeps the file that is open for reading as @fd, and that its process knows as @path.  With
 * @root, a descriptor of that process's root folder (or -1), the debug files that only it can see
 * are kept too.  Both descriptors stay the caller's.
 *
 * Writes the file's build id, or else a fingerprint of its contents, to @identity and returns the
 * length.  0 if it is not an ELF file.  A file that is already known costs one fstat(). */
gsize gb_binaries_keep (GbBinaries *self, int fd, const char *path, int root,
                        guint8 identity[GB_IDENTITY_SIZE]);

/* For a capture that stays raw: copies to the user's cache the files that their paths no longer
 * lead to, so that a later reading has names.  A cache that cannot be written is passed over. */
void gb_binaries_save (GbBinaries *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbBinaries, gb_binaries_free)
