"""Tables and charts, and the formats that they are written in."""
