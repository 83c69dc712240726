/* gb-msfz.h: the compressed container of a PDB, as Microsoft's pdb-rs specifies it. */
#pragma once

#include "base/gb-error.h"

#define GB_MSFZ_MAGIC "Microsoft MSFZ Container\r\n\032ALD\0"

typedef struct GbMsfz GbMsfz;

/* Borrows @bytes, which start with the magic, and checks the whole directory. */
GbMsfz *gb_msfz_new (GBytes *bytes, GError **error);
void gb_msfz_free (GbMsfz *self);

/* Of all streams together, unpacked. */
guint64 gb_msfz_get_size (GbMsfz *self);

/* As gb_msf_read(), but NULL if a chunk does not unpack. */
GBytes *gb_msfz_read (GbMsfz *self, guint32 stream, gsize limit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbMsfz, gb_msfz_free)
