/* gb-files.h: symbol files, whose names came from a trace and whose bytes may be downloaded. */
#pragma once

#include "base/gb-error.h"
#include "base/gb-path.h"

/* Sets @error to what errno says, and returns FALSE. */
gboolean gb_fail_with_errno (GError **error);

/* A read-only descriptor, or -1 with @error set.  Anything but a regular file is refused without
 * being opened, since opening a pipe blocks and opening a device may act on it.  No output
 * of this process will replace the file. */
int gb_open_regular (const char *path, GError **error);

/* The same for a process whose root is the folder @root: no link leads out of that. */
int gb_open_in_root (int root, const char *path, GError **error);

/* The contents of such a file, mapped. */
GBytes *gb_map_regular (const char *path, GError **error);

/* The same for an open file.  The bytes outlive @fd. */
GBytes *gb_map_descriptor (int fd, GError **error);

/* TRUE if @text is @shortest to @longest hexadecimal digits. */
gboolean gb_is_hex (const char *text, gsize shortest, gsize longest);
