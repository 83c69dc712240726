/* gb-cli-window.h: finds the program that has the window. */
#pragma once

#include "base/gb-error.h"

/* The path of goldbar-gui.  Fails also if there is no display. */
char *gb_cli_find_window (GError **error);
