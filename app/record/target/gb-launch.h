/* gb-launch.h: starts a program with the recorder's library in it, and otherwise as it would have
 * started: the same descriptors, signal mask, ignored signals and process group. */
#pragma once

#include "capture/gb-obstacle.h"
#include "record/gb-shared-file.h"

typedef struct GbLaunch GbLaunch;

/* Finds the program and the library.  @directory may be NULL. */
GbLaunch *gb_launch_new (const char *const *argv, const char *directory, GError **error);

/* A child that is still held ends without running the program. */
void gb_launch_free (GbLaunch *self);

const char *gb_launch_get_program (GbLaunch *self);

/* Why the library cannot enter this program. */
GbObstacle gb_launch_get_obstacle (GbLaunch *self);

/* Forks a child that waits, and returns its pid, or 0. */
GPid gb_launch_hold (GbLaunch *self, GbSharedFile *shared, GError **error);

/* Lets the child call exec, and waits to learn whether that worked. */
gboolean gb_launch_release (GbLaunch *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbLaunch, gb_launch_free)
