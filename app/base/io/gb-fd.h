/* gb-fd.h: whole reads and writes on the descriptor of a regular file.
 *
 * Short and interrupted transfers are carried on, and the file's position never moves.
 */
#pragma once

#include <glib.h>

/* Returns the bytes read.  If they are fewer than @length, errno says why, or is 0 at the end. */
gsize gb_read_at (int fd, guint64 offset, void *data, gsize length);

/* FALSE with errno set unless all of @data was written. */
gboolean gb_write_at (int fd, guint64 offset, const void *data, gsize length);

/* A temporary file on disk that vanishes when it is closed, or -1 with errno set. */
int gb_open_nameless_file (void);

/* Marks the file as in use until @fd and its duplicates are closed, however the process ends. FALSE
 * if another has done so, unless @wait.  It does not get in the way of SQLite's locks. */
gboolean gb_claim_file (int fd, gboolean wait);
gboolean gb_is_file_claimed (int fd);

/* Opens the file again, for reading, and pins @number to it until that descriptor and its
 * duplicates are closed, in whichever process.  -1 with errno set.  Numbers are below 2^61. */
int gb_reopen_pinned (int fd, guint64 number);
gboolean gb_is_any_pinned (int fd, guint64 first, guint64 last);

/* Where the file is now, or NULL if it has been deleted. */
char *gb_find_file_name (int fd);
gboolean gb_is_name_of_file (const char *path, int fd);

/* Copies all of @from into the empty file @to, holes as holes. */
gboolean gb_copy_file (int from, int to);
