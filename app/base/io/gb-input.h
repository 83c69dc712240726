/* gb-input.h: the bytes of a trace, whatever they are packed in.
 *
 * Compression (gz, zst, bz2, xz) and archives (zip, 7z, tar) are recognised by content and undone
 * on a second thread.  The file is only ever read.  A stream that is cut or damaged ends early
 * without an error, and gb_input_get_damage() says so.
 */
#pragma once

#include "base/gb-error.h"
#include "base/gb-progress.h"
#include "base/io/gb-input-limits.h"

typedef struct GbInput GbInput;

/* Tells whether the first bytes of an archive's member (up to GB_INPUT_HEAD_SIZE) are a trace. */
typedef gboolean (*GbInputChooser) (const guint8 *head, gsize length);

/* Opens @path; in an archive, the first member that @chooser accepts.  A folder counts as an
 * archive of its .etl files and those of its subfolders, or with none, of its other files.  Reading
 * advances @progress and obeys
 * @cancellable; both may be NULL. */
GbInput *gb_input_open (const char *path, GbInputChooser chooser, GbProgress *progress,
                        GCancellable *cancellable, GError **error);

/* Opens several files as the members of one archive, with the numbers in their names in order. */
GbInput *gb_input_open_files (const char *const *paths, GbInputChooser chooser,
                              GbProgress *progress, GCancellable *cancellable, GError **error);

/* Reads plain bytes from memory. */
GbInput *gb_input_new_for_bytes (GBytes *bytes);
void gb_input_free (GbInput *self);

/* NULL, or the name of the archive's member that is being read. */
const char *gb_input_get_member (GbInput *self);

/* The member's name, or else the file's path, as UTF-8; "" for bytes in memory. */
const char *gb_input_get_name (GbInput *self);

/* When the file that is being read was last written, in microseconds of real time; or 0. */
gint64 gb_input_get_time (GbInput *self);

/* TRUE for an archive in which the chooser accepted nothing.  Such an input is empty. */
gboolean gb_input_lacks_trace (GbInput *self);

/* The size of the file, still packed; of a pipe, how much has been read so far. */
guint64 gb_input_get_file_size (GbInput *self);

GbProgress *gb_input_get_progress (GbInput *self);
GCancellable *gb_input_get_cancellable (GbInput *self);

/* The first bytes, up to GB_INPUT_HEAD_SIZE, without consuming them.  Call before reading. */
const guint8 *gb_input_peek (GbInput *self, gsize *length);

/* Fills @buffer, short only at the end.  Returns the length, or -1 with @error set. */
gssize gb_input_read (GbInput *self, void *buffer, gsize length, GError **error);

/* All the rest, or NULL with @error set.  More than @limit bytes are a GB_ERROR_LIMIT. */
GBytes *gb_input_read_all (GbInput *self, gsize limit, GError **error);

/* For readers that must seek: a descriptor for pread() on the unpacked bytes, owned by the input,
 * or -1.  Packed input is first copied to a nameless temporary file.  Call instead of reading;
 * the caller then advances the progress itself. */
int gb_input_get_fd (GbInput *self, guint64 *size, GError **error);

/* Moves on to the next member that @chooser accepts, and closes the descriptor of this one.  FALSE
 * if there is none, or with @error set. */
gboolean gb_input_next (GbInput *self, GbInputChooser chooser, GError **error);

/* FALSE if @self is at its first member and gb_input_next() would find no other.  It looks through
 * a descriptor of its own, and cannot tell for a pipe. */
gboolean gb_input_may_have_next (GbInput *self, GbInputChooser chooser);

/* An input of the member that is being read, unpacked, which outlasts the next gb_input_next().
 * Call instead of reading. */
GbInput *gb_input_copy_member (GbInput *self, GError **error);

/* Starts such a copy over. */
gboolean gb_input_rewind (GbInput *self, GError **error);

/* NULL, or a sentence saying that the packed stream was cut or damaged. */
const char *gb_input_get_damage (GbInput *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbInput, gb_input_free)
