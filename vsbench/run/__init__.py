"""Planning jobs and placing them on workers."""
