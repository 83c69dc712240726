/* gb-kernel-sink.h: where the kernel's records go. */
#pragma once

#include <glib.h>

/* @time is CLOCK_MONOTONIC in nanoseconds, or 0 for a record that later ones build on. */
typedef void (*GbKernelSink) (guint64 time, const guint8 *bytes, gsize length, gpointer user_data);
