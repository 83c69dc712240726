/* gb-xperf-words.h: xperf's names of rows and columns, as people retype them. */
#pragma once

#include <glib.h>

/* Only the letters and digits of @text, in lower case: "HEAP_ALLOC." gives "heapalloc".  Free it.
 */
char *gb_xperf_fold (const char *text);

/* TRUE if @folded is what the ASCII @word folds to. */
gboolean gb_xperf_is_word (const char *folded, const char *word);

/* TRUE for "TimeStamp", which is the second field of every header line. */
gboolean gb_xperf_is_time_title (const char *text, gsize length);
