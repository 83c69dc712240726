/* gb-output.h: a file that appears whole or not at all.
 *
 * Data goes to a temporary file beside the target, which replaces the target only on commit.
 * Freeing an output that was not committed leaves the target as it was.  The temporary files of
 * killed runs are deleted by the next output to the same folder.
 */
#pragma once

#include "base/gb-error.h"

#include <stdio.h>

typedef struct GbOutput GbOutput;

/* Refuses a @path that is the same file as one of @inputs (NULL-terminated, or NULL).
 * A NULL @path or "-" is standard output; a device or a pipe is written directly. */
GbOutput *gb_output_new (const char *path, const char *const *inputs, GError **error);
void gb_output_free (GbOutput *self);

/* For an input that the user did not name, such as a symbol file: from now on no output of this
 * process replaces the file at @path, even one that is open already.  Safe from any thread. */
void gb_output_protect (const char *path);

/* TRUE if @path is standard output, a pipe or a device: nothing may be renamed over it or put
 * beside it, and it cannot be read back. */
gboolean gb_output_is_direct (const char *path);

/* Renames the finished @file to @path, or to what @path points to if it is a symbolic link.  FALSE
 * if that fails or @path is direct. */
gboolean gb_output_adopt (const char *path, const char *file);

/* Write through one of these two: a stream, or a path for libraries that open files themselves.
 * The stream has no descriptor.  The path names an empty file. */
FILE *gb_output_get_stream (GbOutput *self);
const char *gb_output_get_temporary_path (GbOutput *self);

/* FALSE once a write to the stream has failed, with the reason: G_FILE_ERROR_PIPE if the reader
 * has gone. */
gboolean gb_output_check (GbOutput *self, GError **error);

/* TRUE once bytes have gone where they cannot be taken back, such as a pipe. */
gboolean gb_output_has_started (GbOutput *self);

/* Reports any failed write, syncs and renames. */
gboolean gb_output_commit (GbOutput *self, GError **error);

/* Deletes the temporary files of this process.  For the handler of a fatal signal. */
void gb_output_abandon_all (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbOutput, gb_output_free)
