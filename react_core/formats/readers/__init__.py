"""The strict readers: one file for each format, which reads and spells its replies."""
