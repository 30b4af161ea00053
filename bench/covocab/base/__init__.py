"""What every layer needs: errors, languages, files, tables and the cache."""
