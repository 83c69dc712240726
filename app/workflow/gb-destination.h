/* gb-destination.h: the files of one recording: the output, and the raw capture beside it.
 *
 * Creating the capture is what reserves the output's name, so two recordings never share one.  The
 * capture stays open, and so outlives whatever the recorded program does to its folder.
 */
#pragma once

#include "base/gb-error.h"

typedef struct GbDestination GbDestination;

/* @path or, if that is taken, the first free one of game.2.goldbar, game.3.goldbar and so on. */
char *gb_destination_suggest (const char *path);

/* Creates an empty capture for @output.  That is numbered if another recording has it or, unless
 * @may_replace, if it exists.  Refuses what gb_output_new() does. */
GbDestination *gb_destination_new (const char *output, gboolean may_replace, GError **error);

/* Leaves the capture where it is. */
void gb_destination_free (GbDestination *self);

/* Takes @inputs, files that the output must not replace.  FALSE if it is one of them. */
gboolean gb_destination_spare (GbDestination *self, GStrv inputs, GError **error);

/* All borrowed until the next gb_destination_settle(). */
const char *gb_destination_get_output (GbDestination *self);
const char *gb_destination_get_capture (GbDestination *self);
int gb_destination_get_fd (GbDestination *self);

/* Call once nothing writes to the capture.  Puts it back beside the output, making the folder anew
 * if it has gone, and finds another output if that one can no longer be used. */
void gb_destination_settle (GbDestination *self);

/* Makes the capture itself the output. */
gboolean gb_destination_adopt_capture (GbDestination *self, GError **error);
void gb_destination_remove_capture (GbDestination *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDestination, gb_destination_free)
