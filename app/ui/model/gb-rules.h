/* gb-rules.h: what classifies a trace's stacks: stack tags, suppressions, and whose code is whose.
 *
 * They are kept as the GbViewOptions that name them, with absolute paths, so that they can be
 * saved, given to a baseline and written into a copied command.
 */
#pragma once

#include "document/options/gb-view-options.h"

/* Replaces @self with the options of @source that change a trace, and its profile. */
void gb_rules_copy (GbViewOptions *self, const GbViewOptions *source);

/* Adds @path to @list, unless it is there. */
void gb_rules_add (GStrv *list, const char *path);

/* Calls @frame the user's own, or not. */
void gb_rules_set_owner (GbViewOptions *self, const char *frame, gboolean is_mine);

void gb_rules_save (const GbViewOptions *self, GKeyFile *state);
void gb_rules_load (GbViewOptions *self, GKeyFile *state);

/* "Suppressions: lsan.txt", or "" with no rules. */
char *gb_rules_describe (const GbViewOptions *self);
