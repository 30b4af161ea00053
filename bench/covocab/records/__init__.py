"""What a finished case leaves behind: the format, its upgrades, the metrics and the results folder."""
