/* gb-growing-file.h: the store that grows beside a capture, and its journal.
 *
 * Both stay open, and so outlive whatever the recorded program does to their folder.
 */
#pragma once

#include "base/gb-error.h"

typedef struct
{
  int rows;
  int journal;
  char *name; /* of `rows`, without its folder */
} GbGrowingFile;

/* NULL if they cannot be made. */
GbGrowingFile *gb_growing_file_new (const char *capture);

/* Deletes both, unless they have been put somewhere by one of the two functions below. */
void gb_growing_file_free (GbGrowingFile *self);

/* Renames the finished store to @output.  FALSE if it has to be copied there instead. */
gboolean gb_growing_file_adopt (GbGrowingFile *self, const char *output);

/* For a @capture that is not whole without them: moves or copies them to its folder. */
void gb_growing_file_leave_beside (GbGrowingFile *self, const char *capture);
