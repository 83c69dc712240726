/* gb-strings.h: a pool that numbers distinct strings.
 *
 * Id 0 is "no string".  A string never moves, and every call is safe from any thread.
 */
#pragma once

#include <glib.h>

typedef struct GbStrings GbStrings;

GbStrings *gb_strings_new (void);
void gb_strings_free (GbStrings *self);

/* The id of @text, which is cut at a NUL and made valid UTF-8.  @length may be -1.
 * NULL and the empty string give 0. */
guint32 gb_strings_intern (GbStrings *self, const char *text, gssize length);

/* NULL for id 0.  @id must have come from this pool. */
const char *gb_strings_get (const GbStrings *self, guint32 id);

/* One more than the largest id. */
guint32 gb_strings_get_count (const GbStrings *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbStrings, gb_strings_free)
