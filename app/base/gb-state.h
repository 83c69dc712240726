/* gb-state.h: saves the state of an object, or restores it, with one function for both.
 *
 * Such a function passes each member here in a fixed order.  Saving appends the value, and
 * restoring assigns it.  What is restored is not trusted: a value that is missing or out of range
 * reads as 0 and fails the state for good, so a caller may restore all and test once.
 */
#pragma once

#include "base/containers/gb-range-map.h"
#include "base/gb-cursor.h"

typedef struct
{
  GByteArray *saved; /* NULL when restoring */
  GbCursor rest;
} GbState;

static inline gboolean
gb_state_restores (const GbState *self)
{
  return self->saved == NULL;
}

/* Fails the state unless @holds.  TRUE if it has not failed. */
static inline gboolean
gb_state_require (GbState *self, gboolean holds)
{
  return !(self->rest.failed |= !holds);
}

/* Returns @value or, when restoring, the one that was saved, which is at most @most. */
guint64 gb_state_pass (GbState *self, guint64 value, guint64 most);

#define GB_STATE_NUMBER(self, place) ((place) = gb_state_pass (self, place, G_MAXUINT64))
#define GB_STATE_INDEX(self, place, limit) ((place) = gb_state_pass (self, place, (limit) -1))

/* For the length of a list whose items each take at least a byte. */
guint gb_state_pass_length (GbState *self, guint length);

/* The restored text is borrowed from the state, and never NULL. */
const char *gb_state_pass_text (GbState *self, const char *text);

/* These restore into an empty one.  @table has 32-bit numbers for keys and values.  Each value is
 * below its limit; a limit of 0 is none. */
void gb_state_pass_table (GbState *self, GHashTable *table, guint64 limit);
void gb_state_pass_spans (GbState *self, GbRangeMap *spans, const guint64 limits[3]);
