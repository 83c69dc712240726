/* gb-sentences-private.h: the gaps that stored warnings stand for.
 *
 * Version 1 of the store and of the capture says what is missing only in words.
 */
#pragma once

#include "store/gb-catalog.h"

/* Sets the layers and effect of @gap, or returns FALSE if @text tells of none. */
gboolean gb_sentence_find_gap (const char *text, GbGap *gap);
