/* gb-owners.h: whose code a frame is, by data/blame/owners.rules and the user's own patterns. */
#pragma once

#include "analysis/trace/gb-trace.h"

/* In rising order of standing: a stack is blamed on its innermost frame of the highest. */
typedef enum
{
  GB_OWNER_WRAPPER = 1,
  GB_OWNER_START_UP,
  GB_OWNER_STANDARD,
  GB_OWNER_PLATFORM,
  GB_OWNER_INSTALLED,
  GB_OWNER_MINE,
} GbOwner;

/* Whether frames of @owner, which may be 0, say little about the program. */
static inline gboolean
gb_owner_is_plumbing (GbOwner owner)
{
  return owner >= GB_OWNER_WRAPPER && owner <= GB_OWNER_STANDARD;
}

/* Judges frames, remembering each function, file and module by its address: the strings must
 * outlive it.  For one thread. */
typedef struct GbOwners GbOwners;

/* Borrows the patterns; either list may be NULL. */
GbOwners *gb_owners_new (const char *const *mine, const char *const *not_mine);
void gb_owners_free (GbOwners *self);

GbOwner gb_owners_judge (GbOwners *self, const GbFrameInfo *frame);

/* TRUE if @pattern, as --mine takes it, matches @frame. */
gboolean gb_owners_pattern_matches (const char *pattern, const GbFrameInfo *frame);

/* FALSE if all that is known of the frame is an address. */
gboolean gb_frame_has_name (const GbFrameInfo *frame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbOwners, gb_owners_free)
