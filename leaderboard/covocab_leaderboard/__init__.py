"""Statistics, tables and pages, built from records alone. Never imports torch."""
