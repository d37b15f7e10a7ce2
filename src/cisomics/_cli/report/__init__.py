"""The report: one page that holds its own figures, styles and script."""

from cisomics._cli.report.page import is_own_page, write_page

__all__ = ["is_own_page", "write_page"]
