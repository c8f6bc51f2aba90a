"""From run folders and studies to tables, a page and dashboards."""
