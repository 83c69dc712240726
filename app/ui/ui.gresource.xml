<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/goldbar/Goldbar">
    <file>details/gb-details-panel.ui</file>
    <file>details/gb-neighbours.ui</file>
    <file>details/gb-source-view.ui</file>
    <file>dialogs/gb-attach-dialog.ui</file>
    <file>dialogs/gb-record-dialog.ui</file>
    <file>dialogs/gb-record-limits.ui</file>
    <file>dialogs/gb-snapshot-dialog.ui</file>
    <file>dialogs/gb-symbol-paths-dialog.ui</file>
    <file>graph/gb-flame-view.ui</file>
    <file>graph/gb-graph.ui</file>
    <file>opaque.css</file>
    <file>pages/gb-allocators-page.ui</file>
    <file>pages/gb-events-page.ui</file>
    <file>pages/gb-finding-card.ui</file>
    <file>pages/gb-footprint-page.ui</file>
    <file>pages/gb-sql-page.ui</file>
    <file>pages/gb-summary-page.ui</file>
    <file>pages/gb-symbols-page.ui</file>
    <file>pane/gb-chip-bar.ui</file>
    <file>pane/gb-find-bar.ui</file>
    <file>pane/gb-leak-form.ui</file>
    <file>pane/gb-pane.ui</file>
    <file>pane/gb-prompt-bar.ui</file>
    <file>pane/gb-summary-table.ui</file>
    <file>pane/gb-title-bar.ui</file>
    <file>style.css</file>
    <file>tab/gb-analysis-tab.ui</file>
    <file>tab/gb-comparison-bar.ui</file>
    <file>tab/gb-explorer.ui</file>
    <file>tab/gb-overview-card.ui</file>
    <file>tab/gb-tabs.ui</file>
    <file>widgets/gb-banner.ui</file>
    <file>widgets/gb-meter.ui</file>
    <file>window/gb-record-bar.ui</file>
    <file>window/gb-welcome.ui</file>
    <file>window/gb-window.ui</file>
    <file>window/gb-workspace.ui</file>
  </gresource>
  <gresource prefix="/org/goldbar/Goldbar/icons/scalable/apps">
    <file alias="goldbar-both-symbolic.svg">icons/goldbar-both-symbolic.svg</file>
    <file alias="goldbar-filter-symbolic.svg">icons/goldbar-filter-symbolic.svg</file>
    <file alias="goldbar-flame-symbolic.svg">icons/goldbar-flame-symbolic.svg</file>
    <file alias="goldbar-graph-symbolic.svg">icons/goldbar-graph-symbolic.svg</file>
    <file alias="goldbar-neighbours-symbolic.svg">icons/goldbar-neighbours-symbolic.svg</file>
    <file alias="goldbar-source-symbolic.svg">icons/goldbar-source-symbolic.svg</file>
    <file alias="goldbar-summary-symbolic.svg">icons/goldbar-summary-symbolic.svg</file>
    <file alias="goldbar-table-symbolic.svg">icons/goldbar-table-symbolic.svg</file>
    <file alias="org.goldbar.Goldbar-symbolic.svg">../../data/icons/org.goldbar.Goldbar-symbolic.svg</file>
    <file alias="org.goldbar.Goldbar.svg">../../data/icons/org.goldbar.Goldbar.svg</file>
  </gresource>
</gresources>
