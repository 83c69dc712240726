<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/goldbar/presets">
    <file>commit.ini</file>
    <file>contiguous.ini</file>
    <file>copies.ini</file>
    <file>counters.ini</file>
    <file>custom.ini</file>
    <file>events.ini</file>
    <file>faults.ini</file>
    <file>heap.ini</file>
    <file>holders.ini</file>
    <file>profile.ini</file>
    <file>images.ini</file>
    <file>mappings.ini</file>
    <file>pool.ini</file>
    <file>problems.ini</file>
    <file>resident.ini</file>
    <file>snapshots.ini</file>
    <file>stack-counts.ini</file>
    <file>thread-stacks.ini</file>
    <file>title-memory.ini</file>
  </gresource>
</gresources>
