/* gb-unpack.h: symbol files that come packed, in cabinets, archives and xz streams.
 *
 * Members go to nameless temporary files, so their names never reach the file system.  Nothing
 * unpacks to more than 200 times its size plus 64 MB.
 */
#pragma once

#include "base/gb-error.h"

/* The first file of a cabinet; anything else is returned as it is, with a new reference. */
GBytes *gb_unpack_if_cabinet (GBytes *bytes, GCancellable *cancellable, GError **error);

GBytes *gb_unpack_xz (GBytes *bytes, GError **error);

typedef struct
{
  char *path;
  GBytes *bytes;
} GbArchiveMember;

/* Adds to @members, which frees with gb_archive_member_free(), the files of the archive @path whose
 * base names, in lower case, are in the set @names.  FALSE if it is no archive (GB_ERROR_FORMAT) or
 * could not be read to its end. */
gboolean gb_unpack_members (const char *path, GHashTable *names, GPtrArray *members,
                            GCancellable *cancellable, GError **error);
void gb_archive_member_free (gpointer member);

/* The most that a file of @packed_size bytes may unpack to. */
guint64 gb_unpack_get_limit (guint64 packed_size);

typedef enum
{
  GB_BLOCK_ZLIB,
  GB_BLOCK_DEFLATE, /* with no header */
  GB_BLOCK_ZSTD,
} GbBlockCodec;

/* FALSE unless the @size bytes of @data unpack to exactly @out_size bytes. */
gboolean gb_unpack_block (GbBlockCodec codec, const void *data, gsize size, void *out,
                          gsize out_size);
