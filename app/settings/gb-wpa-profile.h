/* gb-wpa-profile.h: WPA's .wpaProfile files, of both dialects, as views. */
#pragma once

#include "analysis/view/gb-view.h"

typedef struct
{
  GPtrArray *views;         /* GbViews of the graphs that the profile opens, in its order */
  GPtrArray *presets;       /* GbViews of the other presets that it defines */
  GbStackRules *stack_tags; /* from the tag files that it names, or NULL */
  GStrv tag_files;          /* their paths, or NULL */
  GPtrArray *notes;         /* sentences on what Goldbar has no equivalent for */
} GbWpaProfile;

/* Every view is normalized and named after its preset.  An error names the file and the line. */
GbWpaProfile *gb_wpa_profile_load (const char *path, GError **error);

/* The same for a file in memory, which messages call @name.  Tag files are looked for in @folder,
 * unless that is NULL. */
GbWpaProfile *gb_wpa_profile_parse (GBytes *bytes, const char *name, const char *folder,
                                    GError **error);
void gb_wpa_profile_free (GbWpaProfile *self);

/* A copy of the first view or preset of @table that is called @name, ignoring case.  Either may be
 * NULL to match any.  The error lists what the profile has. */
GbView *gb_wpa_profile_dup_view (const GbWpaProfile *self, const GbTable *table, const char *name,
                                 GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbWpaProfile, gb_wpa_profile_free)
