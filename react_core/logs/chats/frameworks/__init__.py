"""The shapes in which frameworks keep messages, mapped to the providers' one model."""
