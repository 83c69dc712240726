/* gb-scan-records.h: packs what a scan found into side records. */
#pragma once

#include "record/gb-capture-file.h"
#include "record/scan/gb-reach.h"
#include "record/scan/gb-scan-subject.h"

/* GByteArrays, each a kind in 32 bits and then the record. */
typedef GPtrArray GbScanRecords;

typedef struct
{
  guint32 process;
  GbScanFlags flags;
  const char *name;
  guint64 time; /* when it was asked for, by gb_capture_now() */
} GbScanHeading;

/* @graph may be NULL if the subject has no blocks.  Works out the holders if @heading says so. */
GbScanRecords *gb_scan_records_new (const GbScanHeading *heading, const GbScanSubject *subject,
                                    const GbHeapGraph *graph);
GbScanRecords *gb_scan_records_new_failure (const GbScanHeading *heading, const char *cause);

void gb_scan_records_write (const GbScanRecords *self, GbCaptureFile *file);
