"""What `publish` does on the teacher's machine."""
